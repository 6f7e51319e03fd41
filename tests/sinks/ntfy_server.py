"""The real ntfy server on loopback, and a phone that reads from it and presses buttons."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import aiohttp
import anyio
import pytest

TOKEN = "tk_hush" + "0" * 25
PASSWORD = "hush-word"
_PASSWORD_HASH = "$2a$10$mzRVgmjuKOj.ccYKGMhlK.aZ81HyFdSpTx2VeVtGpnZyUhErX28B6"


def program():
    beside = Path(__file__).parents[2] / ".venv/ntfy/bin"
    if found := shutil.which("ntfy", path=beside) or shutil.which("ntfy"):
        return found
    missing = pytest.fail if os.environ.get("REACTOR_NEEDS_NTFY") else pytest.skip
    return missing("the ntfy server is not installed; CONTRIBUTING.md says how")


async def until(look):
    """Return the first thing that `look` finds."""
    with anyio.fail_after(30):
        while not (found := await look()):
            await anyio.sleep(0.02)
    return found


class RealNtfy:
    """With `access`, it allows only what those rules do. The user ann has `TOKEN` and `PASSWORD`."""

    def __init__(self, folder, *, access=None, requests=10_000):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url, self._token = f"http://{self.address}", access and TOKEN
        settings = {
            "listen-http": self.address,
            "cache-file": str(folder / "ntfy-cache.db"),
            "visitor-request-limit-burst": requests,
            "visitor-request-limit-replenish": "1m",
        }
        if access:
            settings |= {
                "auth-file": str(folder / "ntfy-users.db"),
                "auth-default-access": "deny-all",
                "auth-users": [f"ann:{_PASSWORD_HASH}:user"],
                "auth-tokens": [f"ann:{TOKEN}"],
                "auth-access": access,
            }
        (config := folder / "ntfy.yml").write_text(json.dumps(settings))
        self._command = [program(), "serve", "--config", config]

    async def __aenter__(self):
        self._process = subprocess.Popen(self._command, env={}, stderr=subprocess.DEVNULL)
        try:
            await until(self._is_up)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        self._process.kill()
        self._process.wait()

    async def _is_up(self):
        assert self._process.poll() is None, "ntfy did not start"
        try:
            async with aiohttp.request("GET", f"{self.url}/v1/health") as response:
                return response.ok
        except aiohttp.ClientError:
            return False

    async def read(self, topic):
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        async with aiohttp.request("GET", f"{self.url}/{topic}/json?poll=1", headers=headers) as response:
            assert response.status == 200
            return [json.loads(line) for line in (await response.read()).splitlines()]

    async def press(self, notification, label, **changes):
        """Make a button's request as a phone does: with what the button holds, and nothing else."""
        action = buttons(notification)[label] | changes
        assert action["url"].startswith(f"{self.url}/")
        async with aiohttp.request("POST", action["url"], data=action["body"].encode()) as response:
            assert response.status == 200


def buttons(notification):
    return {action["label"]: action for action in notification.get("actions", [])}
