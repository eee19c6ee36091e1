import pytest
from typer.testing import CliRunner

from tests.support.commands import run, run_json
from wellkept.cli.main import COMMANDS, app

QUICK = {"WELLKEPT_ENCODER": "none"}


def test_text_round_trips_under_an_old_code_page(location):
    env, text = QUICK | {"PYTHONIOENCODING": "cp1252"}, "-仓库 café 🙂\r\nline two\n"
    run(location, "note", "write", "a.md", stdin=text.encode(), env=env)
    assert run(location, "note", "read", "a.md", env=env).stdout == text.encode()
    found = run(location, "search", "仓库", env=env)
    assert "仓库 café 🙂" in found.stdout.decode() and b"keywords only" in found.stderr


def test_json_output_is_plain_data(location):
    saved = run_json(
        location, "save", "Orvane pays in 45 days", "--key", "terms", "--tags", "a", "--metadata", '{"n": 1}'
    )
    (hit,) = run_json(location, "search", "when do we get the money from Orvane?")
    assert (hit["id"], hit["tags"], hit["metadata"]) == (saved["id"], ["a"], {"n": 1})


@pytest.mark.parametrize(
    ("arguments", "stdin", "code", "cause"),
    [
        (["save"], b"a\x00b", 2, b"NUL"),
        (["get", "nothing"], b"", 3, b"no entry"),
        (["save", "DB_PASSWORD=tulip-harbor-91"], b"", 6, b"password"),
        (["import", "no-such-folder"], b"", 3, b"no folder"),
    ],
)
def test_errors_have_a_cause_a_code_and_no_traceback(location, arguments, stdin, code, cause):
    failed = run(location, *arguments, stdin=stdin, code=code, env=QUICK)
    assert cause in failed.stderr and b"Traceback" not in failed.stderr and b"tulip" not in failed.stderr
    assert failed.stdout == b""


def test_stored_text_cannot_drive_the_terminal(keyword_store, location):
    keyword_store.owner().save("Dock \x1b[2J opens")
    assert b"\x1b" not in run(location, "search", "dock", env=QUICK).stdout


def test_every_command_has_help():
    for name in COMMANDS:
        shown = CliRunner().invoke(app, [name, "--help"])
        assert shown.exit_code == 0 and "Usage" in shown.output, name


def test_the_demo_shows_sharing_correction_privacy_and_a_refusal():
    shown = run(None, "demo").stdout.decode()
    assert shown.index("→ Orvane pays invoices in 45 days") < shown.index("→ Orvane pays invoices in 30 days")
    assert shown.count("→ My salary review") == shown.count("→ Nothing found") == 1
    assert "refused: " in shown and "tulip" not in shown
