import json

import pytest

from reactor import Message, SinkError
from reactor.sinks import Console, File
from tests.support import at

pytestmark = pytest.mark.anyio


def message(text):
    return Message(id="m1", recipient="default", text=text, urgency=4, at=at("12:00"), agent="home")


async def test_the_console_shows_escape_codes_instead_of_obeying_them(capsys):
    await Console().send(message("Red \x1b[31m\nalert"))
    assert capsys.readouterr().out == "[Mon 12:00] home (urgency 4): Red \\x1b[31m\n    alert\n"


async def test_the_file_has_one_object_a_line_even_after_a_torn_write(tmp_path):
    path = tmp_path / "messages.jsonl"
    path.write_text('{"id": "m0", "te')
    await File(path).send(message("Żółw\n\u2028two"))
    _, line = path.read_text("utf-8").splitlines()
    wanted = {
        "id": "m1",
        "at": "2027-01-04T12:00:00+01:00",
        "agent": "home",
        "text": "Żółw\n\u2028two",
        "urgency": 4,
    }
    assert json.loads(line).items() >= wanted.items()


async def test_a_file_that_cannot_be_written_is_tried_again(tmp_path):
    with pytest.raises(SinkError, match="Is a directory") as caught:
        await File(tmp_path).send(message("Hello"))
    assert not caught.value.permanent
