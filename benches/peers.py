"""Times copycast beside SciPy, PyTorch and ONNX Runtime, in one run and on made-up data.

usage: python benches/peers.py target/release/copycast
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from scipy import stats
from transformers import AutoModel, AutoTokenizer

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "oracles"))
from statistics_oracle import metrics

MODEL = "sentence-transformers/all-mpnet-base-v2"
RNG = np.random.default_rng(3)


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


def encoding(service: Service, scratch: Path) -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    words = sorted(word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha())
    texts = [" ".join(RNG.choice(words, size)) for size in RNG.integers(10, 28, 2000)]
    rows = [f"{at // 4},{text},4000,{40 + at % 4}" for at, text in enumerate(texts)]
    dataset = service.call("/v1/datasets", "\n".join(["test,headline,impressions,clicks", *rows]))

    def batches() -> list[torch.Tensor]:
        """Texts of equal length together, so that the peers waste nothing on padding."""
        by_length: dict[int, list[list[int]]] = {}
        for ids in tokenizer(texts).input_ids:
            by_length.setdefault(len(ids), []).append(ids)
        return [part for same in by_length.values() for part in torch.tensor(same).split(32)]

    exported = scratch / "encoder.onnx"
    shape = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=512)}
    torch.onnx.export(model, (batches()[0],), exported, dynamic_shapes=[shape], verbose=False)
    session = onnxruntime.InferenceSession(exported)
    name = session.get_inputs()[0].name

    ours = seconds(lambda: service.evaluate(dataset["id"], [{"kind": "ranker"}]))
    with torch.inference_mode():
        pytorch = seconds(lambda: [model(batch).pooler_output for batch in batches()])
    onnx = seconds(lambda: [session.run(None, {name: batch.numpy()}) for batch in batches()])
    print(f"2,000 texts in f32: copycast {ours:.1f} s, PyTorch {pytorch:.1f} s, ONNX {onnx:.1f} s")


def main() -> None:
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
                encoding(service, Path(scratch))
            finally:
                serve.terminate()


if __name__ == "__main__":
    main()
