import pytest

DECLARED = """
[[agents.home.triggers]]
type = "cron"
name = "bins"
text = "Put the bins out"
expr = "0 18 * * MON"
"""


@pytest.mark.parametrize("with_daemon", [False, True])
def test_a_schedule_is_added_paused_run_and_removed(cli, with_daemon):
    cli.configure(DECLARED)
    if with_daemon:
        cli.daemon()
    added = cli("schedule", "add", "tax", "File the return", "--cron", "30 9 1 * *", "--tz", "Asia/Tokyo")
    assert "At 09:30" in added.stdout
    assert cli.json("schedule", "pause", "tax")["paused"]
    assert "paused by person" in cli("schedule", "list").stdout
    cli("schedule", "run", "tax")
    if not with_daemon:
        cli("run", "--once")
    assert [message["text"] for message in cli.messages(1)] == ["File the return"]
    assert "1 fired, 0 missed" in cli("schedule", "show", "tax").stdout
    assert cli.json("schedule", "resume", "tax")["next_fire_at"].endswith("-01T09:30:00+09:00")
    assert "returns at the next start" in cli("schedule", "remove", "bins").stderr
    assert [record["name"] for record in cli.json("schedule", "list")] == ["tax"]


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["add", "a", "Look"], "exactly one of"),
        (["add", "a", "Look", "--at", "2020-01-01 09:00"], "has passed"),
        (["add", "a", "Look", "--after", "bin"], "Did you mean 'bins'"),
        (["show", "bin"], "Did you mean 'bins'"),
    ],
)
def test_a_mistake_is_explained(cli, args, says):
    cli.configure(DECLARED)
    assert says in cli("schedule", *args, status=1).stderr
