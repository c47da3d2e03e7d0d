"""Times copycast beside SciPy, PyTorch and ONNX Runtime, in one run and on made-up data.

usage: python benches/peers.py target/release/copycast [FOLDER]

The ONNX exports are made once, and kept in FOLDER (target/peers).
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from scipy import stats
from transformers import AutoModel, AutoTokenizer

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "oracles"))
from statistics_oracle import metrics

MODEL = "sentence-transformers/all-mpnet-base-v2"
RNG = np.random.default_rng(3)
BULK = 1500
ROUNDS = 3

Encode = Callable[[list[str]], object]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Service:
    def __init__(self, url: str) -> None:
        self.url = url

    def call(self, path: str, body: str | None = None) -> Any:
        with urllib.request.urlopen(self.url + path, body.encode() if body else None) as answer:
            return json.load(answer)

    def evaluate(self, dataset: str, predictors: list[dict[str, str]]) -> str:
        request = {"dataset_id": dataset, "predictors": predictors, "screen": "all"}
        job = f"/v1/jobs/{self.call('/v1/jobs', json.dumps(request))['id']}"
        while (status := self.call(job)["status"]) != "succeeded":
            assert status in ("queued", "running")
            time.sleep(0.05)
        return job


def statistics(service: Service) -> None:
    packages = [
        (RNG.binomial(4000, 0.015, size), RNG.random((2, size)))
        for size in RNG.integers(2, 7, 1695)
    ]
    rows = [
        f"{test},Text {at},4000,{clicks[at]},{scores[0, at]},{scores[1, at]}"
        for test, (clicks, scores) in enumerate(packages)
        for at in range(len(clicks))
    ]
    file = "\n".join(["test_id,headline,impressions,clicks,a,b", *rows])
    columns = [{"kind": "column", "column": name, "name": name} for name in "ab"]
    job = service.evaluate(service.call("/v1/datasets", file)["id"], columns)

    def with_scipy() -> None:
        a, b = (np.array([metrics(s[at], c / 4000) for c, s in packages]) for at in (0, 1))
        for column in np.hstack([a, b, a - b]).T:
            stats.bootstrap(
                (column[~np.isnan(column)],), np.mean, n_resamples=10_000, method="percentile"
            )

    ours = min(seconds(lambda: service.call(f"{job}/metrics")) for _ in range(3))
    theirs = min(seconds(with_scipy) for _ in range(3))
    print(f"metrics of 1,695 packages: copycast {ours:.3f} s, SciPy {theirs:.2f} s")


def export(folder: Path) -> dict[str, Path]:
    """The default encoder for ONNX Runtime, in floats and with its dynamic int8."""
    f32, int8 = folder / "f32.onnx", folder / "int8.onnx"
    if not int8.exists():
        folder.mkdir(parents=True, exist_ok=True)
        model = AutoModel.from_pretrained(MODEL)
        example = (torch.full((3, 20), 2000), torch.ones((3, 20), dtype=torch.int64))
        shape = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=512)}
        torch.onnx.export(model, example, f32, dynamic_shapes=[shape, shape], verbose=False)
        graph = onnx.load(f32)
        # The quantiser transposes some weights, and would then trip over their recorded shapes.
        graph.graph.ClearField("value_info")
        quantize_dynamic(graph, int8, per_channel=True, weight_type=QuantType.QInt8)
    return {"f32": f32, "int8": int8}


def peers(exports: dict[str, Path]) -> dict[str, Encode]:
    """They only tokenise and encode."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL)

    def batches(texts: list[str]) -> list[Any]:
        """A few texts go in one batch. Many go by length, so that nothing is spent on padding."""
        if len(texts) <= 32:
            return [tokenizer(texts, padding=True, return_tensors="pt")]
        by_length: dict[int, list[list[int]]] = {}
        for ids in tokenizer(texts).input_ids:
            by_length.setdefault(len(ids), []).append(ids)
        parts = [part for same in by_length.values() for part in torch.tensor(same).split(32)]
        return [{"input_ids": part, "attention_mask": torch.ones_like(part)} for part in parts]

    def with_onnx(path: Path) -> Encode:
        session = onnxruntime.InferenceSession(path)
        return lambda texts: [
            session.run(None, {name: values.numpy() for name, values in batch.items()})
            for batch in batches(texts)
        ]

    def with_pytorch(dtype: torch.dtype) -> Encode:
        model = AutoModel.from_pretrained(MODEL, dtype=dtype).requires_grad_(False)
        return lambda texts: [model(**batch).pooler_output for batch in batches(texts)]

    return {
        "ONNX Runtime, dynamic int8": with_onnx(exports["int8"]),
        "ONNX Runtime, f32": with_onnx(exports["f32"]),
        "PyTorch, bf16": with_pytorch(torch.bfloat16),
    }


def encoding(service: Service, exports: dict[str, Path]) -> None:
    vocabulary = AutoTokenizer.from_pretrained(MODEL).get_vocab()
    words = sorted(word for word in vocabulary if word.isascii() and word.isalpha())

    def unseen(count: int) -> list[str]:
        """They have 21 tokens on average, as Upworthy's headlines do."""
        return [" ".join(RNG.choice(words, size)) for size in RNG.integers(15, 24, count)]

    def with_copycast(texts: list[str]) -> object:
        path, field = ("/v1/rankings", "variants") if len(texts) == 4 else ("/v1/scores", "texts")
        return service.call(path, json.dumps({field: texts}))

    tools = {"copycast, through HTTP": with_copycast, **peers(exports)}
    times: dict[str, tuple[list[float], list[float]]] = {name: ([], []) for name in tools}
    # In rounds, so that a busy moment of the machine does not fall on one tool alone.
    for _ in range(ROUNDS):
        few, many = [unseen(4) for _ in range(41)], unseen(BULK)
        for name, encode in tools.items():
            times[name][0].extend(seconds(partial(encode, texts)) for texts in few)
            times[name][1].append(seconds(partial(encode, many)))
            # A tool's threads spin for a while after its work.
            time.sleep(1)

    ours = [np.median(each) for each in next(iter(times.values()))]
    print(f"| Medians | Four headlines | {BULK:,} | Times as long as copycast |\n|---|---|---|---|")
    for name, (short, long) in times.items():
        four, bulk = np.median(short), np.median(long)
        ratios = f"{four / ours[0]:.2f}, {bulk / ours[1]:.2f}"
        print(f"| {name} | {1000 * four:.1f} ms | {bulk:.2f} s | {ratios} |")


def main() -> None:
    exports = export(Path(sys.argv[2] if len(sys.argv) > 2 else "target/peers"))
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.argv[1], "serve", "--listen", "127.0.0.1:0", "--data-dir", scratch]
        log = Path(scratch) / "log"
        environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        with (
            log.open("w") as file,
            subprocess.Popen(command, stderr=file, env=environment) as serve,
        ):
            try:
                while not all(sign in log.read_text() for sign in ("listening", "is loaded")):
                    assert serve.poll() is None, log.read_text()
                    time.sleep(0.1)
                lines = map(json.loads, log.read_text().splitlines())
                service = Service(next(line["url"] for line in lines if "url" in line))
                statistics(service)
                encoding(service, exports)
            finally:
                serve.terminate()


if __name__ == "__main__":
    main()
