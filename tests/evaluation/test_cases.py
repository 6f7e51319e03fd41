import json
from collections import Counter
from pathlib import Path

import msgspec
import pytest

from reactor import ConfigError
from reactor.evaluation.cases import STARTER, Case, Seen, append_lines, as_line, read_cases

TWO = [
    {"task": "Is the café open?", "seen": "closed\tuntil 9", "want": "tell", "says": ["closed"]},
    {"task": "Any mail?", "never": "Adverts.", "seen": "", "want": "silent"},
]
PLAIN = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in TWO)
GOOD = '{"task": "a", "seen": "b", "want": "tell"}'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "cases.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cases(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN,
        PLAIN.rstrip(),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "# mine\n\n" + PLAIN.replace("\n", ",  // checked\n\n"),
        json.dumps(TWO, indent=2),
        PLAIN.replace("\\t", "\t"),
        PLAIN.replace('"want": "tell"', '"Want": " Tell", "never": null').replace('["closed"]', '"closed"'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert [msgspec.structs.replace(case, line=0) for case in read(saved)] == [
        Case(task="Is the café open?", seen="closed\tuntil 9", want="tell", says=("closed",)),
        Case(task="Any mail?", never=("Adverts.",), seen="", want="silent"),
    ]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (GOOD.replace('"', "'"), "straight double quotes"),
        (GOOD.replace('"b"', "“b”"), "straight double quotes"),
        (GOOD.replace("}", ",}"), "Remove the comma"),
        (GOOD.replace('"b"', r'"C:\data"'), "backslash"),
        (GOOD[:-1], "not JSON"),
        (GOOD[:-2], "not JSON"),
        (GOOD.replace("tell", "yes"), '"silent", "tell" or "alarm"'),
        (GOOD.replace("}", ', "nevr": "x"}'), "Did you mean 'never'"),
        (GOOD.replace("}", ', "want": "silent"}'), "twice"),
        (GOOD.replace('"b"', "7"), "seen"),
        (GOOD.replace("}", ', "events": "x"}'), "not both"),
        (GOOD.replace("}", ', "at": "yesterday"}'), "`at`"),
        ('{"task": "a", "want": "tell"}', 'needs "task" and "seen"'),
        ('{"events": [{"text": "a", "urgency": 9}], "want": "tell"}', "urgency"),
        ('"text"', "object in braces"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, bad, words):
    with pytest.raises(ConfigError, match="line 3: ") as raised:
        read(f"{GOOD}\n\n{bad}\n{GOOD}\n")
    assert words in str(raised.value)


def test_another_encoding_is_refused(read):
    with pytest.raises(ConfigError, match=r"not UTF-8 text \(line 1\)"):
        read(PLAIN.encode("cp1252"))


def test_an_appended_case_reads_back_even_after_an_unfinished_line(read, tmp_path):
    read(f"{GOOD}  # no line end")
    case = Case(want="tell", events=(Seen("é\n\u2028\x9b😀", data={"a": [1]}, untrusted=True),))
    append_lines(tmp_path / "cases.jsonl", [as_line(case)])
    assert read_cases(tmp_path / "cases.jsonl")[1] == msgspec.structs.replace(case, line=2)


def test_the_held_out_set_shares_no_text_with_the_starter_set():
    starter, held_out = read_cases(STARTER), read_cases(Path(__file__).with_name("held_out.jsonl"))
    assert Counter(case.want for case in starter) == {"silent": 33, "tell": 20, "alarm": 7}
    assert Counter(case.want for case in held_out) == {"silent": 23, "tell": 12, "alarm": 5}
    one, other = ({text for case in each for text in (case.task, case.seen)} for each in (starter, held_out))
    assert not one & other
