from playwright.sync_api import expect

from tests.web.steps import answer, fill, follow, from_menu, press, row, shows, told


def test_a_suggested_skill_change_is_read_approved_and_undone(page, store, me):
    skill = me.skills.save("reminder", "Chase invoices.", "Name the due date.", space="workspace")
    agent = store.owner(agent="Claude", scope="workspace")
    agent.skills.save("reminder", "Chase invoices.", "Name the order.", reason="Two came back.", version=skill.version)
    page.goto("/skills")
    expect(page.get_by_role("link", name="Review 1 waiting")).to_be_visible()

    follow(page, "A change is waiting")
    shows(page, "Two came back.")
    expect(page.locator(".diff .removed")).to_have_text("Name the due date.")
    expect(page.locator(".diff .added")).to_have_text("Name the order.")
    assert me.skills.get("reminder").instructions == "Name the due date."
    press(page, "Approve")
    told(page, "Approved")
    assert me.skills.get("reminder").instructions == "Name the order."

    follow(page, "Approved")
    follow(page, "Open")
    press(page, "Undo this change")
    told(page, "undone")
    assert me.skills.get("reminder").instructions == "Name the due date."


def test_a_claim_is_shown_with_its_evidence_and_rejected_with_a_note(page, store, me):
    note = me.notes.write("@workspace/returns.md", "Returns are taken for 30 days.")
    agent = store.owner(agent="Claude", scope="workspace")
    proposed = agent.claims.propose("Returns last a month", evidence=[{"id": note.id, "quote": "taken for 30 days"}])
    page.goto("/review")
    follow(page, "Returns last a month")
    shows(page, "taken for 30 days")

    fill(page, {"Note for its author": "Say it in days."})
    press(page, "Reject")
    told(page, "Rejected")
    assert agent.proposals.get(proposed.proposal).review_note == "Say it in days."
    assert me.claims.list() == []


def test_approval_fails_if_the_entry_changed_while_it_was_being_read(page, store, me):
    skill = me.skills.save("reminder", "Chase invoices.", "First.", space="workspace")
    agent = store.owner(agent="Claude", scope="workspace")
    proposed = agent.skills.save("reminder", "Chase invoices.", "Second.", reason="Better", version=skill.version)
    page.goto(f"/review/{proposed.proposal}")
    me.skills.save("reminder", "Chase invoices.", "Third.", version=skill.version, space="workspace")

    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("changed")
    assert me.skills.get("reminder").instructions == "Third."


def test_a_person_writes_edits_and_archives_a_skill(page, me, claude):
    page.goto("/skills/new")
    fill(page, {"Name": "Weekly planning!", "What it does": "Plans the week."})
    page.get_by_role("textbox", name="Instructions").fill("Start with overdue orders.")
    press(page, "Save skill")
    told(page, "Skill saved")
    claude.skills.load("weekly-planning")

    follow(page, "Edit")
    page.get_by_role("textbox", name="Instructions").fill("Start with new orders.")
    press(page, "Save skill")
    shows(page, "1 time")
    assert claude.skills.get("weekly-planning").instructions == "Start with new orders."

    from_menu(page, "Archive")
    told(page, "Archived")
    follow(page, "Archived")
    expect(row(page, "Weekly planning")).to_be_visible()


def test_the_profile_and_instructions_reach_the_preview_exactly(page, store, me, claude):
    claude.save("Orvane pays invoices in 45 days")
    store.memory(user="ana").save("Orvane invoices worry Ana")
    page.goto("/instructions")
    press(page, "Write the profile")
    fill(page, {"Who you are": "We sell chilled food."})
    press(page, "Save")
    told(page, "Profile saved")
    press(page, "Add an instruction")
    answer(page, {"The rule": "Quote in euros.", "Whose agents": "Workspace"}, "Add")
    told(page, "Instruction added")

    follow(page, "Preview")
    fill(page, {"Task": "Orvane invoices"})
    expect(row(page, "45 days")).to_be_visible()
    shown = page.locator("pre").text_content()
    assert shown == claude.context("Orvane invoices").text
    assert "We sell chilled food." in shown and "Quote in euros." in shown and "worry" not in shown
    assert me.runs.list() == []


def test_an_uploaded_document_is_found_and_opens_at_the_cited_passage(page, me):
    text = "# Returns\n\n" + "Goods come back by van. " * 200 + "\n\n# Refunds\n\nZorblat approves refunds.\n"
    files = [
        {"name": "policy.md", "mimeType": "text/markdown", "buffer": text.encode()},
        {"name": "empty.txt", "mimeType": "text/plain", "buffer": b""},
    ]
    page.goto("/documents")
    press(page, "Upload")
    page.get_by_role("dialog").get_by_label("Files").set_input_files(files)
    answer(page, {}, "Upload")
    shows(page, "1 added, 1 left out")

    follow(page, "See the list")
    shows(page, "Searchable")
    page.get_by_role("searchbox").fill("Zorblat")
    row(page, "Zorblat approves").get_by_role("link").click()
    expect(page.locator("#passage")).to_contain_text("Zorblat approves refunds.")


def test_a_folder_is_connected_and_its_progress_appears_by_itself(page, store, me, tmp_path):
    folder = tmp_path / "handbooks"
    folder.mkdir()
    (folder / "returns.txt").write_text("Returns are taken for 30 days.")
    me.sources.allow_folder(folder)
    page.goto("/sources")
    press(page, "Connect a folder")
    answer(page, {}, "Connect")
    shows(page, "Waiting")
    store.wait()
    shows(page, "1 document")

    press(page, "Disconnect")
    answer(page, {}, "Disconnect")
    told(page, "Disconnected")
    assert me.documents.list() == []


def test_a_conversation_is_summarized_searched_and_erased(page, store, me, claude):
    said = [{"role": "user", "content": "I prefer invoices on Mondays."}, {"role": "assistant", "content": "Noted."}]
    claude.conversations.add("chat-41", said)
    page.goto("/conversations")
    page.get_by_role("searchbox").fill("noted")
    follow(page, "Noted.")

    press(page, "Summarize now")
    shows(page, "A summary is being written")
    store.wait()
    expect(page.get_by_role("complementary")).to_contain_text("Mondays")

    from_menu(page, "Erase")
    answer(page, {}, "Erase for good")
    told(page, "erased")
    assert me.conversations.list() == []
