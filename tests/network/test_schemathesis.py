"""Generated requests, valid and not, never meet a fault. WELLKEPT_FUZZ_EXAMPLES makes the search longer."""

import os

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

EXAMPLES = int(os.environ.get("WELLKEPT_FUZZ_EXAMPLES", "3"))
# These reach other machines, which a test must not.
OUTBOUND = r"^/v1/(website|research)/|webhook|drive"


def test_the_description_is_valid_and_no_request_gets_a_server_error(sealed):
    sealed.local().save("Orvane pays in 45 days")
    sealed.local().notes.write("a.md", "A note")
    http = sealed.http(sealed.token())
    description = http.get("/openapi.json").json()
    schemathesis.openapi.from_dict(description).validate()
    # Generated actor headers would have nearly every request refused before its body is looked at.
    for route in description["paths"].values():
        del route["post"]["parameters"]
    operations = [
        each.ok()
        for each in schemathesis.openapi.from_dict(description).exclude(path_regex=OUTBOUND).get_all_operations()
    ]
    statuses, checks = [], [not_a_server_error, response_schema_conformance]
    session = requests.Session()
    session.trust_env = False

    for operation in operations:

        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            derandomize=True,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy() | operation.as_strategy(GenerationMode.NEGATIVE))
        def answers(case):
            response = case.call_and_validate(
                base_url=sealed.url,
                session=session,
                headers={"Authorization": http.headers["authorization"]},
                checks=checks,
            )
            statuses.append(response.status_code)

        answers()
    assert statuses.count(200) > len(operations) / 4
    assert http.post("/v1/whoami").is_success, "the token should have lasted to the end"
