"""Writes tests/fixtures/features.json: a sample of each text's features, computed with PyTorch."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

# Each network's layers that give a peak.
NETWORKS = {
    "all-mpnet-base-v2": (5, 8, 11),
    "all-roberta-large-v1": (11, 14, 17, 20, 23),
    "paraphrase-multilingual-mpnet-base-v2": (5, 8, 11),
}
STRIDE = 97
TEXTS = [
    "Hi",
    "Café owners can't believe what 3 kids did with $20 and a ladder!",
    "Warum Züge so oft zu spät kommen: この冬に読みたい本",
    # Long enough to reach the last bucket of distances.
    " ".join(f"Chapter {n} is about otters." for n in range(30)),
]


def squashed(values: torch.Tensor, scale: float) -> torch.Tensor:
    return (values.sign() * values.abs().sqrt() * scale).round().clamp(-128, 127)


def sample(network: str) -> dict[str, list[int]]:
    name = f"sentence-transformers/{network}"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    neurons: list[torch.Tensor] = []

    def keep(_module: Any, _input: Any, output: torch.Tensor) -> None:
        neurons.append(output[0])

    for layer in model.encoder.layer:
        layer.intermediate.register_forward_hook(keep)
    samples = {}
    for text in TEXTS:
        neurons.clear()
        with torch.inference_mode():
            model(**tokenizer(text.lower(), return_tensors="pt"))
        parts = []
        for index, fired in enumerate(neurons):
            parts.append(squashed(fired.mean(dim=0), 48))
            if index in NETWORKS[network]:
                parts.append(squashed(fired.amax(dim=0), 28))
        samples[text] = torch.cat(parts)[::STRIDE].int().tolist()
    return samples


def main() -> None:
    samples = {network: sample(network) for network in NETWORKS}
    fixture = Path(__file__).parent.parent / "fixtures" / "features.json"
    fixture.write_text(json.dumps(samples) + "\n")


if __name__ == "__main__":
    main()
