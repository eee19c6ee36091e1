from playwright.sync_api import expect

from tests.web.steps import answer, fill, follow, press, row, shows, texts, told


def test_search_answers_as_a_person_types_and_narrows_by_kind_and_audience(page, me, claude):
    claude.save("Orvane pays in 45 days")
    me.save("Orvane delivers on Mondays", space="workspace")
    me.notes.write("orvane.md", "Orvane has four warehouses")
    me.save("Brennick orders weekly")
    page.goto("/")
    rows = page.get_by_role("listitem")
    expect(rows).to_have_count(4)

    page.get_by_role("searchbox").press_sequentially("orvane")
    expect(rows).to_have_count(3)
    expect(row(page, "45 days")).to_contain_text("Saved by Claude")
    page.get_by_role("radio", name="Facts").check()
    expect(rows).to_have_count(2)
    fill(page, {"Audience": "Workspace"})
    expect(rows).to_have_count(1)

    page.reload()
    expect(rows).to_contain_text(["Mondays"])


def test_a_person_adds_corrects_shares_forgets_and_undoes(page, me):
    page.goto("/")
    press(page, "Add a memory")
    answer(page, {"What should your agents know?": "Orvane pays in 45 days"}, "Save")
    told(page, "Saved")

    press(page, "Correct")
    fill(page, {"Corrected text": "Orvane pays in 30 days"})
    press(page, "Save")
    told(page, "Corrected")
    assert texts(me) == ["Orvane pays in 30 days"]

    press(page, "Forget")
    told(page, "Forgotten")
    assert texts(me) == []
    press(page, "Undo")
    told(page, "Restored")

    follow(page, "Orvane pays in 30 days")
    press(page, "Share")
    answer(page, {}, "Share")
    told(page, "shared with Workspace")
    assert texts(me, space="workspace") == ["Orvane pays in 30 days"]


def test_a_secret_is_refused_and_what_was_typed_stays(page, me):
    page.goto("/")
    press(page, "Add a memory")
    answer(page, {"What should your agents know?": "DB_PASSWORD=tulip-harbor-91"}, "Save")

    expect(page.get_by_role("alert")).to_contain_text("password")
    expect(page.get_by_role("alert")).not_to_contain_text("tulip")
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value("DB_PASSWORD=tulip-harbor-91")
    assert texts(me) == []


def test_a_fact_that_changed_meanwhile_is_neither_forgotten_nor_overwritten_unseen(page, me, claude):
    saved = me.save("Orvane pays in 45 days")
    page.goto("/")
    claude.correct(saved.id, "Orvane pays in 60 days")

    press(page, "Forget")
    expect(page.get_by_role("alert")).to_contain_text("Reload")
    press(page, "Correct")
    fill(page, {"Corrected text": "Orvane pays in 30 days"})
    press(page, "Save")
    shows(page, "changed by Claude")
    assert texts(me) == ["Orvane pays in 60 days"]


def test_a_reader_changes_a_shared_fact_only_for_themselves(tab, store, me):
    me.admin.invite("ana", role="reader")
    me.save("Orvane pays in 45 days", space="workspace")
    ana, page = store.memory(user="ana"), tab(user="ana")
    page.goto("/")

    press(page, "Forget")
    told(page, "Hidden from your agents only")
    assert texts(ana) == []
    press(page, "Undo")
    told(page, "Restored")

    press(page, "Correct")
    shows(page, "for you only")
    fill(page, {"Corrected text": "Orvane pays in 30 days"})
    press(page, "Save")
    told(page, "for you only")
    assert (texts(ana), texts(me)) == (["Orvane pays in 30 days"], ["Orvane pays in 45 days"])


def test_a_shared_fact_that_an_agent_hid_is_found_in_the_archive(page, me, claude):
    claude.forget(me.save("Orvane pays in 45 days", space="workspace").id)
    page.goto("/archive")
    press(row(page, "45 days"), "Show it again")
    told(page, "Restored")
    assert texts(claude) == ["Orvane pays in 45 days"]


def test_a_receipt_shows_the_current_memory_and_offers_change_and_forget(page, me, claude):
    saved = claude.save("Orvane pays in 45 days")
    page.goto(f"/receipts/{saved.id}?version={saved.version}")
    shows(page, "Saved to memory")

    press(page, "Change")
    fill(page, {"Corrected text": "Orvane pays in 30 days"})
    press(page, "Save")
    shows(page, "Current memory")
    shows(page, "Orvane pays in 30 days")
    assert saved.id not in page.locator("main").inner_text()

    press(page, "Forget")
    shows(page, "No longer in memory")
    assert me.get(saved.id, archived=True).status == "forgotten"


def test_an_entry_leads_to_the_run_that_used_it_and_that_run_can_be_undone(page, me, claude):
    terms = me.save("Orvane pays invoices in 45 days")
    run = claude.runs.start("When does Orvane pay invoices?")
    claude.runs.attach(run).save("Brennick has closed")
    page.goto(f"/entries/{terms.id}")

    follow(page, "Claude")
    shows(page, "Brennick has closed")
    press(page, "Undo all of it")
    answer(page, {}, "Undo them")
    told(page, "Undone")
    assert texts(me) == ["Orvane pays invoices in 45 days"]


def test_erasing_is_confirmed_and_a_hold_blocks_it(page, me):
    saved = me.archive(me.save("Orvane pays in 45 days").id)
    hold = me.admin.hold("Audit", entry=saved.id)
    page.goto("/archive")
    press(page, "Erase")
    answer(page, {}, "Erase for good")
    shows(page, "could not be erased")
    assert len(me.list(archived=True)) == 1

    me.admin.release_hold(hold.id)
    answer(page, {}, "Erase for good")
    told(page, "Erased for good")
    assert me.list(archived=True) == []


def test_a_long_list_goes_on_over_pages(page, me):
    me.save_many([f"Dock {number} is open" for number in range(30)])
    page.goto("/")
    follow(page, "Show older")
    expect(page.get_by_role("listitem")).to_have_count(5)
    shows(page, "Dock 0 is open")
