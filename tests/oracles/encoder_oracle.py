"""Writes tests/fixtures/features.json: a sample of each text's features, computed with PyTorch."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-mpnet-base-v2"
STRIDE = 97
TEXTS = [
    "Hi",
    "Café owners can't believe what 3 kids did with $20 and a ladder!",
    # Long enough to reach the last bucket of distances.
    " ".join(f"Chapter {n} is about otters." for n in range(30)),
]


def squashed(values: torch.Tensor, scale: float) -> torch.Tensor:
    return (values.sign() * values.abs().sqrt() * scale).round().clamp(-128, 127)


def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    neurons: list[torch.Tensor] = []

    def keep(_module: Any, _input: Any, output: torch.Tensor) -> None:
        neurons.append(output[0])

    for layer in model.encoder.layer:
        layer.intermediate.register_forward_hook(keep)
    samples = {}
    for text in TEXTS:
        neurons.clear()
        with torch.inference_mode():
            model(**tokenizer(text, return_tensors="pt"))
        parts = []
        for index, fired in enumerate(neurons):
            parts.append(squashed(fired.mean(dim=0), 48))
            if index in (5, 8, 11):
                parts.append(squashed(fired.amax(dim=0), 28))
        samples[text] = torch.cat(parts)[::STRIDE].int().tolist()
    fixture = Path(__file__).parent.parent / "fixtures" / "features.json"
    fixture.write_text(json.dumps(samples) + "\n")


if __name__ == "__main__":
    main()
