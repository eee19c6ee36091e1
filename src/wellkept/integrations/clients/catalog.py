"""Where each client keeps its MCP servers, and in what form."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wellkept.entries.curation.skills import SYSTEM_FOLDER
from wellkept.integrations.clients.edits import HOOK_OPTION, Copy, Edit, Hook, Server
from wellkept.types.errors import Invalid

NAME = "wellkept"
_SKILL = SYSTEM_FOLDER / "using-wellkept"


def server(client: str, command: Sequence[str], repository: Path | None) -> Edit:
    """With a repository, the entry applies only there, where it takes the place of the user's general one."""
    plain: dict[str, Any] = {"command": command[0], "args": list(command[1:])}
    typed = {"type": "stdio", **plain}
    match client:
        case "claude-code":
            # Its local scope, which keeps this machine's paths out of the repository.
            scope = () if repository is None else ("projects", repository.as_posix())
            return Server(
                _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json", (*scope, "mcpServers", NAME), typed
            )
        case "claude-desktop" if repository is None:
            return Server(_applications() / "Claude" / "claude_desktop_config.json", ("mcpServers", NAME), plain)
        case "cursor":
            return Server((repository or Path.home()) / ".cursor" / "mcp.json", ("mcpServers", NAME), typed)
        case "vscode":
            folder = repository / ".vscode" if repository else _applications() / "Code" / "User"
            return Server(folder / "mcp.json", ("servers", NAME), typed)
        case "codex":
            folder = repository / ".codex" if repository else _folder("CODEX_HOME", Path.home() / ".codex")
            return Server(folder / "config.toml", ("mcp_servers", NAME), plain)
    raise Invalid(f"{client} has no settings for one repository. Leave out --project.")


def hook(command: Sequence[str], repository: Path | None) -> Edit:
    file = repository / ".claude" / "settings.local.json" if repository else _claude_folder() / "settings.json"
    return Hook(file, shlex.join([Path(command[0]).as_posix(), *command[1:], HOOK_OPTION]))


def skill(repository: Path | None) -> list[Edit]:
    folder = (repository / ".claude" if repository else _claude_folder()) / "skills" / _SKILL.name
    files = sorted(_SKILL.rglob("*.md"), reverse=True)
    return [Copy(folder / file.relative_to(_SKILL), file.read_text(encoding="utf-8")) for file in files]


def repository_of(folder: Path) -> Path:
    """The root of the Git repository that holds a folder, or else the folder."""
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    # People keep their dotfiles in Git, and there a project's settings are the general ones.
    root = folder if root == Path.home().resolve() else root
    if root == Path.home().resolve():
        raise Invalid("--project binds the repository that you are in, and this is your home folder. Go there first.")
    return root


def _claude_folder() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _applications() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return _folder("APPDATA", Path.home() / "AppData" / "Roaming")
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
