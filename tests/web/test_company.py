import pytest
from playwright.sync_api import expect

from tests.support import websites
from tests.web.steps import answer, fill, follow, press, shows, texts, told

ABOUT = "Orvane builds cold stores for dairies."


@pytest.fixture
def site(monkeypatch):
    with websites.Site(monkeypatch) as site:
        site.pages["/"] = websites.page(ABOUT)
        yield site


def test_the_first_screen_asks_for_the_website_and_shows_what_was_learned(page, store, me, site):
    page.goto("/")
    fill(page, {"Website": "orvane.example"})
    press(page, "Read my website")
    told(page, "being read")
    store.wait()
    shows(page, "1 fact from 1 page")
    assert texts(me, kinds=["fact"], space="workspace")[0].endswith(ABOUT)


def test_the_question_is_not_asked_again_once_skipped(page):
    page.goto("/")
    press(page, "Skip")
    told(page, "Skipped")
    expect(page.get_by_label("Website")).to_have_count(0)


def test_research_starts_only_once_its_disclosure_is_confirmed_and_its_report_can_be_deleted(page, store, me, site):
    me.learning.activate_worker(autonomy="full")
    page.goto("/settings/research")
    press(page, "Start research")
    file = {"name": "plan.txt", "mimeType": "text/plain", "buffer": b"Orvane was founded in 1998 in Ghent."}
    page.get_by_label("Files (optional)").set_input_files(file)
    answer(page, {"Company name": "Orvane", "Its website": "orvane.example"}, "Continue")
    shows(page, "Nothing has been fetched or sent yet")
    store.wait()
    assert (site.requested, me.research.history()) == ([], [])

    press(page, "Confirm and start")
    told(page, "Research has started")
    store.wait()
    shows(page, ABOUT)
    shows(page, "plan.txt")

    press(page, "Delete")
    answer(page, {}, "Delete for good")
    follow(page, "Done")
    shows(page, "There are no reports yet")
    assert any(ABOUT in text for text in texts(me))
