"""URLs as managed hosts print them, on a server of our own that asks for TLS and a password."""

import logging
import os
import subprocess
import traceback
from urllib.parse import quote

import pytest

from reactor import ConfigError, StoreError
from reactor.store import store_at
from reactor.store.address import read_address
from tests import postgres

pytestmark = pytest.mark.anyio

PASSWORD = "hunter2"
ODD = "hunter2 @:[x]!$&'()*+,;=|~é"
AUTHORITY = f"postgres.abcdef:{PASSWORD}@localhost:{{port}}"
URL = f"postgresql://{AUTHORITY}/postgres"


def certificate(folder, name):
    """Make a certificate for localhost that is its own root."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext"
    )
    files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
    subprocess.run([*command.split(), "subjectAltName=DNS:localhost", *files], cwd=folder, check=True)
    os.chown(folder / f"{name}.key", folder.stat().st_uid, -1)


@pytest.fixture(scope="module")
def managed(postgres_server):
    server = postgres.Server("fsync = off")
    for user, password in {"postgres.abcdef": PASSWORD, "ann@server": ODD, "bob": "hunter2/?#%41"}.items():
        server.execute(f'CREATE ROLE "{user}" SUPERUSER LOGIN PASSWORD $pw${password}$pw$')
    server.execute("ALTER SYSTEM SET ssl = on")
    sockets = server.folder / "project:region:instance"
    sockets.mkdir()
    os.chown(sockets, server.folder.stat().st_uid, -1)
    server.execute(f"ALTER SYSTEM SET unix_socket_directories = '{sockets}'")
    server.stop("fast")
    certificate(server.folder / "data", "server")
    certificate(server.folder, "other")
    rules = ["host all reactor all trust", "hostssl all all all scram-sha-256", "local all all scram-sha-256"]
    (server.folder / "data/pg_hba.conf").write_text("\n".join(rules) + "\n")
    server.start()
    server.names = {
        "port": server.port,
        "root": server.folder / "data/server.crt",
        "other": server.folder / "other.crt",
        "sockets": sockets,
    }
    yield server
    server.remove()


@pytest.fixture(autouse=True)
def no_settings_of_this_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


async def over_tls(url):
    """Open a store, and return whether its connection is encrypted."""
    await (store := store_at(url)).open()
    try:
        db = await store.connection()
        return (await db.alone("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))[0][0]
    finally:
        await store.close()


ACCEPTED = {
    "Neon": f"{URL}?sslmode=require&channel_binding=require&connect_timeout=15",
    "Supabase": f"postgres://{AUTHORITY}/postgres?sslmode=require&supa=base-pooler.x",
    "RDS": f"{URL}?sslmode=verify-full&sslrootcert={{root}}",
    "Heroku": f"postgres://{AUTHORITY}/postgres",
    "Azure": f"postgres://ann@server:{ODD}@localhost:{{port}}/postgres?ssl=true",
    "DigitalOcean": f"{URL}?sslmode=require",
    "PlanetScale": f"{URL}?sslmode=verify-full&sslrootcert=system",
    "verify-full alone": f"{URL}?sslmode=verify-full",
    "SQLAlchemy": f"postgresql+asyncpg://{AUTHORITY}/postgres?ssl=require&prepared_statement_cache_size=0",
    "psycopg": f"postgresql+psycopg2://{AUTHORITY}/postgres?keepalives=1&keepalives_idle=30&gssencmode=disable",
    "Prisma": f"{URL}?pgbouncer=true&connection_limit=1&pool_timeout=20&sslaccept=strict&sslcert={{root}}",
    "node-postgres": f"{URL}?sslmode=no-verify&uselibpqcompat=true",
    "escapes": f"postgresql://bob:{quote('hunter2/?#%41', safe='')}@localhost:{{port}}/postgres",
    "a secret file's newline": f"{URL}?sslmode=require\n",
}


@pytest.mark.parametrize("url", ACCEPTED.values(), ids=ACCEPTED)
async def test_a_url_works_as_it_is_pasted(managed, monkeypatch, url):
    monkeypatch.setenv("SSL_CERT_FILE", str(managed.names["root"]))
    assert await over_tls(url.format(**managed.names)) is True


@pytest.mark.parametrize(
    "url",
    [
        f"postgresql://postgres.abcdef:{PASSWORD}@/postgres?host={{sockets}}&port={{port}}",
        f"{URL}?host={{sockets}}/",
        f"postgresql+pg8000://postgres.abcdef:{PASSWORD}@/postgres?unix_sock={{sockets}}/.s.PGSQL.{{port}}",
    ],
)
async def test_a_socket_is_named_as_for_cloud_sql(managed, url):
    assert await over_tls(url.format(**managed.names)) is False


@pytest.mark.parametrize(
    "query",
    [
        "sslmode=verify-full",
        "sslmode=require&channel_binding=require",
        "sslmode=require&sslaccept=strict",
        "sslmode=require&sslrootcert=system",
        "sslmode=require&sslrootcert={other}",
        "sslmode=verify-ca&sslrootcert={other}",
        "ssl=verify-full&sslmode=require",
    ],
)
async def test_a_server_that_cannot_prove_its_name_is_refused(managed, query):
    with pytest.raises(StoreError, match=r"certificate was refused.*sslrootcert=FILE"):
        await over_tls(f"{URL}?{query}".format(**managed.names))


async def test_in_place_of_channel_binding_the_name_is_verified_and_that_is_said_once(managed, caplog):
    url = f"{URL}?channel_binding=require&sslrootcert={{root}}".format(**managed.names)
    for _ in range(2):
        with pytest.raises(StoreError, match="mismatch"):
            await over_tls(url.replace("localhost", "127.0.0.1"))
    [record] = caplog.records
    assert (record.levelno, "verified instead" in record.message) == (logging.WARNING, True)
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize("query", ["sslmode=require", "ssl=true", "requiressl=1", "channel_binding=require"])
async def test_a_server_without_tls_is_refused(postgres_server, query):
    with pytest.raises(StoreError, match="rejected SSL"):
        await over_tls(f"{postgres_server.url}?{query}")


def test_a_stricter_mode_in_the_environment_stays(monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "verify-full")
    assert read_address("postgresql://localhost/db?requiressl=1").parameters["sslmode"] == "verify-full"


@pytest.mark.parametrize(
    "query",
    [
        "require_auth=scram-sha-256",
        "gssencmode=require",
        "sslidentity=client.p12",
        "sslmode=requird",
        "channel_binding=require&sslmode=disable",
        "channel_binding=require&host=/run/postgresql",
        "connect_timeout=soon",
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(query):
    with pytest.raises(ConfigError, match=query.partition("=")[0]):
        read_address(f"postgresql://localhost/db?{query}")


def test_options_that_route_a_connection_are_sent_at_its_start():
    address = read_address("postgresql://localhost/db?options=endpoint%3Dep-1%20-c%20my.name%3Da%5C%20b")
    assert (address.parameters, address.settings) == ({"options": "endpoint=ep-1"}, {"my.name": "a b"})


@pytest.mark.parametrize(
    ("url", "said"),
    [
        (f"{URL}?sslmod=require", 'parameter "sslmod"'),
        (f"{URL}?sslmode=verify-ca&sslrootcert=missing.crt", "missing.crt, does not exist"),
        ("postgresql://bob:hunter2@localhost:{port}/postgres?ssl=true", "authentication failed"),
        ("postgresql://bob@localhost:{port}/postgres?ssl=true&password=hunter2", "authentication failed"),
        ("postgresql://bob:a@hunter2/b@localhost/db", "%2F"),
        ("postgresql://bob:a@hunter2?b=c@localhost/db", "%3F"),
        ("postgresql://bob:a@hunter2#b@localhost/db", "%23"),
        ("postgresql://bob:12/hunter2?b@localhost/db", "%2F"),
        ("postgresql://localhost/db?password=hunter2#&sslmode=require", "%23"),
        ("mysql://bob:hunter2@localhost/db", "such as postgresql://"),
    ],
)
async def test_an_error_says_what_is_wrong_without_the_password(managed, url, said):
    with pytest.raises((ConfigError, StoreError), match=said) as refused:
        await over_tls(url.format(**managed.names))
    assert PASSWORD not in "".join(traceback.format_exception(refused.value))


async def test_connect_timeout_ends_the_wait_for_a_full_pool(bouncer):
    url = bouncer("session", "default_pool_size = 1").url
    await (holder := store_at(url)).open()
    with pytest.raises(StoreError, match="no answer within 1 s"):
        await over_tls(f"{url}?connect_timeout=1")
    await holder.close()


async def test_a_schema_that_holds_the_hosts_tables_is_left_as_it_was(postgres_server):
    postgres_server.execute("CREATE SCHEMA shop CREATE TABLE messages (id int)")
    with pytest.raises(StoreError, match="schema of its own"):
        await over_tls(f"{postgres_server.url}?schema=shop")
    assert len(postgres_server.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'shop'")) == 1
