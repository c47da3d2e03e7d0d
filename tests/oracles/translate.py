"""Translates the eligible Upworthy tests into German, for the real-data tests.

usage: python tests/oracles/translate.py DATA_FOLDER target/german.json
"""

import csv
import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

MODEL = "google-t5/t5-small"
BATCH = 64


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    data, output = map(Path, sys.argv[1:])
    tests = {next(iter(row.values())) for row in rows(data / "upworthy-screens.csv")}
    arms = rows(data / "upworthy-exploratory.csv")
    headlines = {arm["headline"].strip() for arm in arms if arm["clickability_test_id"] in tests}
    texts = sorted(headlines, key=lambda text: (len(text), text))

    tokenizer, model = (
        AutoTokenizer.from_pretrained(MODEL),
        AutoModelForSeq2SeqLM.from_pretrained(MODEL),
    )
    german: list[str] = []
    for start in range(0, len(texts), BATCH):
        # The model takes words with capitals for names, and leaves them in English.
        plain = [text.replace("\u2019", "'").capitalize() for text in texts[start : start + BATCH]]
        prompts = [f"translate English to German: {text}" for text in plain]
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        with torch.inference_mode():
            ids = model.generate(**inputs, max_new_tokens=inputs.input_ids.shape[1] + 16)
        german += tokenizer.batch_decode(ids, skip_special_tokens=True)
    output.write_text(json.dumps(dict(zip(texts, german, strict=True))))


if __name__ == "__main__":
    main()
