"""Input that is far past each limit, in a process that has too little memory to copy it many times over."""

import subprocess
import sys

import pytest

SCRIPT = """
import io, resource, sys, zipfile
from pathlib import Path
import wellkept

me = wellkept.open(sys.argv[1], encoder="none", worker=False).owner()
fact, note = me.save("Small"), me.notes.write("a.md", "Small")
me.documents.add(b"Small", name="a.txt")
huge, folder = "word " * 20_000_000, Path(sys.argv[2])
with (folder / "huge.md").open("wb") as sparse:
    sparse.truncate(8 * 2**30)
bomb = io.BytesIO()
with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    with archive.open("word/document.xml", "w") as member:
        for _ in range(900):
            member.write(bytes(2**20))

in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 600 * 2**20, resource.getrlimit(resource.RLIMIT_AS)[1]))
attempts = {
    "fact": lambda: me.save(huge),
    "correction": lambda: me.correct(fact.id, huge),
    "key": lambda: me.save("x", key=huge),
    "metadata": lambda: me.save("x", metadata={"k": huge}),
    "batch": lambda: me.save_many([str(number) for number in range(200_001)]),
    "query": lambda: me.search(huge),
    "task": lambda: me.context(huge),
    "note": lambda: me.notes.write("b.md", huge),
    "edit": lambda: me.notes.edit("a.md", "Small", huge),
    "path": lambda: me.notes.write(huge, "x"),
    "depth": lambda: me.notes.write("a/" * 100 + "b.md", "x"),
    "message": lambda: me.conversations.add("chat", [{"role": "user", "content": huge}]),
    "claim": lambda: me.claims.propose(huge),
    "instruction": lambda: me.instructions.add(huge),
    "profile": lambda: me.profile.set(huge),
    "skill": lambda: me.skills.save("big", "A big skill.", huge),
    "document": lambda: me.documents.add(folder / "huge.md"),
    "compressed document": lambda: me.documents.add(bomb.getvalue(), name="bomb.docx"),
}
for name, attempt in attempts.items():
    try:
        attempt()
        print(name, "was taken")
    except wellkept.LimitExceeded:
        pass
    except Exception as error:
        print(name, "gave", type(error).__name__)
assert "limit" in me.notes.import_folder(folder).skipped[0].reason
assert len(me.list()) == 3
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It caps memory as Linux does.")
def test_each_limit_refuses_under_a_memory_cap_and_nothing_is_stored(location, tmp_path):
    (tmp_path / "files").mkdir()
    done = subprocess.run([sys.executable, "-c", SCRIPT, location, tmp_path / "files"], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("", 0), done.stderr
