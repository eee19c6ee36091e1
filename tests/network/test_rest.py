"""The REST API and its client."""

import asyncio
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from types import UnionType
from typing import Union, get_args, get_origin, get_type_hints

import httpx2
import pytest

import wellkept
from tests.support.commands import WELLKEPT, run, run_json
from tests.support.servers import Served
from wellkept.store.memory import Memory
from wellkept.store.operations import all_operations

OPERATIONS = all_operations(Memory)


def code_of(response):
    (error,) = response.json().values()
    assert error.keys() == {"code", "message"}
    return response.status_code, error["code"]


def parts(hint, seen):
    """Every type inside a type."""
    if id(hint) in seen:
        return
    seen[id(hint)] = hint
    yield hint
    fields = get_type_hints(hint).values() if getattr(hint, "__module__", "").startswith("wellkept") else ()
    for inner in (*get_args(hint), *(() if get_args(hint) else fields)):
        yield from parts(inner, seen)


def test_every_operation_that_is_not_local_is_described_and_routed(served):
    http = served.http()
    described = http.get("/openapi.json").json()["paths"]
    for name, operation in OPERATIONS.items():
        path = "/v1/" + name.replace(".", "/")
        assert (path in described) is not operation.local
        assert http.post(path, json={}).status_code == (404 if operation.local else 401)


def test_no_route_takes_a_path_on_the_server_or_confuses_text_with_bytes():
    for name, operation in OPERATIONS.items():
        for hint in () if operation.local else operation.hints.values():
            for part in parts(hint, {}):
                assert part is not Path, name
                assert get_origin(part) not in (Union, UnionType) or not {str, bytes} <= set(get_args(part)), name


def test_a_remote_handle_returns_what_a_local_one_does(served):
    local, remote = served.local(user="ana"), served.remote(user="ana")
    text = "Orvane 仓库 pays in 45 days\r\n\U0001f600"
    receipt = remote.save(text, at=datetime(2024, 3, 1, tzinfo=UTC), tags=["a"], metadata={"n": [1, 2.5, None]})
    assert remote.get(receipt.id) == local.get(receipt.id)
    assert remote.get(receipt.id).text == text
    assert remote.history(receipt.id) == local.history(receipt.id)
    assert [hit.id for hit in remote.search("Orvane")] == [receipt.id]
    assert remote.search("Orvane").degraded == local.search("Orvane").degraded
    assert asyncio.run(remote.aio.notes.write("a.md", "# A")).version == 1


def test_a_file_goes_over_as_bytes(served, tmp_path):
    (tmp_path / "terms.txt").write_bytes("Café Orvane pays in 45 days, naïvely. ÿ?>".encode("utf-16"))
    remote = served.remote(user="ana")
    receipt = remote.documents.add(tmp_path / "terms.txt")
    served.store.wait()
    assert "Café Orvane" in remote.get(receipt.id).text
    with pytest.raises(wellkept.Invalid, match="not over a network"):
        remote.notes.import_folder(tmp_path)


def test_pages_cover_a_listing_once(served):
    remote = served.remote(user="ana")
    saved = {receipt.id for receipt in remote.save_many([f"Dock {n} is open" for n in range(25)])}
    pages = [remote.list(limit=10)]
    while pages[-1].cursor:
        pages.append(remote.list(limit=10, cursor=pages[-1].cursor))
    assert sorted(entry.id for page in pages for entry in page) == sorted(saved)


def test_the_client_raises_the_same_errors(served):
    served.local(user="ana").notes.write("a.md", "first")
    for failure, call in [
        (wellkept.Invalid, lambda memory: memory.notes.write("../x", "text")),
        (wellkept.NotFound, lambda memory: memory.get("nothing")),
        (wellkept.Forbidden, lambda memory: memory.admin.create_space("Sales")),
        (wellkept.Conflict, lambda memory: memory.notes.write("a.md", "second")),
        (wellkept.SecretFound, lambda memory: memory.save("DB_PASSWORD=tulip-harbor-91")),
        (wellkept.LimitExceeded, lambda memory: memory.save("long " * 1000)),
    ]:
        messages = set()
        for memory in (served.local(user="ana"), served.remote(user="ana")):
            with pytest.raises(failure) as raised:
                call(memory)
            messages.add(str(raised.value))
        assert len(messages) == 1


def test_a_server_that_is_down_is_an_error_and_not_an_empty_result(store):
    with Served(store) as server:
        token = server.token()
    with wellkept.connect(server.url, token) as memory, pytest.raises(wellkept.Unavailable, match="did not answer"):
        memory.search("anything")


@pytest.mark.parametrize(("url", "token"), [("localhost:8420", "wk_x"), ("http://localhost", ""), ("http://a", "a\nb")])
def test_connect_refuses_a_bad_address_or_token(url, token):
    with pytest.raises(wellkept.Invalid):
        wellkept.connect(url, token)


def test_the_local_api_is_not_open(served):
    http, note = served.http(served.token()), {"path": "wait..what.md", "text": "Hello"}
    assert code_of(served.http().post("/v1/notes/write", json=note)) == (401, "unauthenticated")
    assert code_of(served.browser().post("/v1/notes/write", json=note)) == (401, "unauthenticated")
    for foreign in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "elsewhere.example"},
        {"Host": "elsewhere.example@localhost"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
    ):
        for path in ("/v1/notes/write", "/mcp", "/signin", "/signout", "/oauth/consent"):
            assert code_of(http.post(path, json=note, headers=foreign)) == (403, "forbidden"), (foreign, path)
    assert code_of(http.post("/v1/notes/write", json=note | {"path": "../x"})) == (400, "invalid")
    assert not served.local().list()
    assert http.post("/v1/notes/write", json=note, headers={"Origin": served.url}).json()["path"] == "wait..what.md"


def test_a_named_origin_may_call_the_api_but_not_the_page(store, monkeypatch):
    monkeypatch.setenv("WELLKEPT_ALLOWED_ORIGINS", "https://app.example")
    with Served(store, url="https://Memory.example:443/") as server:
        http, headers = server.http(server.token()), {"Origin": "https://app.example", "Host": "memory.example"}
        assert http.options("/v1/whoami", headers=headers | {"Access-Control-Request-Method": "POST"}).is_success
        assert http.post("/v1/whoami", headers=headers).headers["access-control-allow-origin"] == "https://app.example"
        assert http.post("/signout", headers=headers).status_code == 403
        assert http.get("/.well-known/oauth-authorization-server").json()["issuer"] == "https://memory.example"
        cookie = http.post("/signin", data={"code": server.link()}).headers.get_list("set-cookie")[0]
        assert re.fullmatch("__Host-wellkept_session=.*HttpOnly.*SameSite=lax; Secure", cookie)


def test_malformed_requests_get_the_one_error_shape(served):
    http = served.http(served.token())
    deep = b'{"text": "a", "metadata": {"a": ' + b"[" * 5000 + b"]" * 5000 + b"}}"
    for body in (b"{", b"[]", b"\xff", b'{"text": "\\ud800"}', b'{"text": "\\u0000"}', b'{"text": 1}', deep):
        assert code_of(http.post("/v1/save", content=body)) == (400, "invalid")
    assert code_of(http.post("/v1/save", json={"text": "a", "user": "bo"})) == (400, "invalid")
    for header in ({"Wellkept-Agent": ""}, {"Wellkept-Agent": "%ff"}, {"Wellkept-Attempt": "x"}, {"Wellkept-Run": "a"}):
        assert code_of(http.post("/v1/whoami", headers=header)) == (400, "invalid")
    assert code_of(http.get("/v1/search")) == (405, "invalid")
    assert code_of(http.post("/v2/search")) == code_of(http.post("/v1/nothing")) == (404, "not_found")
    assert http.post("/v1/save", content='\ufeff{"text": "Saved with a BOM"}'.encode()).is_success


def test_a_person_who_mistypes_an_address_gets_a_page(served):
    response = served.browser().get("/nowhere", headers={"Accept": "text/html"})
    assert (response.status_code, response.headers["content-type"][:9]) == (404, "text/html")


def test_a_fault_is_reported_without_its_details(served, monkeypatch):
    monkeypatch.setattr(served.store.core.searcher, "reading", lambda *_: {}["someone's text"])
    response = served.http(served.token()).post("/v1/search", json={"query": "a"})
    assert code_of(response) == (500, "error")
    assert "someone" not in response.text


def test_a_large_body_is_refused_before_it_is_read(store, monkeypatch):
    monkeypatch.setenv("WELLKEPT_MAX_BODY", "200000")
    with Served(store) as server:
        for length, status in ((200_001, b"413"), (100_000, b"401")):
            with socket.create_connection(("127.0.0.1", server.port), timeout=60) as raw:
                raw.sendall(b"POST /v1/save HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length)
                assert raw.recv(100).split()[1] == status
        http = server.http(server.token())
        assert code_of(http.post("/v1/save", content=iter([b" " * 50_000] * 5))) == (413, "limit_exceeded")
        assert code_of(http.post("/oauth/register", content=iter([b" " * 20_000]))) == (413, "limit_exceeded")
        with pytest.raises(wellkept.LimitExceeded, match="200,000 bytes"):
            server.remote().documents.add(b"x" * 20_000_000, name="big.txt")


def test_each_holder_has_a_rate_limit_of_their_own(store, monkeypatch):
    monkeypatch.setenv("WELLKEPT_RATE_LIMIT", "2")
    monkeypatch.setenv("WELLKEPT_ANONYMOUS_RATE_LIMIT", "2")
    with Served(store) as server:
        assert [server.http("wk_guess").post("/v1/whoami").status_code for _ in range(3)] == [401, 401, 429]
        answers = [server.http(server.token(user="ana")).post("/v1/whoami") for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert 0 < int(answers[2].headers["retry-after"]) <= 30
        with pytest.raises(wellkept.LimitExceeded, match="2 requests a minute"):
            server.remote(user="ana").whoami()
        assert server.remote(user="bo").whoami().user == "bo"


def test_interleaved_tenants_each_have_exactly_their_own(served):
    handles = {(org, user): served.remote(org=org, user=user) for org in ("a", "b") for user in ("ana_li", "%")}

    def work(task):
        (org, user), number = task
        handles[org, user].save(f"Parcel {number} of {org} {user}")
        return all(hit.text.endswith(f" {org} {user}") for hit in handles[org, user].search("parcel", 100))

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(work, [(who, number) for number in range(15) for who in handles]))
    for (org, user), memory in handles.items():
        assert {entry.text for entry in memory.list()} == {f"Parcel {n} of {org} {user}" for n in range(15)}


def test_metrics_are_for_the_operator_and_name_no_tenant(store, monkeypatch):
    monkeypatch.setenv("WELLKEPT_METRICS_TOKEN", "scraper")
    with Served(store) as server:
        receipt = server.remote(org="zorblat", user="zorblat").save("zorblat")
        server.browser(org="zorblat", user="zorblat").get(f"/entries/{receipt.id}")
        for path in ("/v1/zorblat", "/zorblat", "/static/zorblat"):
            server.http().post(path)
        store.admin.invite("ana", admin=True)
        assert server.http().get("/metrics").status_code == 401
        assert server.http(server.token(user="ana")).get("/metrics").status_code == 403
        assert server.http(server.token()).get("/metrics").is_success
        text = server.http("scraper").get("/metrics").text
    assert 'wellkept_request_seconds_count{route="/v1/save",status="200"} 1.0' in text
    assert "zorblat" not in text and receipt.id not in text


def test_readiness_follows_the_database_and_liveness_does_not(served):
    http = served.http()
    assert http.get("/readyz").json() == {"status": "ok"}
    served.store.close()
    assert code_of(http.get("/readyz")) == (503, "unavailable")
    assert http.get("/healthz").is_success


def test_the_command_serves_on_loopback_and_prints_a_link_that_signs_the_owner_in(location, monkeypatch):
    monkeypatch.setenv("WELLKEPT_ENCODER", "none")
    token = run_json(location, "token", "create", "--agent", "desk")["token"]
    with subprocess.Popen([*WELLKEPT, "--store", location, "serve", "--port", "0"], stdout=subprocess.PIPE) as process:
        try:
            link = next(line for line in process.stdout if b"signin" in line).split()[-1].decode()
            url = link.partition("/signin")[0]
            assert url.startswith("http://127.0.0.1:")
            with httpx2.Client(follow_redirects=True, trust_env=False, timeout=120) as browser:
                assert "signin" not in browser.get(link).url.path
            with wellkept.connect(url, token) as memory:
                assert memory.whoami().agent == "desk"
            assert b"--port" in run(location, "serve", "--port", url.rpartition(":")[2], code=8).stderr
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_run_is_fenced_over_the_network_too(served):
    agent = served.remote(user="ana", agent="desk")
    run = agent.runs.start()
    first = agent.runs.attach(run)
    receipt = first.save("Dock 4 opens at 6", idempotency_key="one")
    second = agent.runs.attach(agent.runs.retry(run.id))
    assert second.save("Dock 4 opens at 6", idempotency_key="one").id == receipt.id
    with pytest.raises(wellkept.Conflict):
        first.search("dock")
    with pytest.raises(wellkept.NotFound):
        served.remote(user="bo", agent="desk").acting(run=run.id, attempt=run.attempt + 1).search("dock")
