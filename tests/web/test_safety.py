"""Stored text stays text, and nobody acts in a person's name or sees what isn't theirs."""

import re
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.web.steps import press, texts
from wellkept.web import screens as screen_modules

MARKUP = """<script>window.ran = 1</script><img src="/loaded" onerror="window.ran = 1"> "'><b id=injected>"""
MARKDOWN = (
    f"{MARKUP}\n\n[link](javascript:window.ran=1) <JaVaScRiPt:window.ran=1> ![picture](/loaded) [[<i id=injected>]]"
)


def token_of(client):
    return re.search(r'name="csrf" value="([^"]+)"', client.get("/").text)[1]


def test_markup_in_stored_text_does_nothing_on_any_screen(tab, store, me):
    agent = store.owner(agent=MARKUP[-20:], scope="workspace")
    fact, note = agent.save(MARKUP, tags=[MARKUP[-20:]]), agent.notes.write(f"{MARKUP[-20:]}/x.md", MARKDOWN)
    document = me.documents.add(MARKDOWN.encode(), name=f"{MARKUP[-20:]}.md")
    skill = me.skills.save("method", MARKUP, MARKDOWN)
    proposed = agent.instructions.add(MARKUP, reason=MARKUP)
    me.conversations.add("chat", [{"name": MARKUP[-20:], "content": MARKDOWN}])
    # The policy is lifted, so that this tests the escaping alone.
    page, requested = tab({"bypass_csp": True}), []
    page.on("request", lambda request: requested.append(request.url))

    screens = [f"/entries/{each.id}" for each in (fact, note, document, skill)]
    screens += [
        "/",
        f"/?q={MARKUP}",
        "/notes",
        "/notes/index",
        f"/notes/{note.id}/edit",
        f"/entries/{note.id}/versions",
    ]
    screens += [f"/review/{proposed.proposal}", "/conversations/chat", "/preview?task=script", "/settings/audit"]
    for address in screens:
        assert page.goto(address).ok
        assert "injected" in page.content(), address
        assert page.locator("#injected, main img, main script, [href^='javascript:' i]").count() == 0, address
        assert page.evaluate("window.ran") is None
    assert not [address for address in requested if address.endswith("/loaded")]


def test_the_policy_stops_inline_script_even_if_some_got_in(page):
    policy = page.goto("/").headers["content-security-policy"]
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None
    assert "default-src 'none'" in policy and "img-src 'self';" in policy and "unsafe" not in policy


def test_a_post_needs_the_pages_own_token_and_origin(served, me):
    client = served.browser()
    good = {"text": "Saved", "csrf": token_of(client)}
    assert client.post("/entries", data={"text": "No token"}).status_code == 403
    assert client.post("/entries", data={"text": "Wrong token", "csrf": "é"}).status_code == 403
    assert client.post("/entries", data=good, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert client.post("/entries", data=good, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert texts(me) == []
    assert client.post("/entries", data=good).status_code == 303
    assert texts(me) == ["Saved"]


def test_a_form_never_leads_to_another_site(served, me):
    client = served.browser()
    for number, back in enumerate(
        ["//other.example", "/\\other.example", "/\t/other.example", "https://other.example"]
    ):
        form = {"text": f"Rule {number}", "csrf": token_of(client), "back": back}
        assert client.post("/instructions", data=form).headers["location"] == "/"


def test_a_stranger_is_sent_to_sign_in(served):
    assert served.http().get("/notes?folder=a/").headers["location"] == "/signin?next=%2Fnotes%3Ffolder%3Da%2F"
    assert served.http().post("/entries", data={"text": "x"}).status_code == 403


def test_another_persons_entry_looks_like_one_that_never_existed(served, store):
    hers = store.memory(user="ana").notes.write("plan.md", "Her plan")
    client = served.browser()
    for address in (
        "/entries/{}",
        "/receipts/{}",
        "/notes/{}",
        "/notes/{}/edit",
        "/entries/{}/versions",
        "/runs?saw={}",
    ):
        hidden, absent = client.get(address.format(hers.id)), client.get(address.format("0" * 20))
        assert (hidden.status_code, hidden.text) == (404, absent.text)


def test_a_member_is_kept_out_of_administration(served, me):
    me.admin.invite("ana")
    client = served.browser(user="ana")
    for name in ("people", "agents", "retention", "audit", "spaces/workspace"):
        assert client.get(f"/settings/{name}").status_code == 403
    form = {"user": "ana", "admin": "on", "csrf": token_of(client)}
    assert client.post("/settings/people", data=form).status_code == 403


@pytest.mark.parametrize("value", ["x", "-1", "9" * 14, "%00", "%F0%9F%98%80/../.."])
def test_odd_addresses_are_refused_and_never_crash(served, me, value):
    note, document = me.notes.write("a.md", "A"), me.documents.add(b"Some text", name="b.txt")
    client = served.browser()
    query = "&".join(f"{name}={value}" for name in ("cursor", "version", "start", "end", "budget", "folder", "until"))
    screens = [
        "/",
        "/notes",
        "/notes/unfiled",
        "/documents",
        "/skills",
        "/review",
        "/runs",
        "/preview",
        "/conversations",
    ]
    screens += [
        "/settings/audit",
        "/settings/tokens",
        "/settings/jobs",
        "/settings/people",
        "/runs/written",
        "/archive",
    ]
    for address in [*screens, f"/receipts/{note.id}", f"/documents/{document.id}", f"/entries/{note.id}/versions"]:
        assert client.get(f"{address}?{query}").status_code < 500, address


@pytest.mark.parametrize("value", ["", "x", "9" * 14, "\x00"])
def test_no_form_crashes_whatever_its_fields_hold(served, me, value):
    client = served.browser()
    source = "".join(file.read_text() for file in Path(screen_modules.__file__).parent.glob("*.py"))
    fields = set(re.findall(r'visit\.(?:text|optional|number|checked|choice|day|files)\("(\w+)"', source))
    # A website is left blank, so that nothing is ever looked up.
    form = dict.fromkeys(fields - {"website", "url"}, value) | {"csrf": token_of(client)}
    posts = [route.path for route in served.app.routes if getattr(route, "methods", None) == {"POST"}]
    posts = [path for path in posts if f'screens.post("{path}")' in source]
    assert len(posts) > 50
    for path in posts:
        target = me.notes.write(f"{uuid4()}.md", "A note").id if "{id}" in path else ""
        assert client.post(path.replace("{id}", target), data=form).status_code < 500, path
        me.admin.configure_space("workspace", memory=True)


def test_no_button_is_shown_before_the_script_that_makes_it_work_has_arrived(page):
    held = []
    page.route("**/page.js*", lambda route: held.append(route))
    page.goto("/settings/spaces", wait_until="commit")
    page.wait_for_timeout(500)
    assert page.get_by_role("button").count() == 0
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    press(page, "New space")
    expect(page.get_by_role("dialog")).to_be_visible()
