"""Calls that schemathesis makes up from the OpenAPI document."""

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_made_up_calls_get_documented_answers_and_no_server_error(api, auto, mode):
    document = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler())
    statuses = set()
    for operation in document.get_all_operations():

        @given(operation.ok().as_strategy(generation_mode=mode))
        @settings(max_examples=3, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        def call(case):
            case.path_parameters["store"] = "shop"
            key = {"Authorization": f"Bearer {api.secret}"}
            statuses.add(case.call_and_validate(headers=key, checks=CHECKS).status_code)

        call()
    assert 422 in statuses if mode.is_negative else 200 in statuses
