import json

import pytest
from playwright.sync_api import expect

import wellkept
from tests.support import websites
from tests.web.steps import answer, fill, follow, from_menu, press, row, shows, texts, told


def test_an_administrator_adds_a_person_and_opens_one_folder_of_a_space_to_them(page, store, me):
    page.goto("/settings")
    press(page, "Add a person")
    answer(page, {"Email or user name": "ana@example.com"}, "Add")
    told(page, "is a member")
    from_menu(row(page, "ana@"), "Make a first sign-in link")
    shows(page, "/signin?code=")
    page.keyboard.press("Escape")

    follow(page, "Spaces")
    press(page, "New space")
    answer(page, {"Name": "Finance"}, "Create space")
    told(page, "Space created")
    me.notes.write_many({"@finance/open/a.md": "Open", "@finance/closed/b.md": "Closed"})
    press(page, "Give access")
    answer(page, {"User name": "ana@example.com", "Only in this folder": "open"}, "Give access")
    told(page, "Access given")
    ana = store.memory(user="ana@example.com")
    assert texts(ana) == ["Open"]

    press(page, "Remove ana@example.com")
    told(page, "Access removed")
    assert texts(ana) == []
    fill(page, {"Every change needs review": True})
    press(page, "Save rules")
    told(page, "Saved")
    assert [space.slug for space in me.admin.spaces() if space.review] == ["finance"]

    follow(page, "Audit log")
    fill(page, {"Action": "Access changed"})
    expect(page.get_by_role("listitem").first).to_contain_text("ana@example.com")


def test_a_person_is_erased_only_after_their_name_is_typed(page, store, me):
    store.memory(user="ana").save("Her own secret plan")
    page.goto("/settings/people")
    from_menu(row(page, "ana"), "Erase this person…")
    shows(page, "1 fact")
    assert "secret plan" not in page.content()

    fill(page, {"to confirm": "anna"})
    press(page, "Erase for good")
    shows(page, "nothing was erased")
    fill(page, {"to confirm": "ana"})
    press(page, "Erase for good")
    told(page, "erased")
    assert me.admin.people() == []


def test_a_token_is_shown_once_and_its_agent_is_narrowed_then_disconnected(page, served, me):
    page.goto("/settings/tokens")
    press(page, "New token")
    answer(page, {"Agent’s name": "bot"}, "Create token")
    token = page.locator(".replacing code").text_content()
    bot = served.connect(token)
    bot.save("Orvane pays in 45 days")

    follow(page, "Done")
    expect(row(page, "bot")).to_be_visible()
    assert token not in page.content()
    follow(page, "Agents")
    from_menu(row(page, "bot"), "Change its kind")
    answer(page, {"Read-only": True}, "Save")
    told(page, "Saved")
    with pytest.raises(wellkept.Forbidden):
        bot.save("Orvane pays in 60 days")

    follow(page, "Tokens")
    press(page, "Disconnect bot")
    told(page, "Disconnected")
    with pytest.raises(wellkept.Error):
        bot.list()


def test_a_member_opts_out_of_learning_and_downloads_their_data(tab, store, me):
    me.admin.invite("ana")
    ana, page = store.memory(user="ana"), tab(user="ana")
    ana.save("I like short updates")
    page.goto("/settings")
    expect(page.get_by_role("link", name="Audit log")).to_have_count(0)
    fill(page, {"Learn from my conversations": False})
    press(page, "Save")
    told(page, "no longer learns")
    assert not ana.learning.settings().participating

    with page.expect_download() as download:
        press(page, "Download")
    assert json.loads(download.value.path().read_text())["entries"][0]["revisions"][0]["text"] == "I like short updates"


def test_an_administrator_sets_learning_retention_and_the_memory_switch(page, me):
    page.goto("/settings/learning")
    fill(page, {"Apply it automatically": True})
    press(page, "Save")
    told(page, "Saved")
    press(page, "Turn on a worker")
    answer(page, {"Full autonomy": True, "Your website": False}, "Turn on")
    told(page, "worker is on")
    (worker,) = me.learning.workers()
    assert (me.admin.configuration().learning_mode, worker.autonomy) == ("autonomous", "full")
    assert "website" not in worker.sources and "conversations" in worker.sources

    follow(page, "Retention")
    press(page, "Add a rule")
    answer(page, {"What": "Conversations", "Erase after": "90"}, "Save rule")
    shows(page, "Erased 90 days after")
    press(page, "Place a hold")
    answer(page, {"Reason": "Tax audit"}, "Place hold")
    told(page, "hold is in place")
    assert [hold.target for hold in me.admin.holds()] == ["organization"]

    follow(page, "General")
    press(page, "Turn it off")
    shows(page, "Memory is turned off")
    assert not me.admin.configuration().memory


def test_people_are_added_from_a_spreadsheet(page, me):
    rows = "Email;Name;Role\r\nana@example.com;Ana Núñez;reader\r\nbo@example.com;Bo;chief\r\n".encode("utf-8-sig")
    page.goto("/settings/people")
    press(page, "Add from a file")
    page.get_by_label("CSV file").set_input_files({"name": "staff.csv", "mimeType": "text/csv", "buffer": rows})
    answer(page, {}, "Add them")
    shows(page, "1 added, 1 left out")
    assert [person.name for person in me.admin.people()] == ["Ana Núñez"]


def test_a_failed_job_shows_its_reason_and_is_tried_again(page, store, me, monkeypatch):
    with websites.Site(monkeypatch) as site:
        me.website.learn("orvane.example", autonomy="full")
        store.wait()
        (failed,) = me.admin.jobs(state="failed")
        page.goto("/settings/jobs?failed=1")
        expect(row(page, "Reading your website")).to_contain_text(failed.error)

        site.pages["/"] = websites.page("Orvane builds cold stores for dairies.")
        press(page, "Try again")
        told(page, "tried again")
        store.wait()
    assert me.website.status().last.run.state == "done"
