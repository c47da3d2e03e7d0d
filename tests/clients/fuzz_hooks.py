"""What schemathesis must know of the service, and the OpenAPI document cannot say."""

from typing import Any

import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import AcceptedNegativeData, Failure
from schemathesis.openapi.checks import EnsureResourceAvailability, RejectedPositiveData

# The fields that name something stored or configured.
REFERENCES = {"ranker_id", "ranker", "validated_by", "cursor"}
REFERENCES |= {"Idempotency-Key", "model", "panel", "column"}

# Any bytes fit the schema of a file, and no corpus can be downloaded here.
ABOUT_FILES = {"file_unreadable", "file_row", "file_questions", "download_failed"}

# Most are about two fields together.
OTHER_RULES = [
    "is downloaded by name",
    "mind needs two multipart files",
    "reddit needs one file",
    "is only for a ranker",
    "belongs to the built-in panel",
    "is missing; send texts",
    "is only for a new dataset",
    "two different texts",
    "is the same text as",
    "is used twice",
    "go together",
    "clicks exceed",
    "a column belongs to a dataset",
]


def depends_on_what_is_stored(case: Case[Any]) -> bool:
    body = case.body if isinstance(case.body, dict) else {}
    return "{id}" in case.operation.path or bool(body.get("dataset_id") or body.get("ranking_id"))


def is_beyond_a_schema(response: Response) -> bool:
    problem = response.json()
    return (
        problem.get("field", "").split(".")[-1] in REFERENCES
        or problem["code"] in ABOUT_FILES
        # An attribute of a persona is any JSON, and may hold a NUL at any depth.
        or (problem["detail"].startswith("personas[") and "NUL" in problem["message"])
        or any(rule in problem["detail"] for rule in OTHER_RULES)
    )


@schemathesis.hook
def filter_failure(
    context: HookContext, failure: Failure, case: Case[Any], response: Response
) -> bool:
    if isinstance(failure, RejectedPositiveData):
        return not (depends_on_what_is_stored(case) or is_beyond_a_schema(response))
    if isinstance(failure, AcceptedNegativeData):
        # A panel's name in the query takes the place of the body's, whatever that is.
        is_renamed = case.operation.label == "POST /v1/panels" and "name" in case.query
        is_too_large = response.status_code == 413
        return not (is_too_large or is_renamed and "in body - name:" in failure.message)
    # A package also goes when its dataset is deleted, which schemathesis does not follow.
    is_package = case.operation.path.startswith("/v1/packages/")
    return not (isinstance(failure, EnsureResourceAvailability) and is_package)
