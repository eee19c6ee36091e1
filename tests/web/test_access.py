"""The page works by keyboard, on a phone, in light and dark, and for a screen reader."""

import re
import signal
import subprocess

import httpx2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.commands import WELLKEPT
from tests.web.steps import follow, press, shows, texts, told
from wellkept.web import sample

PHONE = {"viewport": {"width": 360, "height": 740}}


def every_screen(client):
    """One address of each shape that the page links to, found by following its links."""
    found, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        shape = re.sub(r"[0-9a-f]{14,}|(?<==)[^&]*", "", address)
        if shape not in found:
            answer = client.get(address, follow_redirects=True)
            assert answer.status_code == 200, address
            found[shape] = answer.url.raw_path.decode()
            waiting += [link.replace("&amp;", "&") for link in re.findall(r'<a [^>]*href="(/[^"#]*)', answer.text)]
    return sorted(set(found.values()))


def violations(page, **options):
    found = Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(page.url, each["id"], each["nodes"][0]["html"]) for each in serious]


@pytest.mark.timeout(900)
def test_every_screen_passes_axe_in_light_and_dark_and_fits_a_phone(tab, served, store):
    sample.fill(store)
    screens, page, found = every_screen(served.browser()), tab(), []
    assert len(screens) > 35
    for address in screens:
        page.goto(address)
        page.set_viewport_size({"width": 1280, "height": 800})
        page.emulate_media(color_scheme="light")
        found += violations(page)
        page.set_viewport_size(PHONE["viewport"])
        page.emulate_media(color_scheme="dark")
        found += violations(page, runOnly=["color-contrast"])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
    assert found == []


def test_dialogs_toasts_and_conflicts_pass_axe(page, me, claude):
    fact = me.save("Orvane pays in 45 days")
    me.save("Brennick orders weekly")
    page.goto("/")
    press(page, "Forget")
    told(page, "Forgotten")
    claude.correct(fact.id, "Orvane pays in 60 days")
    press(page, "Correct")
    press(page, "Save")
    shows(page, "changed by Claude")
    assert violations(page) == []
    press(page, "Add a memory")
    assert violations(page) == []


@pytest.mark.parametrize("role", [None, "manager"])
def test_no_link_leads_a_guest_or_a_member_to_a_refusal(served, store, me, role):
    if role:
        me.admin.invite("ana", role=role)
    client = served.browser(user="ana")
    empty = every_screen(client)
    sample.fill(store)
    assert len(every_screen(client)) > len(empty) > 15


def test_what_is_put_away_still_opens_and_so_does_every_screen_with_memory_off(served, store, me):
    sample.fill(store)
    client = served.browser()
    for kind in ("fact", "note", "document", "skill", "instruction"):
        entry = me.list(kinds=[kind], limit=1)[0]
        me.archive(entry.id, space=entry.space)
        assert "This is archived" in client.get(f"/entries/{entry.id}", follow_redirects=True).text
    me.admin.configure_space("workspace", memory=False)
    assert len(every_screen(client)) > 15


def test_a_fact_is_found_corrected_and_forgotten_by_keyboard_alone(page, me):
    me.save_many(["Orvane pays in 45 days", "Brennick orders weekly"])
    page.goto("/")
    keys = page.keyboard

    def tab_to(name):
        for _ in range(30):
            keys.press("Tab")
            if page.evaluate("document.activeElement.textContent.trim()") == name:
                return keys.press("Enter")
        raise AssertionError(f"The keyboard never reached {name}")

    keys.press("/")
    keys.type("orvane")
    # The first letters may find it too, and the last one's results would then replace whatever has the focus.
    expect(page).to_have_url(re.compile(r"\?q=orvane\b"))
    expect(page.get_by_role("listitem")).to_have_count(1)
    tab_to("Correct")
    keys.press("Escape")
    expect(page.get_by_role("button", name="Correct")).to_be_focused()
    keys.press("Enter")
    keys.press("Control+A")
    keys.type("Orvane pays in 30 days")
    keys.press("Control+Enter")
    told(page, "Corrected")

    tab_to("Skip to content")
    tab_to("Forget")
    told(page, "Forgotten")
    tab_to("Undo")
    told(page, "Restored")
    assert "Orvane pays in 30 days" in texts(me)


def test_on_a_phone_the_menu_opens_every_part(tab):
    page = tab(PHONE)
    page.goto("/")
    expect(page.get_by_role("link", name="Archive")).to_be_hidden()
    press(page, "Menu")
    follow(page, "Archive")
    shows(page, "The archive is empty")


def test_the_demo_serves_sample_content_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("WELLKEPT_ENCODER", "none")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([*WELLKEPT, "demo", "--serve"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(line.split()[-1] for line in demo.stdout if "/signin?code=" in line)
            with httpx2.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
                assert "Orvane pays invoices in 30 days" in client.get(link).text
        finally:
            demo.send_signal(signal.SIGINT)
    assert list(tmp_path.rglob("*.db")) == []
