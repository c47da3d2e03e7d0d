"""Writes made-up-newsletter.csv and made-up-history.csv. Every subject line and count is made up.

Their imaginary readers like numbers and advice, and dislike teasing, unlike Upworthy's.
"""

import csv
import math
import random
from datetime import datetime, timedelta
from pathlib import Path

PLANTS = """tomatoes roses dahlias leeks pumpkins strawberries tulips radishes ferns peonies
carrots lettuces orchids peppers onions sunflowers hydrangeas cucumbers potatoes raspberries"""
TROUBLES = ["frost", "slugs", "drought", "mildew", "shade", "heavy rain"]
# Each wording, with what it does to the log odds of a click.
WORDINGS = {
    "{n} ways to protect {plant} from {trouble}": 0.35,
    "Your {n}-step checklist for {plant} facing {trouble}": 0.4,
    "How to help {plant} cope with {trouble}": 0.2,
    "What {trouble} really does to {plant}": 0.05,
    "Worried about {trouble} and your {plant}?": 0.0,
    "Notes from the plot: {plant}, {trouble}": -0.15,
    "You won't believe how these {plant} beat {trouble}": -0.35,
    "She left her {plant} to {trouble}. Then this happened": -0.25,
}
# The history also has plain news, and a subject line that recurs.
HISTORY_WORDINGS = WORDINGS | {
    "{n} {plant} that shrug off {trouble}": 0.3,
    "A quick fix for {trouble} on {plant}": 0.25,
    "Club news: {plant} and {trouble}": -0.2,
    "The shocking truth about {plant} and {trouble}!": -0.4,
}
RECURRING = "This week in the garden"
HISTORY_COLUMNS = """Title,Subject,List,Send Date,Send Weekday,Total Recipients,\
Successful Deliveries,Unique Opens,Open Rate,Total Opens,Unsubscribes,Unique Id"""


def write_tests() -> None:
    rng = random.Random(2026)
    topics = [(plant, trouble) for plant in PLANTS.split() for trouble in TROUBLES]
    with Path(__file__).with_name("made-up-newsletter.csv").open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["Made-up subject line tests of an imaginary gardening newsletter"])
        rows.writerow(["Campaign", "Subject", "Delivered", "Unique clicks"])
        for number, (plant, trouble) in enumerate(rng.sample(topics, 90), start=1):
            level, sent = rng.gauss(-3.3, 0.25), rng.randint(4000, 9000)
            for wording in rng.sample(list(WORDINGS), 3):
                text = wording.format(n=rng.randint(3, 9), plant=plant, trouble=trouble)
                rate = 1 / (1 + math.exp(-level - WORDINGS[wording] - rng.gauss(0, 0.15)))
                delivered = sent - rng.randint(0, 60)
                clicks = sum(rng.random() < rate for _ in range(delivered))
                rows.writerow([f"Letter {number}", text, f"{delivered:,}", clicks])


def write_history() -> None:
    """Three sends a week, newest first, in Mailchimp's layout. The list grows; its rate falls."""
    rng = random.Random(2027)
    sends: list[list[str | int]] = []
    for number in range(400):
        week, place = divmod(number, 3)
        sent_at = datetime(2024, 5, 6, 9, 30) + timedelta(weeks=week, days=2 * place)
        if number % 6 == 0:
            text, appeal = RECURRING, -0.1
        else:
            wording = rng.choice(list(HISTORY_WORDINGS))
            plant, trouble = rng.choice(PLANTS.split()), rng.choice(TROUBLES)
            text = wording.format(n=rng.randint(3, 9), plant=plant, trouble=trouble)
            appeal = HISTORY_WORDINGS[wording]
        season = 0.15 * math.cos(2 * math.pi * week / 52)
        level = -0.5 - 0.6 * number / 400 + season
        rate = 1 / (1 + math.exp(-level - appeal - rng.gauss(0, 0.15)))
        recipients = 3400 + 14 * number + rng.randint(0, 20)
        delivered = recipients - rng.randint(2, 30)
        opens = sum(rng.random() < rate for _ in range(delivered))
        when = sent_at.strftime("%b %d, %Y %I:%M am")
        row: list[str | int] = [f"Made-up letter {number + 1}", text, "Garden club", when]
        row += [sent_at.strftime("%A"), recipients, delivered, opens, f"{opens / delivered:.2%}"]
        row += [round(opens * rng.uniform(1.3, 1.6)), rng.randint(0, 9)]
        sends.append([*row, f"x{rng.getrandbits(36):09x}"])
    with Path(__file__).with_name("made-up-history.csv").open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(HISTORY_COLUMNS.split(","))
        rows.writerows(reversed(sends))


if __name__ == "__main__":
    write_tests()
    write_history()
