"""Uses the client that openapi-python-client generates. `tests/clients/run` starts it."""

import os
import pkgutil
import re
import time
from io import BytesIO
from pathlib import Path
from typing import TypeVar
from zipfile import ZipFile

from copycast_client import AuthenticatedClient, api, models
from copycast_client.api.datasets import create_dataset
from copycast_client.api.jobs import create_job, get_job, job_events, list_jobs
from copycast_client.api.rankings import create_ranking
from copycast_client.api.results import job_analysis, job_bundle, job_metrics, job_scores
from copycast_client.types import File

T = TypeVar("T")

RANKER = models.RankerSpec(kind=models.RankerSpecKind.RANKER)
LENGTH = models.LengthSpec(kind=models.LengthSpecKind.LENGTH)


def expect(kind: type[T], answer: object) -> T:
    assert isinstance(answer, kind), answer
    return answer


def check_that_no_operation_is_left_out() -> None:
    documented = set(re.findall(r"operationId: (\w+)", Path("openapi.yaml").read_text()))
    modules = pkgutil.walk_packages(api.__path__, f"{api.__name__}.")
    generated = {module.name.split(".")[-1] for module in modules if not module.ispkg}
    assert generated == documented, generated ^ documented


def rank(client: AuthenticatedClient) -> None:
    counted = models.CountedText(text="3 seeds to sow now", impressions=5000, clicks=400)
    worse = models.CountedText(text="Sow now", impressions=5000, clicks=100)
    request = models.RankingRequest(variants=[worse, counted], predictor=RANKER)
    ranking = expect(models.Ranking, create_ranking.sync(client=client, body=request))
    assert [variant.index for variant in ranking.variants] == [1, 0]

    request = models.RankingRequest(variants=["Sow now", " "])
    problem = expect(models.Problem, create_ranking.sync(client=client, body=request))
    assert problem.status == 422 and "blank" in problem.detail


def upload(client: AuthenticatedClient) -> models.Dataset:
    csv = Path("examples/made-up-newsletter.csv").read_bytes()
    form = models.Form(file=File(BytesIO(csv), file_name="newsletter.csv"))
    as_form = expect(models.Dataset, create_dataset.sync(client=client, body=form, preview=True))
    dataset = expect(models.Dataset, create_dataset.sync(client=client, body=File(BytesIO(csv))))
    assert dataset.content_hash == as_form.content_hash
    assert dataset.audit.eligible_packages > 0
    return dataset


def evaluate(client: AuthenticatedClient, dataset: models.Dataset) -> None:
    assert dataset.id
    request = models.JobRequest(dataset.id, predictors=[RANKER, LENGTH], screen=models.Screen.ALL)
    job = expect(models.Job, create_job.sync(client=client, body=request))
    deadline = time.monotonic() + 600
    while job.status in (models.Status.QUEUED, models.Status.RUNNING):
        assert time.monotonic() < deadline, job
        time.sleep(0.1)
        job = expect(models.Job, get_job.sync(job.id, client=client))
    assert job.status == models.Status.SUCCEEDED, job.reason
    assert expect(models.RankerPredictor, job.spec.predictors[0]).name == "ranker"
    assert expect(models.PageJob, list_jobs.sync(client=client)).data[0] == job

    metrics = expect(models.Metrics, job_metrics.sync(job.id, client=client))
    assert [predictor.name for predictor in metrics.predictors] == ["ranker", "length"]
    for predictor in metrics.predictors:
        assert predictor.top1.n == dataset.audit.eligible_packages
        assert 0 < expect(float, predictor.top1.mean) < 1

    expect(models.Analysis, job_analysis.sync(job.id, client=client))
    assert "succeeded" in expect(str, job_events.sync(job.id, client=client))
    assert "ranker" in expect(str, job_scores.sync(job.id, client=client))
    assert ZipFile(expect(File, job_bundle.sync(job.id, client=client)).payload).namelist()


def main() -> None:
    check_that_no_operation_is_left_out()
    url, key = os.environ["COPYCAST_URL"], os.environ["COPYCAST_API_KEY"]
    client = AuthenticatedClient(url, key, raise_on_unexpected_status=True)
    rank(client)
    evaluate(client, upload(client))
    print("The Python client works.")


if __name__ == "__main__":
    main()
