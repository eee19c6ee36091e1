import shlex

from playwright.sync_api import expect

from tests.web.steps import answer, fill, follow, from_menu, press, row, shows, told


def paths(memory):
    return [note.path for note in memory.notes.list(recursive=True)]


def test_a_person_makes_a_folder_and_writes_a_note_in_it(page, me):
    page.goto("/notes")
    press(page, "New folder")
    answer(page, {"Name": "Clients", "What is it for?": "Rule: one note each"}, "Create folder")
    told(page, "Folder created")
    shows(page, "Rule: one note each")

    follow(page, "New note")
    fill(page, {"Name": "Orvane", "Description": "Our largest client", "Text": "Use **Dock 4**"})
    press(page, "Preview")
    expect(page.locator(".preview strong")).to_have_text("Dock 4")
    press(page, "Save note")
    told(page, "Note saved")
    expect(page.locator("article strong")).to_have_text("Dock 4")

    page.goto("/notes")
    expect(row(page, "Orvane")).to_contain_text("Our largest client")
    follow(page, "MEMORY.md")
    shows(page, "Clients/Orvane.md: Our largest client")


def test_the_editor_warns_when_an_agent_saved_in_between_and_keeps_the_text(page, me, claude):
    note = me.notes.write("orvane.md", "Dock 4\n")
    page.goto(f"/notes/{note.id}/edit")
    fill(page, {"Text": "Dock 5, says the person\n"})
    claude.notes.edit("orvane.md", "Dock 4", "Dock 6, says the agent")

    press(page, "Save note")
    expect(page.get_by_role("alert")).to_contain_text("changed by Claude")
    expect(page.get_by_role("alert")).to_contain_text("says the agent")
    expect(page.get_by_label("Text")).to_have_value("Dock 5, says the person\n")
    assert me.notes.read("orvane.md").text == "Dock 6, says the agent\n"

    press(page, "Save mine anyway")
    told(page, "Note saved")
    assert [each.text[:6] for each in me.history(note.id)] == ["Dock 4", "Dock 6", "Dock 5"]


def test_opening_a_note_and_saving_it_changes_no_character(page, me):
    for number, text in enumerate(
        ["\nStarts blank &amp; </textarea>", "\ufeff---\r\nx: no\r\n---\r\nA\r\n", "a\r\nb\nc\r"]
    ):
        note = me.notes.write(f"{number}.md", text)
        page.goto(f"/notes/{note.id}/edit")
        press(page, "Save note")
        told(page, "Nothing needed changing")
        assert me.get(note.id).text == text


def test_versions_show_what_changed_and_restore(page, me, claude):
    note = me.notes.write("orvane.md", "Deliveries use Dock 4")
    claude.notes.edit("orvane.md", "4", "5")
    page.goto(f"/notes/{note.id}")
    from_menu(page, "Versions")

    expect(page.locator("del")).to_have_text("4")
    expect(page.locator("ins")).to_have_text("5")
    press(page, "Restore version 1")
    told(page, "Version 1 is restored")
    assert (me.get(note.id).text, me.get(note.id).version) == ("Deliveries use Dock 4", 3)


def test_a_note_is_moved_from_the_list_then_archived_and_brought_back(page, me):
    me.notes.write_many({"Q&A #1?.md": "Questions", "Clients/Brennick.md": "A bakery"})
    page.goto("/notes/unfiled")
    expect(page.get_by_role("listitem")).to_have_count(1)
    from_menu(row(page, "Q&A"), "Move or rename")
    answer(page, {"Folder": "Clients"}, "Move")
    told(page, "Moved to Clients")
    assert paths(me) == ["Clients/Brennick.md", "Clients/Q&A #1?.md"]

    page.get_by_role("navigation", name="Folders").get_by_text("Clients").click()
    from_menu(row(page, "Q&A"), "Archive")
    told(page, "Archived")
    assert paths(me) == ["Clients/Brennick.md"]
    press(page, "Undo")
    told(page, "Restored")
    assert len(paths(me)) == 2


def test_archiving_a_folders_last_note_still_offers_undo(page, me):
    me.notes.write("Clients/Brennick.md", "A bakery")
    page.goto("/notes?folder=Clients/")
    from_menu(row(page, "Brennick"), "Archive")
    press(page, "Undo")
    told(page, "Restored")
    assert paths(me) == ["Clients/Brennick.md"]


def test_a_shared_folder_is_renamed_given_a_purpose_archived_and_brought_back(page, me):
    readme = "---\nowner: sales\ndescription: Old\n---\nRead me first.\n"
    me.notes.write_many({"@workspace/a/README.md": readme, "@workspace/a/one.md": "One"})
    page.goto("/notes?folder=@workspace/a/")
    press(page, "Folder settings")
    answer(page, {"Name": "Clients", "What is it for?": "Who buys"}, "Save")
    told(page, "Folder saved")
    kept = me.notes.read("@workspace/Clients/README.md").text
    assert kept == "---\ndescription: Who buys\nowner: sales\n---\nRead me first.\n"

    press(page, "Archive folder")
    told(page, "archived")
    assert paths(me) == []
    press(page, "Undo")
    told(page, "restored")
    assert len(paths(me)) == 2


def test_wikilinks_lead_to_their_notes_and_back(page, me):
    me.notes.write_many({"Clients/Orvane.md": "Four warehouses", "plan.md": "Call [[Orvane|them]], not `[[Orvane]]`."})
    page.goto("/notes/open?path=plan.md")
    expect(page.locator("article code")).to_have_text("[[Orvane]]")
    follow(page, "them")
    shows(page, "Four warehouses")
    follow(page.get_by_role("complementary"), "Plan")
    shows(page, "Call them")


def test_the_first_screen_imports_a_folder(page, me, tmp_path):
    vault = tmp_path / "vault"
    (vault / "clients").mkdir(parents=True)
    (vault / "clients" / "café.md").write_bytes("Ordering is on Mondays — always\r\n".encode("utf-16"))
    (vault / "keys.md").write_text("DB_PASSWORD=tulip-harbor-91")
    (vault / "photo.png").write_bytes(b"\x89PNG")
    page.goto("/")
    shows(page, "Welcome to Wellkept")

    page.get_by_label("Choose a folder").set_input_files(vault)
    shows(page, "1 added, 1 left out")
    assert me.notes.read("clients/café.md").text == "Ordering is on Mondays — always\r\n"


def test_the_first_screen_gives_the_command_or_the_address_that_reaches_this_store(tab, page, served, store):
    page.goto("/start")
    if "://" not in store.location:
        page.get_by_role("radio", name="Cursor").check()
        shows(page, f"wellkept --store {shlex.quote(store.location)} connect cursor")

    colleague = tab(user="ana")
    colleague.goto("/start")
    shows(colleague, f"{served.url}/mcp")
    assert store.location not in colleague.content()
