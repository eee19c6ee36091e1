import pytest

from tests.support.commands import run_json
from wellkept import NotFound

TEXT = "---\nname: plan\ndescription: Planifier la semaine à l'atelier, déjà prévue.\n---\nCommencer par les retards.\n"


@pytest.fixture
def skills(keyword_store):
    return keyword_store.owner().skills


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/plan/assets").mkdir(parents=True)
    (tmp_path / "in/plan/SKILL.md").write_bytes(TEXT.encode())
    (tmp_path / "in/plan/assets/logo.png").write_bytes(bytes(range(256)))
    return tmp_path / "in"


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_folders_round_trip_exactly_through_the_command_line(location, folder, tmp_path):
    env = {"WELLKEPT_ENCODER": "none"}
    assert run_json(location, "skill", "import-folder", folder, env=env)["created"] == 1
    assert run_json(location, "skill", "export-folder", tmp_path / "out", env=env)["created"] == 1
    assert files_in(tmp_path / "out") == files_in(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_skill_as_windows_saves_it_reads_the_same(skills, folder, encoding):
    (folder / "plan/SKILL.md").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    skills.import_folder(folder / "plan")
    skill = skills.get("plan")
    assert skill.description == "Planifier la semaine à l'atelier, déjà prévue."
    assert skill.instructions == "Commencer par les retards."
    assert skills.import_folder(folder).unchanged == 1


def test_one_bad_skill_is_reported_and_the_rest_are_imported(skills, folder):
    (folder / "other").mkdir()
    (folder / "other/SKILL.md").write_bytes(TEXT.encode())
    report = skills.import_folder(folder)
    assert report.created == 1
    assert [(each.path, "must have its name" in each.reason) for each in report.skipped] == [("other", True)]
    with pytest.raises(NotFound, match=r"no SKILL\.md"):
        skills.import_folder(folder / "plan/assets")


def test_a_link_in_a_skill_is_not_followed(skills, folder, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (folder / "plan/notes.txt").symlink_to(tmp_path / "private.txt")
    assert [each.path for each in skills.import_folder(folder).skipped] == ["plan/notes.txt"]
    assert skills.get("plan").files == ["assets/logo.png"]


def test_neither_direction_overwrites_a_later_edit(skills, folder):
    skills.import_folder(folder)
    skills.write(TEXT + "Edited in the store.\n", version=1)
    assert len(skills.import_folder(folder).skipped) == 1
    assert skills.export_folder(folder).updated == 1

    (folder / "plan/SKILL.md").write_bytes((TEXT + "Edited on disk.\n").encode())
    assert len(skills.export_folder(folder).skipped) == 1
    assert skills.import_folder(folder, overwrite=True).updated == 1
    assert skills.get("plan").instructions.endswith("Edited on disk.")


def test_an_agents_import_is_a_proposal(keyword_store, skills, folder):
    assert keyword_store.owner(agent="helper").skills.import_folder(folder).proposed == 1
    assert [each.name for each in skills.list()] == ["using-wellkept"]
