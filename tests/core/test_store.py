import asyncio
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import wellkept


def test_the_public_names_all_exist():
    assert all(getattr(wellkept, name) for name in wellkept.__all__)
    codes = [error.code for error in wellkept.Error.__subclasses__() if error.__name__ in wellkept.__all__]
    assert sorted(codes) == [
        "conflict",
        "forbidden",
        "invalid",
        "limit_exceeded",
        "not_found",
        "secret_found",
        "unavailable",
    ]


def test_every_operation_can_be_awaited(agent):
    async def work():
        await asyncio.gather(agent.aio.save("Dock 4 opens at 6"), agent.aio.notes.write("a.md", "Docks"))
        with pytest.raises(wellkept.NotFound):
            await agent.notes.aio.read("b.md")
        return await agent.aio.search("dock")

    assert {hit.kind for hit in asyncio.run(work())} == {"fact", "note"}


def test_interleaved_tenants_each_have_exactly_their_own(keyword_store):
    def work(org):
        memory = keyword_store.memory(org=org, user="ana")
        for number in range(15):
            memory.save(f"{org} fact {number}")
            assert {hit.text.split()[0] for hit in memory.search("fact", limit=50)} == {org}
        return len(memory.list())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, ["north", "south", "east", "west"])) == [15] * 4


def test_concurrent_edits_of_one_note_are_all_kept(keyword_store):
    notes = keyword_store.owner().notes
    notes.write("board.md", "\n".join(f"slot {number}: empty" for number in range(24)))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: notes.edit("board.md", f"slot {n}: empty", f"slot {n}: full"), range(24)))
    assert notes.read("board.md").text.count("full") == 24


def test_a_new_file_is_private_and_a_closed_store_says_so(tmp_path):
    with wellkept.open(tmp_path / "new" / "store.db", encoder="none") as store:
        me = store.owner()
        me.save("x")
        assert {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "new").iterdir()} == {0o600}
    with pytest.raises(wellkept.Unavailable, match="closed"):
        me.search("x")


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 50)
    with pytest.raises(wellkept.Error, match="not a database"):
        wellkept.open(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "Not a database. " * 50


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, wellkept.cli.main; print(sorted({'numpy', 'sqlalchemy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
