"""Schemathesis makes requests from our own document, and holds the replies to it."""

import os

import hypothesis
import pytest
import schemathesis
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("GREENROUTE_TEST_FUZZ_EXAMPLES", "8"))


@pytest.fixture(scope="module")
def document(shared_server):
    return schemathesis.openapi.from_url(f"{shared_server}/openapi.json")


def test_the_document_is_valid_and_describes_the_bodies(document):
    document.validate()
    body = document["/api/chat"]["POST"].definition.raw["requestBody"]
    assert body["content"]["application/json"]["schema"]["$ref"].endswith("/OllamaChatBody")


def test_no_request_gets_a_500_or_an_undocumented_reply(document):
    operations = [found.ok() for found in document.get_all_operations()]
    assert len(operations) > 15
    for operation in operations:
        for mode in schemathesis.GenerationMode:
            if operation.body or mode is schemathesis.GenerationMode.POSITIVE:
                fuzz(operation, mode)


def fuzz(operation, mode):
    @hypothesis.settings(max_examples=EXAMPLES, suppress_health_check=list(hypothesis.HealthCheck))
    @hypothesis.given(operation.as_strategy(generation_mode=mode))
    def attempt(case):
        # A random name would end nearly every request at the 404.
        if isinstance(case.body, dict) and isinstance(name := case.body.get("model"), str):
            case.body["model"] = ("auto", "local", "cloud", name)[len(name) % 4]
        assert case.call_and_validate(checks=CHECKS).status_code != 500

    attempt()
