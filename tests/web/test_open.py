from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

from reactor import ConfigError, Reactor
from reactor.system.subprocesses import STARTED_BY_US

SERVED = 'listen = "127.0.0.1:0"\n{}\n[agents.home]\n'


def fetch(url, **headers):
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    with opener.open(Request(url, headers=headers)) as response:
        return response.read().decode()


def test_open_prints_a_link_that_logs_in_and_hands_it_to_the_browser(cli):
    cli.write("reactor.toml", SERVED.format(""))
    assert "reactor run" in cli("open", status=1).stderr
    browser = cli.write("browser", '#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o700)
    cli.env["BROWSER"] = str(browser)
    daemon = cli.daemon()
    link = cli("open").stdout
    assert (cli.root / "opened").read_text() == link
    assert "The last seven days" in fetch(link.strip())
    assert cli("open", "--url", "https://proxy.example").stdout.startswith("https://proxy.example/login?")
    assert (cli.root / "opened").read_text() == link
    assert (cli.root / ".reactor/dashboard-token").read_text().strip() not in link + daemon.output
    cli.env[STARTED_BY_US] = "1"
    assert "only a person" in cli("open", status=1).stderr


def test_the_token_may_come_from_the_environment(cli):
    cli.write("reactor.toml", SERVED.format('dashboard_token_env = "MY_TOKEN"'))
    cli.env["MY_TOKEN"] = "correct-horse-battery\n"
    cli.daemon()
    url = cli.json("open")["link"].partition("/login")[0]
    assert "reactor_events_total 0" in fetch(url + "/metrics", Authorization="Bearer correct-horse-battery")
    assert not (cli.root / ".reactor/dashboard-token").exists()


def test_a_short_token_is_refused_and_not_quoted():
    with pytest.raises(ConfigError, match="16 or more") as refusal:
        Reactor(dashboard_token="tiny")
    assert "tiny" not in str(refusal.value)
