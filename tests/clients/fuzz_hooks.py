"""What schemathesis must know of the service, and the OpenAPI document cannot say."""

import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import AcceptedNegativeData, Failure
from schemathesis.openapi.checks import RejectedPositiveData

# The fields that name something stored or configured.
REFERENCES = {"ranker_id", "ranker", "validated_by", "cursor"}
REFERENCES |= {"Idempotency-Key", "model", "panel", "column"}

# Any bytes fit the schema of a file, and no corpus can be downloaded here.
ABOUT_FILES = {"file_unreadable", "file_row", "file_questions", "download_failed"}

RULES_BETWEEN_FIELDS = [
    "is downloaded by name",
    "mind needs two multipart files",
    "is missing; send texts",
    "is only for a new dataset",
    "two different texts",
    "is the same text as",
    "is used twice",
    "go together",
    "clicks exceed",
    "a column belongs to a dataset",
]


def depends_on_what_is_stored(case: Case) -> bool:
    body = case.body if isinstance(case.body, dict) else {}
    return "{id}" in case.operation.path or bool(body.get("dataset_id") or body.get("ranking_id"))


def is_beyond_a_schema(response: Response) -> bool:
    problem = response.json()
    return (
        problem.get("field", "").split(".")[-1] in REFERENCES
        or problem["code"] in ABOUT_FILES
        # An attribute of a persona is any JSON, and may hold a NUL at any depth.
        or (problem["detail"].startswith("personas[") and "NUL" in problem["message"])
        or any(rule in problem["detail"] for rule in RULES_BETWEEN_FIELDS)
    )


@schemathesis.hook
def filter_failure(context: HookContext, failure: Failure, case: Case, response: Response) -> bool:
    if isinstance(failure, RejectedPositiveData):
        return not (depends_on_what_is_stored(case) or is_beyond_a_schema(response))
    if isinstance(failure, AcceptedNegativeData):
        # A panel's name in the query takes the place of the body's, whatever that is.
        is_renamed = case.operation.label == "POST /v1/panels" and "name" in case.query
        is_too_large = response.status_code == 413
        return not (is_too_large or is_renamed and "in body - name:" in failure.message)
    return True
