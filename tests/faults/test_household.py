"""Weeks of bad luck on default settings. `make soak` runs many more seeds."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.faults.household import Household
from tests.faults.household_promises import broken_promises
from tests.faults.world import SOAK
from tests.support import DAY, HOUR, undated

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(300)]


@pytest.mark.parametrize("seed", range(2, 42 if SOAK else 4))
async def test_a_household_is_kept_its_promises(tmp_path, seed, report):
    record = await Household(tmp_path, seed).live(days=21 if SOAK else 7)
    assert broken_promises(record) == []
    report(
        Counter(each.kind for each in record.sent), changes=len(record.states), received=len(record.received)
    )


async def test_the_checker_finds_what_is_taken_from_a_record(tmp_path):
    record = await Household(tmp_path, 1).live(days=7)
    assert broken_promises(record) == []

    def found(**changes):
        return {line.partition(":")[0] for line in broken_promises(replace(record, **changes))}

    assert "alarm late" in found(received=[(time + HOUR, *rest) for time, *rest in record.received])
    assert "told to someone else" in found(received=[(time, "mail", m) for time, _, m in record.received])
    assert "context not read whole" in found(read=[(time, found[:50]) for time, found in record.read])
    assert found(received=[], read=[]) >= {
        "alarm lost",
        "end of an alarm not told",
        "heartbeat stopped",
        "one-off neither run nor told that day",
        "weekly task neither run nor told",
        "event neither read nor shown",
        "reminder not in time",
        "deadline missed",
        "last state not told",
        "a flap waited over an hour",
    }
    undated_ones = [(time, sink, replace(m, text=undated(m.text))) for time, sink, m in record.received]
    assert "late and not marked" in found(received=undated_ones)
    assert "used after its expiry" in found(read=[(time + DAY, tags) for time, tags in record.read])
    assert found(received=record.received * 9) >= {"too many alarms", "too many notices"}
    nagging = [
        (time, "lodger", replace(m, text="Printer", topic="printer")) for time, _, m in record.received
    ]
    assert "topic told too often" in found(received=nagging)
    assert found(helper=record.helper * 9) >= {"budget exceeded", "a job went on scheduling itself"}
    assert "the person's task lost its turn" in found(helper=[])
