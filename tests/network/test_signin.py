"""One-time links, and OpenID Connect against a provider on loopback."""

import base64
import hashlib
import json
import re
import time
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

import wellkept
from tests.support.loopback import Loopback, QuietHandler
from tests.support.servers import Served


def signed_in(browser):
    return browser.get("/").headers.get("location") != "/signin"


def follow(server, link):
    browser = server.http()
    browser.post("/signin", data={"code": link})
    return browser


def test_a_link_signs_in_once_and_a_preview_does_not_spend_it(served):
    link = served.link(user="<b>ana</b>")
    previewer = served.http()
    assert "&lt;b&gt;ana" in previewer.get(link).text
    assert not signed_in(previewer)
    assert signed_in(follow(served, link))
    assert not signed_in(follow(served, link))


def test_links_and_sessions_expire(served, age):
    link, browser = served.link(), served.browser()
    age(hours=2)
    assert served.http().get(link).status_code == 403
    assert signed_in(browser)
    age(days=30)
    assert not signed_in(browser)


def test_signing_out_or_being_disabled_ends_the_session_on_the_server(served):
    browser, copy, other = served.browser(user="ana"), served.http(), served.browser(user="ana")
    copy.cookies.update(browser.cookies)
    browser.post("/signout")
    assert not signed_in(copy) and signed_in(other)
    served.store.admin.disable(user="ana")
    assert not signed_in(other)


def test_no_credential_passes_for_one_of_another_kind(served):
    assert not signed_in(follow(served, served.token()))
    for secret in (served.link().rpartition("=")[2], *served.browser().cookies.values()):
        assert served.http(secret).post("/v1/whoami").status_code == 401


@pytest.mark.parametrize(
    ("target", "landing"),
    [("/notes?folder=a", "/notes?folder=a"), *((bad, "/") for bad in ("//a.example", "/\\a.example", "/\t/a.example"))],
)
def test_signing_in_leads_only_to_this_server(served, target, landing):
    browser = served.http()
    browser.get("/signin", params={"next": target})
    assert browser.get(served.link()).headers["location"] == landing


def test_an_administrator_makes_only_the_first_link_of_a_member_with_nothing_private(served):
    admin = served.store.admin
    admin.invite("root", admin=True)
    for user in ("ana", "bo"):
        admin.invite(user)
    root = served.remote(user="root")
    sent, kept, waiting = (root.tokens.first_link(user).url for user in ("ana", "ana", "bo"))
    assert signed_in(follow(served, sent))
    served.local(user="bo").save("Bo has begun to use the store")
    assert not signed_in(follow(served, kept)) and not signed_in(follow(served, waiting))
    for user in ("ana", "bo"):
        with pytest.raises(wellkept.Forbidden):
            root.tokens.first_link(user)
    for user in ("", "owner", "stranger"):
        with pytest.raises(wellkept.NotFound):
            root.tokens.first_link(user)


def test_whoever_used_a_first_link_is_out_once_the_person_is_vouched_for(served):
    served.store.admin.invite("ana")
    squatter = follow(served, served.local().tokens.first_link("ana").url)
    assert signed_in(squatter)
    assert signed_in(served.browser(user="ana"))
    assert not signed_in(squatter)


def page_token(browser):
    """Mints a token on the page, as whoever is signed in there."""
    form = {"agent": "desk", "csrf": re.search(r'name="csrf" value="([^"]+)"', browser.get("/").text)[1]}
    return re.search(r"wk_\w{48}", browser.post("/settings/tokens", data=form).text)[0]


HOST_WRITES = {
    "fact": lambda store: store.memory(user="ana").save("Ana sees a lawyer"),
    "agent's note": lambda store: store.memory(user="ana", agent="desk").notes.write("a.md", "Ana sees a lawyer"),
    "session": lambda store: store.memory(user="ana", session="a", scope="session").save("Ana sees a lawyer"),
    "message": lambda store: store.memory(user="ana", scope="off").conversations.add(
        "chat", [{"role": "user", "content": "I see a lawyer"}]
    ),
}


@pytest.mark.parametrize("write", HOST_WRITES.values(), ids=HOST_WRITES)
def test_nothing_that_came_from_a_first_link_reads_what_the_host_then_writes_for_the_person(served, store, write):
    store.admin.invite("root", admin=True)
    store.admin.invite("ana")
    browser = follow(served, served.remote(user="root").tokens.first_link("ana").url)
    remote = served.connect(page_token(browser))
    remote.save("Ana likes tea")
    assert len(store.memory(user="ana").list()) == 1
    assert signed_in(browser)  # Neither the person's own writes nor the host's reads end it.

    write(store)
    assert not signed_in(browser)
    with pytest.raises(wellkept.Forbidden):
        remote.list()
    ana = served.browser(user="ana")
    store.memory(user="ana").save("Ana is moving house")
    assert "likes tea" in ana.get("/").text and "moving house" in ana.get("/").text


def test_a_request_that_was_let_in_just_before_the_hosts_write_does_not_read_it(served, store):
    store.admin.invite("ana")
    browser = follow(served, served.local().tokens.first_link("ana").url)
    bind = store.bind

    def write_then_bind(actor):
        monkeypatch.undo()
        store.memory(user="ana").save("Ana sees a lawyer")
        return bind(actor)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(store, "bind", write_then_bind)
        answer = browser.get("/")
    assert answer.status_code in (401, 403) and "lawyer" not in answer.text


class Provider(QuietHandler):
    """Holds the server to PKCE and to its client secret, and signs whichever claims the test has set."""

    def do_GET(self):
        url = self.server.url
        key = jwt.algorithms.ECAlgorithm.to_jwk(self.server.key.public_key(), as_dict=True) | {"kid": "one"}
        endpoints = {name: f"{url}/{name}" for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")}
        self.answer(200, {"keys": [key]} if self.path == "/jwks_uri" else {"issuer": url, **endpoints})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        expected = (self.server.challenge, "Basic " + base64.b64encode(b"wellkept:hush").decode())
        if (challenge.decode(), self.headers["Authorization"]) != expected:
            return self.answer(400, {"error": "invalid_grant"})
        return self.answer(200, {"id_token": self.server.id_token, "access_token": "unused"})

    def answer(self, status, document):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


@pytest.fixture
def single_sign_on(store, monkeypatch):
    """Signs in with the given claims, starting on one node and ending on another. Returns the browser."""
    with Loopback(Provider) as provider:
        provider.key = ec.generate_private_key(ec.SECP256R1())
        for name, value in {"ISSUER": provider.url, "CLIENT_ID": "wellkept", "CLIENT_SECRET": "hush"}.items():
            monkeypatch.setenv(f"WELLKEPT_OIDC_{name}", value)

        def sign_in(email, state=None, signing=(provider.key, "ES256"), **claims):
            browser = first.http()
            asked = dict(parse_qsl(urlsplit(browser.get("/signin/oidc").headers["location"]).query))
            usual = {"iss": provider.url, "aud": "wellkept", "sub": email.lower(), "nonce": asked["nonce"]}
            usual |= {"iat": time.time(), "exp": time.time() + 600, "email": email, "email_verified": True}
            provider.challenge = asked["code_challenge"]
            key, algorithm = signing
            provider.id_token = jwt.encode(
                usual | claims, key and jwt.Key.load(key, algorithm), algorithm, {"kid": "one"}
            )
            answer = {"code": "code", "state": state or asked["state"]}
            assert browser.get(f"{second.url}/signin/oidc/callback", params=answer).status_code in (303, 403)
            return browser

        with Served(store) as first, Served(store, url=first.url) as second:
            sign_in.server = first
            yield sign_in


def roles(store, user):
    return {space.slug: space.role for space in store.memory(user=user).whoami().spaces}


def test_groups_admit_people_and_their_grants_follow_them(store, single_sign_on):
    ana = "ana@orvane.example"
    store.admin.create_space("Sales")
    store.admin.create_space("Legal")
    for mapping in (("sellers", "sales", "writer"), ("leads", "sales", "manager"), ("leads", "legal", "reviewer")):
        store.owner().tokens.map_group(*mapping)
    assert len(store.owner().tokens.groups()) == 3
    assert not signed_in(single_sign_on(ana, groups=["others"]))

    assert signed_in(single_sign_on("Ana@orvane.example", groups=["sellers"]))
    assert roles(store, ana)["sales"] == "writer"
    store.admin.grant("legal", "reader", user=ana)
    single_sign_on(ana, groups=["leads", "sellers"])
    assert roles(store, ana).items() >= {"sales": "manager", "legal": "reviewer"}.items()

    store.owner().tokens.unmap_group("sellers", "sales")
    single_sign_on(ana, groups=["sellers"])
    assert "sales" not in roles(store, ana) and roles(store, ana)["legal"] == "reader"


def test_only_a_sound_answer_about_a_member_signs_in(store, single_sign_on):
    ana = "ana@orvane.example"
    store.admin.invite(ana)
    squatter = follow(single_sign_on.server, store.owner().tokens.first_link(ana).url)
    assert signed_in(single_sign_on(ana))
    assert not signed_in(squatter)
    for flaw in (
        {"state": "another"},
        {"nonce": "another"},
        {"aud": "another"},
        {"iss": "https://another.example"},
        {"exp": time.time() - 600},
        {"email_verified": False},
        {"sub": "someone who was given her address"},
        {"signing": (ec.generate_private_key(ec.SECP256R1()), "ES256")},
        {"signing": (None, "none")},
    ):
        assert not signed_in(single_sign_on(ana, **flaw)), flaw
    store.memory(user="guest@orvane.example").save("A guest of some product")
    assert not signed_in(single_sign_on("guest@orvane.example"))
    store.admin.disable(user=ana)
    assert not signed_in(single_sign_on(ana))
