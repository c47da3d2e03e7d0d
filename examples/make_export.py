"""Writes made-up-newsletter.csv. Every subject line and count in it is made up.

Its imaginary readers like numbers and advice, and dislike teasing, unlike Upworthy's.
"""

import csv
import math
import random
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


def main() -> None:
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


if __name__ == "__main__":
    main()
