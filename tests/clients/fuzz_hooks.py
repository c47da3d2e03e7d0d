"""What schemathesis must know of the service, and the OpenAPI document cannot say."""

import re

import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import Failure
from schemathesis.openapi.checks import AcceptedNegativeData, RejectedPositiveData

# The fields that name something stored or configured.
REFERENCES = {"dataset_id", "ranking_id", "ranker_id", "ranker", "validated_by", "cursor"}
REFERENCES |= {"Idempotency-Key", "model", "panel", "column"}

# Any bytes fit the schema of a file, and no corpus can be downloaded here.
ABOUT_FILES = {"file_unreadable", "file_row", "file_questions", "download_failed"}

RULES_BETWEEN_FIELDS = re.compile(
    "|".join(
        [
            "is downloaded by name",
            "is missing; send texts",
            "is only for a new dataset",
            "two different texts",
            "is the same text as",
            "go together",
        ]
    )
)


def is_beyond_a_schema(case: Case, response: Response) -> bool:
    problem = response.json()
    field = problem.get("field", "").split(".")[-1]
    return (
        field in REFERENCES
        or problem["code"] in ABOUT_FILES
        # What such a request may hold depends on what is stored under the id.
        or "{id}" in case.operation.path
        or RULES_BETWEEN_FIELDS.search(problem["detail"]) is not None
    )


@schemathesis.hook
def filter_failure(context: HookContext, failure: Failure, case: Case, response: Response) -> bool:
    if isinstance(failure, RejectedPositiveData):
        return not is_beyond_a_schema(case, response)
    if isinstance(failure, AcceptedNegativeData) and case.operation.label == "POST /v1/panels":
        # A name in the query takes the place of the body's, whatever that is.
        return not ("name" in case.query and "in body - name:" in failure.message)
    return True
