"""The servers that sources are tested against, each on loopback: Dovecot, Radicale, and a plain web site."""

import base64
import grp
import imaplib
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from aiohttp import web

PASSWORD = "correct-horse"
DOVECOT = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def await_port(port, process):
    for _ in range(1200):
        assert process.poll() is None, "the server has ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.025)
    raise TimeoutError("the server did not start")


class Dovecot:
    """Any user logs in with PASSWORD, also as an OAuth token."""

    def __init__(self, *settings):
        self.folder = folder = Path(tempfile.mkdtemp(prefix="reactor-imap-"))
        self.port, self.tls_port, self.certificate = free_port(), free_port(), folder / "cert.pem"
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        group = grp.getgrgid(user.pw_gid).gr_name
        os.chown(folder, user.pw_uid, user.pw_gid)
        folder.chmod(0o755)
        key = [
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-keyout",
            folder / "key.pem",
        ]
        names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        subprocess.run(
            ["openssl", "req", "-x509", *key, *names, "-out", self.certificate],
            check=True,
            capture_output=True,
        )
        lines = [
            f"base_dir = {folder}/run",
            f"state_dir = {folder}/state",
            f"log_path = {folder}/log",
            f"default_login_user = {user.pw_name}",
            f"default_internal_user = {user.pw_name}",
            f"default_internal_group = {group}",
            "first_valid_uid = 1",
            "protocols = imap",
            "listen = 127.0.0.1",
            f"ssl_cert = <{self.certificate}",
            f"ssl_key = <{folder}/key.pem",
            f"mail_location = maildir:{folder}/%u",
            "mail_fsync = never",
            "auth_mechanisms = plain xoauth2",
            "auth_failure_delay = 0",
            f"passdb {{\ndriver = static\nargs = password={PASSWORD} nodelay=y\n}}",
            f"userdb {{\ndriver = static\nargs = uid={user.pw_name} gid={group} home={folder}/%u\n}}",
            "service anvil {\nchroot =\nunix_listener anvil-auth-penalty {\nmode = 0\n}\n}",
            "service imap-login {\nchroot =",
            f"inet_listener imap {{\nport = {self.port}\n}}",
            f"inet_listener imaps {{\nport = {self.tls_port}\n}}\n}}",
            *settings,
        ]
        (folder / "dovecot.conf").write_text("\n".join(lines) + "\n")
        self._process = subprocess.Popen([DOVECOT, "-F", "-c", folder / "dovecot.conf"])
        await_port(self.port, self._process)

    def remove(self):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


class Mailbox:
    """A new user's folder, as other mail programs reach it."""

    def __init__(self, server, folder="INBOX"):
        self.server, self.folder, self.user = server, folder, f"u{uuid.uuid4().hex[:12]}"
        self.url = self.at(server.port)

    def at(self, port):
        return f"imap://{self.user}@127.0.0.1:{port}/{self.folder}"

    @contextmanager
    def client(self):
        with imaplib.IMAP4("127.0.0.1", self.server.port) as client:
            client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.login(self.user, PASSWORD)
            yield client

    def deliver(self, *messages, flags=None):
        with self.client() as client:
            for message in messages:
                assert client.append(self.folder, flags, None, message)[0] == "OK"

    def make_afresh(self):
        """Make the folder anew, empty and with another UIDVALIDITY."""
        with self.client() as client:
            client.delete(self.folder)
            assert client.create(self.folder)[0] == "OK"

    def flags(self):
        with self.client() as client:
            client.select(self.folder, readonly=True)
            return [imaplib.ParseFlags(line) for line in client.fetch("1:*", "FLAGS")[1]]


class Radicale:
    """It has one user, "owner", with PASSWORD."""

    def __init__(self, folder):
        self.port = free_port()
        (folder / "users").write_text(f"owner:{PASSWORD}\n")
        auth = ["--auth-type", "htpasswd", "--auth-htpasswd-filename", folder / "users", "--auth-delay", "0"]
        self._process = subprocess.Popen(
            [
                *(sys.executable, "-m", "radicale", "--config", "", "--logging-level", "critical"),
                *("--server-hosts", f"127.0.0.1:{self.port}", "--storage-filesystem-folder", folder / "data"),
                *(*auth, "--auth-htpasswd-encryption", "plain"),
            ]
        )
        await_port(self.port, self._process)

    def ask(self, method, path, body=""):
        login = base64.b64encode(f"owner:{PASSWORD}".encode()).decode()
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body.encode(), {"Authorization": f"Basic {login}"})
        assert connection.getresponse().status < 300
        connection.close()

    def stop(self):
        self._process.terminate()
        self._process.wait()


class Site:
    """Serves `body` at every path, or whatever `answer` makes of the request."""

    def __init__(self):
        self.body, self.status, self.headers, self.answer, self.requests = "", 200, {}, None, []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"http://{self.host}/path-secret/doc?key=query-secret"
        return self

    async def __aexit__(self, *error):
        await self._runner.cleanup()

    async def _handle(self, request):
        self.requests.append(request)
        if self.answer:
            return await self.answer(request)
        if "ETag" in self.headers and request.headers.get("If-None-Match") == self.headers["ETag"]:
            return web.Response(status=304)
        body = self.body.encode() if isinstance(self.body, str) else self.body
        return web.Response(
            body=body, status=self.status, headers={"Content-Type": "text/html"} | self.headers
        )
