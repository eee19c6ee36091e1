"""MCP over HTTP, with bearer tokens and with OAuth."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

import wellkept
from tests.support.servers import Served, call_tool

VERIFIER = "v" * 50
CALLBACK = "https://connector.example/callback"


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


class App:
    """A web connector, one step at a time. No redirect to it is ever followed."""

    def __init__(self, server, **metadata):
        self.server, self.http = server, server.http()
        metadata = {"client_name": "Desk <app>", "redirect_uris": [CALLBACK], **metadata}
        self.registration = self.http.post("/oauth/register", json=metadata)
        self.client = {name: self.registration.json().get(name, "") for name in ("client_id", "client_secret")}

    def authorize(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
        asked = {"client_id": self.client["client_id"], "response_type": "code", "redirect_uri": CALLBACK}
        asked |= {"code_challenge": challenge, "code_challenge_method": "S256", "state": "a&b"}
        return self.http.get("/oauth/authorize", params=asked | changes)

    def consent(self, scope="", **choices):
        form = query_of(self.authorize(scope=scope)) | {"decision": "allow"} | choices
        return self.server.browser(user="ana").post("/oauth/consent", data=form)

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.http.post("/oauth/token", data=form | self.client | changes).json()

    def connect(self, **choices):
        return self.exchange(query_of(self.consent(**choices))["code"])

    def refresh(self, tokens):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.http.post("/oauth/token", data=form, auth=tuple(self.client.values())).json()

    def call(self, tokens, tool="memory_list", **arguments):
        return call_tool(self.server.http(tokens["access_token"]), tool, arguments)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_official_client_connects_by_oauth_and_outlives_a_restart(location, age, host):
    consents = []

    def person_allows(url):
        browser = server.http()
        assert browser.get(url, follow_redirects=True).url.path == "/signin"
        consent = browser.post("/signin", data={"code": server.link(user="ana")}, follow_redirects=True)
        consents.append(consent.text)
        browser.post("/oauth/consent", data={**consent.url.params, "decision": "allow"}, follow_redirects=True)

    async def session():
        nonlocal server

        async def open_url(url):
            tasks.start_soon(anyio.to_thread.run_sync, person_allows, url)

        auth = BrowserAuth("Desk app", open_url=open_url)
        async with anyio.create_task_group() as tasks, Client(f"http://{host}:{server.port}/mcp", auth=auth) as client:
            assert not (await client.call_tool("memory_save", {"text": "Orvane pays in 45 days"})).is_error
            await anyio.to_thread.run_sync(server.__exit__)
            server.store.close()
            server = Served(wellkept.open(location, worker=False, encoder="none"), port=server.port)
            for hours in (0, 2):  # The second time, the access token has expired and the client refreshes it.
                age(hours=hours)
                assert "45 days" in (await client.call_tool("memory_search", {"query": "Orvane"})).content[0].text

    server = Served(wellkept.open(location, worker=False, encoder="none"))
    try:
        anyio.run(session)
        (fact,) = server.local(user="ana").list()
    finally:
        server.__exit__()
        server.store.close()
    assert (fact.author, fact.agent, len(consents)) == ("ana", "Desk app", 1)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_persons_bearer_token_becomes_an_agent(served, mode):
    async def session():
        web = httpx2.AsyncClient(headers={"Authorization": f"Bearer {served.token(user='ana')}"}, trust_env=False)
        async with web, Client(streamable_http_client(f"{served.url}/mcp", http_client=web), mode=mode) as client:
            assert "memory_save" in [tool.name for tool in (await client.list_tools()).tools]
            assert (await client.call_tool("memory_save", {"text": "a\x00b"})).is_error
            await client.call_tool("memory_save", {"text": "Dock 4 opens at 6"})

    anyio.run(session)
    (fact,) = served.local(user="ana").list()
    assert (fact.origin, fact.agent) == ("agent", "mcp-client")


def test_a_back_end_names_its_guest_in_a_header(served):
    http = served.http(served.local().tokens.create_for_backend("shop").token)
    http.headers["Wellkept-User"] = "ana"
    call_tool(http, "memory_save", {"text": "Ana likes tea"})
    assert [(fact.audience, fact.agent) for fact in served.local(user="ana").list()] == [("personal", "shop")]


def test_the_consent_page_shows_who_asks_and_where_the_answer_goes(served):
    app, browser = App(served), served.browser(user="ana")
    asked = query_of(app.authorize())
    shown = browser.get("/oauth/consent", params=asked)
    assert "Desk &lt;app&gt;" in shown.text and "connector.example" in shown.text
    assert "frame-ancestors 'none'" in shown.headers["content-security-policy"]
    assert served.http().post("/oauth/consent", data=asked | {"decision": "allow"}).headers["location"][:7] == "/signin"
    denied = browser.post("/oauth/consent", data=asked | {"decision": "deny"})
    assert query_of(denied) == {"error": "access_denied", "state": "a&b"}
    assert browser.post("/oauth/consent", data=asked | {"decision": "allow"}).status_code == 400


def test_the_chosen_scope_binds_the_app(served):
    for space in ("Sales", "Legal"):
        served.store.admin.create_space(space)
    served.store.admin.grant("sales", "writer", user="ana")
    served.local(user="ana").save("Ana likes tea")
    app = App(served)
    shared = app.connect(memory="@sales")
    assert "likes tea" not in app.call(shared, "memory_search", query="tea").text
    app.call(shared, "memory_save", text="Orvane renews in May")
    for reader in (app.connect(access="read"), app.connect(scope="memory:read", access="write")):
        reader = app.refresh(reader)
        assert reader["scope"] == "memory:read"
        assert "likes tea" in app.call(reader, "memory_search", query="tea").text
        app.call(reader, "memory_save", text="Never saved")
    assert [fact.space for fact in served.local(user="ana").list()] == ["sales", "personal"]
    assert [app.consent(memory=other).status_code for other in ("@legal", "@personal")] == [404, 400]
    assert served.http(shared["access_token"]).post("/v1/whoami").status_code == 401


def test_a_code_needs_its_verifier_and_its_client_and_works_once(served):
    app = App(served)
    code = query_of(app.consent())["code"]
    assert app.exchange(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert app.exchange(code, client_secret="wrong")["error"] == "invalid_client"
    assert App(served).exchange(code)["error"] == "invalid_grant"
    tokens = app.exchange(code)
    assert app.call(tokens).is_success
    assert app.exchange(code)["error"] == "invalid_grant"
    assert app.call(tokens).status_code == 401


def test_refresh_tokens_rotate_and_a_late_reuse_ends_the_connection(served, age):
    app = App(served)
    first = app.connect()
    second = app.refresh(first)
    assert app.refresh(first)["error"] == "invalid_grant"
    assert app.call(second).is_success
    age(minutes=1)
    assert app.refresh(first)["error"] == "invalid_grant"
    assert app.call(second).status_code == 401 and "error" in app.refresh(second)


@pytest.mark.parametrize("by", ["access_token", "refresh_token", "person", "administrator"])
def test_a_connection_can_be_ended_from_either_side(served, by):
    app, own = App(served), served.local(user="ana").tokens
    tokens = app.connect()
    if by == "person":
        own.revoke(next(token.id for token in own.list() if token.kind == "connection"))
    elif by == "administrator":
        served.store.admin.disable(user="ana")
    else:
        assert app.http.post("/oauth/revoke", data={"token": tokens[by]} | app.client).is_success
    refusal = app.call(tokens)
    assert refusal.status_code == 401 and "resource_metadata" in refusal.headers["www-authenticate"]
    assert app.refresh(tokens)["error"] == "invalid_grant"


def test_answers_go_only_to_a_safe_registered_address(served):
    for uri in ("javascript:alert(1)", "http://connector.example/a", "https://connector.example/#a"):
        assert App(served, redirect_uris=[uri]).registration.json()["error"] == "invalid_redirect_uri"
    app = App(served, redirect_uris=[CALLBACK, "http://127.0.0.1:5000/done"])
    for uri in ("https://other.example/callback", "https://connector.example:8443/callback", "http://127.0.0.1:1/x"):
        assert app.authorize(redirect_uri=uri).status_code == 400
    assert "request" in query_of(app.authorize(redirect_uri="http://127.0.0.1:6000/done"))
    assert query_of(app.authorize(code_challenge_method="plain"))["error"] == "invalid_request"
    assert query_of(app.authorize(resource="https://other.example/mcp"))["error"] == "invalid_target"


def test_odd_text_in_any_step_is_no_fault(served):
    app = App(served, client_name="\x00\u202e " + "n" * 5000, token_endpoint_auth_method="none")
    assert "access_token" in app.connect()
    for odd in ("", "\x00", "é" * 500):
        for path in ("/oauth/token", "/oauth/revoke", "/oauth/consent", "/signin"):
            form = dict.fromkeys(["client_id", "code", "token", "request", "grant_type"], odd)
            assert app.http.post(path, data=form).is_client_error
        assert app.authorize(client_id=odd).status_code == 400
        assert "request" in query_of(app.authorize(state=odd))
