"""What a text looks like in Telegram."""

import random
import re

import pytest

from reactor.sinks.telegram.markdown import render
from tests.sinks.receivers import ANN, buttons, message, styled
from tests.sinks.telegram_rig import server, telegram  # noqa: F401

pytestmark = pytest.mark.anyio

FORMATTED = [
    ("🐢 **Rent** is *due*, _today_.", "🐢 Rent is due, today.", "bold:Rent|italic:due|italic:today"),
    ("**Note:** ~~9:00~~ 10:00", "Note: 9:00 10:00", "bold:Note:|strikethrough:9:00"),
    ("***All*** (*two words*)", "All (two words)", "bold:All|italic:All|italic:two words"),
    ("**Run `a*b*` now**", "Run a*b* now", "bold:Run |code:a*b*|bold: now"),
    ("**See __init__.py**", "See __init__.py", "bold:See __init__.py"),
    ("这是**重要**的", "这是重要的", "bold:重要"),
    ("## Today\n* milk\n  * **oat**\n- eggs", "Today\n• milk\n  • oat\n- eggs", "bold:Today|bold:oat"),
    ("> He said\n> **no**\nSo", "He said\nno\nSo", "blockquote:He said\nno|bold:no"),
    ("Do:\n```sh\n# a *b*\n\n  ls\n```\nOK", "Do:\n# a *b*\n\n  ls\nOK", "pre:# a *b*\n\n  ls"),
    ("[The **bill**](https://a.example/x_(1))", "The bill (https://a.example/x_(1))", "bold:bill"),
    ("[https://bank.example](https://evil.example)", "https://bank.example (https://evil.example)", ""),
    ("![](https://a.example/p?a=1&copy=2)", "https://a.example/p?a=1&copy=2", ""),
    ("[me](tg://user?id=1) `[a](http://b)`", "me (tg://user?id=1) [a](http://b)", "code:[a](http://b)"),
    ("https://a.example/\u202emoc.knab", "https://a.example/\\u202emoc.knab", ""),
]
UNTOUCHED = [
    *("2*3*4", "2**3**4", "2 * 3 * 4", "(a+b)*(c+d)*(e)", "__init__.py", "def __init__(self)", "a_b_c"),
    *("<b>x</b> <think>", "&amp; &#35; &copy", r"C:\Users\_me_\*.txt \\nas\share", r"\*not\* a\_b"),
    *("#1 is done", "# of errors: 5", "> 5 GB are free", ">>> 1", "3. c\n7. d\n7) e", "a\nb  \n\n\n    c"),
    *("rm *.tmp,*.log", "/var/*/log/*/x", "src/**/test/**/x", "**/*.py and src/**", "f(*args, **kwargs)"),
    *("* * * * *", "* 5 * * *", "*/5 * * * *", "***-**-1234", "j***@a.example, k***@b.example", "_tmp_.py"),
    *("https://a.example/_a_/**b**/~~c~~", "a[0](1)", "[1]: https://a.example", "<https://a.example>"),
    *("Title\n---", "---", "```", "```\n```", "```Warning\nunclosed", "**open", "`", "~5 to ~7", "#", ">"),
    "| a | b |\n|---|---|\n| 1 | 2 |",
]


@pytest.mark.parametrize(("source", "text", "styles"), FORMATTED)
async def test_markdown_shows_as_formatting_and_a_link_shows_its_address(
    server, telegram, source, text, styles
):
    await telegram().send(message(source))
    [sent] = server.bodies
    assert (sent["text"], "|".join(map(":".join, styled(sent)))) == (text, styles)


@pytest.mark.parametrize("text", UNTOUCHED)
def test_what_only_looks_like_markdown_stays_as_it_is(text):
    formatted = render(message(text))
    assert (formatted.text, formatted.entities) == (text, ())


@pytest.mark.parametrize("kind", ["approval", "reminder", "notice"])
async def test_requests_reminders_and_notices_go_verbatim(server, telegram, kind):
    await telegram().send(message(text := "run(`ls` **a** [b](http://c))", kind=kind))
    assert (server.texts, styled(server.bodies[0])) == ([text], [])


async def test_an_alarm_keeps_its_senders_words_and_formats_what_is_added(server, telegram):
    await telegram().send(message("# FIRING **db** `x`\n* a\n\nTry **this**.", urgency=5))
    assert server.texts == ["# FIRING **db** `x`\n* a\n\nTry this."]
    assert styled(server.bodies[0]) == [("bold", "this")]


async def test_formatting_goes_on_across_parts(server, telegram):
    code = "\n".join(f"🐢 line {number}" for number in range(500))
    await telegram().send(message(f"**Log**\n```py\n{code}\n```\n*end*"))
    first, second = map(styled, server.bodies)
    assert (first[0], second[1], first[1][1] + second[0][1]) == (("bold", "Log"), ("italic", "end"), code)
    assert server.bodies[1]["entities"][0]["language"] == "py"


async def test_of_too_many_entities_what_is_struck_out_is_kept(server, telegram):
    await telegram().send(message("**a** " * 150 + "~~wrong~~"))
    assert server.texts == ["a " * 150 + "wrong"]
    assert styled(server.posts[0]) == [("bold", "a")] * 98 + [("strikethrough", "wrong")]


async def test_formatting_that_is_refused_goes_plain_with_its_buttons(server, telegram):
    server.faults = [server.refuse(400, "Bad Request: ENTITIES_TOO_LONG")]
    await telegram().send(message("**Rent** is due"))
    [sent] = server.bodies
    assert (sent["text"], styled(sent), "Done" in buttons(sent)) == ("Rent is due", [], True)


@pytest.mark.parametrize("text", ["", " \n", "\u200b", "**\u2800**"])
async def test_a_blank_text_is_still_delivered(server, telegram, text):
    await telegram().send(message(text))
    assert server.texts == ["(empty message)"]


async def test_every_part_has_a_ref_even_if_it_went_in_an_earlier_attempt(server, telegram):
    sink, long = telegram(), message("a" * 4096 + "b")
    server.faults = [None, 502]
    with pytest.raises(Exception, match="502"):
        await sink.send(long)
    assert (await sink.send(long)).refs == [f"telegram:7001:{ANN}:501", f"telegram:7001:{ANN}:502"]


async def test_no_jumble_of_marks_is_refused_or_loses_a_word(server, telegram):
    marks = [
        "*",
        "**",
        "_",
        "__",
        "`",
        "~~",
        "[",
        "](http://x)",
        "\n",
        "\n> ",
        "\n## ",
        "\n```\n",
        "\\",
        "\r",
    ]
    pieces, chance, sink = [*marks, " ", " ", " ", "A", "Bc", "7", "🐢", "字"], random.Random(1), telegram()
    for number in range(300):
        text = "A " + "".join(chance.choices(pieces, k=40))
        await sink.send(message(text))
        assert re.findall("[ABc7🐢字]", server.texts[number]) == re.findall("[ABc7🐢字]", text)
    assert len(server.asked) == 300
