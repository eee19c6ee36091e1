"""`wellkept connect`, in a home folder of the test's own."""

import json
import os
import subprocess
import sys
import tomllib
from urllib.parse import urlsplit

import anyio
import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

import wellkept
from wellkept.cli.main import app
from wellkept.integrations.clients import jsonc

APPLICATIONS = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}.get(sys.platform, ".config")
CLIENTS = {
    "claude-code": (".claude.json", "mcpServers"),
    "claude-desktop": (f"{APPLICATIONS}/Claude/claude_desktop_config.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (f"{APPLICATIONS}/Code/User/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
}
JSON_FILES = [
    "",
    "{}",
    "// Nothing yet",
    '{"servers":{"other":{"command":"café"}},"n":1.50}',
    '{\n\t"servers": {\n\t}\n}\n',
    '{"servers": { // none yet\n}}',
    '\ufeff{\r\n    // Mine\r\n    "servers": {\r\n'
    '        "other": {"url": "http://a/*b*/"} // "wellkept": {}\r\n    }\r\n}\r\n',
    '{\n  "inputs": [1, 2,],\n  "servers": {\n    "other": {}, /* , */\n  },\n}',
]
TOML_FILES = [
    "",
    'model = "o3" # mine',
    "\ufeff# Café\r\n[mcp_servers.other]\r\ncommand = 'npx'\r\n\r\n[profiles.fast]\r\nmodel = \"o3\"\r\n",
    '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    'mcp_servers = { other = { command = "npx" } }\n',
    'mcp_servers.other.command = "npx"\nmodel = "o3"\n',
]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, location):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    for name, folder in {"HOME": home, "USERPROFILE": home, "XDG_STATE_HOME": tmp_path / "state"}.items():
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "state")
    monkeypatch.setenv("WELLKEPT_STORE", location)
    monkeypatch.setenv("PGPASSWORD", urlsplit(location).password or "")  # A client's configuration never holds it.
    monkeypatch.setenv("WELLKEPT_ENCODER", "none")
    monkeypatch.chdir(home)
    return home


def connect(*arguments):
    done = CliRunner().invoke(app, ["connect", *arguments], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def load(file):
    text = file.read_bytes().decode("utf-8-sig")
    return tomllib.loads(text) if file.suffix == ".toml" else jsonc.load(text)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_gets_its_entry_once_and_undo_leaves_nothing(home, client):
    file, key = home / CLIENTS[client][0], CLIENTS[client][1]
    assert f"Would be created: {file}" in connect(client, "--dry-run") and files(home) == {}
    assert f"Created: {file}" in connect(client)
    strict = tomllib.loads if client == "codex" else json.loads
    entry = strict(file.read_text())[key]["wellkept"]
    assert (entry["command"], entry["args"][-2:]) == (sys.executable, ["mcp", f"--agent={client}"])
    assert "already" in connect(client) and "already" in connect(client, "--dry-run")
    connect(client, "--undo")
    assert files(home) == {} and "not connected" in connect(client, "--undo")


@pytest.mark.parametrize(
    ("client", "text"), [*(("vscode", t) for t in JSON_FILES), *(("codex", t) for t in TOML_FILES)]
)
def test_only_our_entry_is_added_and_undo_gives_back_every_byte(home, client, text):
    file, key = write(home / CLIENTS[client][0], text), CLIENTS[client][1]
    before = load(file)
    others = before | {key: before.get(key, {})}
    connect(client)
    connect(client, "--read-only")
    after, written = load(file), file.read_bytes().decode()
    assert after[key].pop("wellkept")["args"][-1] == "--read-only" and after == others
    remaining = iter(written)
    assert all(character in remaining for character in text)
    assert "\r\n" not in text or written.count("\n") == written.count("\r\n")
    connect(client, "--undo")
    assert file.read_bytes().decode() == text

    connect(client)
    comment = "\n# Later" if client == "codex" else "\n// Later"
    write(file, file.read_bytes().decode() + comment)
    connect(client, "--undo")
    assert {key: {}} | load(file) == others and file.read_bytes().decode().endswith(comment)


def test_what_the_user_added_to_our_entry_stays(home):
    file = write(
        home / ".cursor/mcp.json", '{"mcpServers": {"wellkept": {"command": "old", "env": {"A": "1"}}, "z": {}}}'
    )
    connect("cursor")
    assert load(file)["mcpServers"]["wellkept"].items() >= {"command": sys.executable, "env": {"A": "1"}}.items()
    connect("cursor", "--undo")
    assert json.loads(file.read_text()) == {"mcpServers": {"z": {}}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"hooks": {\n"a" 1}}', "line 2"),
        ("[]", "not an object"),
        ('{"hooks": {"SessionStart": {}}}', "not a list"),
        ("{\0}\0", "UTF-8"),
    ],
)
def test_one_file_that_cannot_be_edited_stops_every_change(home, text, cause):
    write(home / ".claude/settings.json", text)
    before = files(home)
    with pytest.raises(wellkept.Invalid, match=cause):
        connect("claude-code", "--hook", "--skill")
    assert files(home) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes, and links need a privilege.")
def test_a_link_and_a_file_mode_are_kept(home):
    target = write(home / "dotfiles/claude.json", "{}")
    target.chmod(0o640)
    (home / ".claude.json").symlink_to(target)
    connect("claude-code")
    assert "wellkept" in load(target)["mcpServers"] and target.stat().st_mode & 0o777 == 0o640


def test_claude_code_gets_the_skill_and_a_hook_that_prints_the_context(home, keyword_store):
    keyword_store.owner().notes.write("clients/orvane.md", "Orvane's terms")
    theirs = {"hooks": [{"type": "command", "command": "date"}]}
    settings = write(home / ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [theirs]}}))
    connect("claude-code", "--hook", "--skill")
    skill = home / ".claude/skills/using-wellkept/SKILL.md"
    assert "name: using-wellkept" in skill.read_text()
    first, ours = json.loads(settings.read_text())["hooks"]["SessionStart"]
    printed = subprocess.run(["bash", "-c", ours["hooks"][0]["command"]], capture_output=True, check=True).stdout
    assert first == theirs and b"clients/orvane.md" in printed

    write(skill, "My own version")
    write(settings, settings.read_text() + "\n")
    connect("claude-code", "--undo")
    assert load(settings) == {"hooks": {"SessionStart": [theirs]}} and skill.read_text() == "My own version"


def test_a_project_entry_starts_a_server_whose_facts_stay_in_that_repository(home, monkeypatch, keyword_store):
    repository = home / "orvane"
    write(repository / ".git/HEAD", "")
    write(repository / "src/typer.py", "raise SystemExit('The repository shadowed a library.')")
    monkeypatch.chdir(repository / "src")
    for client, file in {
        "cursor": ".cursor/mcp.json",
        "vscode": ".vscode/mcp.json",
        "codex": ".codex/config.toml",
    }.items():
        connect(client, "--project", "orvane")
        assert "--project=orvane" in load(repository / file)[CLIENTS[client][1]]["wellkept"]["args"]
    connect("claude-code", "--project", "orvane")
    entry = load(home / ".claude.json")["projects"][repository.as_posix()]["mcpServers"]["wellkept"]

    async def session():
        settings = os.environ | {"WELLKEPT_STORE": ""}
        async with Client(StdioServerParameters(command=entry["command"], args=entry["args"], env=settings)) as client:
            await client.call_tool("memory_save", {"text": "Deploys need a ticket"})
            await client.call_tool("memory_save", {"text": "Prefers tabs", "personal": True})

    anyio.run(session)
    assert [fact.text for fact in keyword_store.owner(session="project:other", scope="session").list()] == [
        "Prefers tabs"
    ]
    assert len(keyword_store.owner(session="project:orvane", scope="session").list()) == 2


def test_chatgpt_is_walked_through_the_address_and_the_sign_in(home):
    steps = connect("chatgpt", "--url", "https://memory.example.com/mcp/")
    assert "serve --url https://memory.example.com\n" in steps and "https://memory.example.com/mcp and OAuth" in steps
    assert files(home) == {}


@pytest.mark.parametrize(
    "arguments",
    [
        ["chatgpt", "--url", "http://memory.example.com"],
        ["cursor", "--hook"],
        ["cursor", "--project", ""],
        ["cursor", "--project", "${env:HOME}"],
        ["claude-desktop", "--project", "orvane"],
    ],
)
def test_what_a_client_cannot_do_is_refused(home, monkeypatch, arguments):
    (home / "work").mkdir()
    monkeypatch.chdir(home / "work")
    with pytest.raises(wellkept.Invalid):
        connect(*arguments)
    assert files(home) == {}


def test_the_home_folder_is_not_a_project():
    with pytest.raises(wellkept.Invalid, match="home folder"):
        connect("cursor", "--project", "orvane")
