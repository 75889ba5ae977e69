"""A fresh home in which Claude Code, Gemini CLI and opencode use the stand-in for their model."""

import json
import os
import subprocess
from pathlib import Path

from support.tools import need

_FOLDER = os.environ.get("PEERTURN_AGENTS") or Path(__file__).parents[2] / "build" / "agents"
BIN = Path(_FOLDER).absolute() / "bin"
ACP_COMMANDS = {
    "claude": ["claude-agent-acp"],
    "gemini": ["gemini", "--acp"],
    "opencode": ["opencode", "acp"],
}
_KEY = "not-a-key-the-stand-in-takes-any"


def need_agent(name):
    need((BIN / name).exists(), f"Run tests/agents/install.sh {name}.")


class AgentHome:
    """Run an agent in `project`, with `environment` and no other."""

    def __init__(self, folder, model):
        up = subprocess.run(["ip", "-brief", "link", "show", "up"], capture_output=True, check=True)
        assert [line.split()[0] for line in up.stdout.splitlines()] == [b"lo"], (
            "Real agents run only where there is no network."
        )
        self.home, self.project = folder / "home", folder / "project"
        for each in (self.project, self.home / "tmp"):
            each.mkdir(parents=True, exist_ok=True)
        self.environment = {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "false",  # Or a slow MCP server's tools must be searched for.
            "GEMINI_API_KEY": _KEY,
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }
        for name, settings in _settings(self.project, model.url).items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(json.dumps(settings))


def _settings(project, url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": _KEY},
        "models": {"model": {}},
    }
    return {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [_KEY[-20:]]},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        },
        ".claude/settings.json": {"permissions": {"defaultMode": "default"}},
        ".gemini/settings.json": {
            "general": {"enableAutoUpdate": False},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                "folderTrust": {"enabled": False},
            },
        },
        ".config/opencode/opencode.json": {
            "autoupdate": False,
            "model": "stand-in/model",
            "permission": {"bash": "ask"},
            "provider": {"stand-in": provider},
        },
    }
