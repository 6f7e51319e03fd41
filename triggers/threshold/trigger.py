"""The Threshold trigger: its settings, and when it samples."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

from reactor import values
from reactor.agents.trigger import Context, Trigger, TriggerOptions
from reactor.errors import ConfigError, describe, log_failure
from reactor.system import subprocesses, user_code
from reactor.text import clip, quotable, suggest
from reactor.triggers.threshold import probes
from reactor.triggers.threshold.events import Wording
from reactor.triggers.threshold.http_probe import HttpProbe
from reactor.triggers.threshold.probes import UNITS, BuiltIn, Probe, Sample
from reactor.triggers.threshold.rule import Rule, Side
from reactor.triggers.threshold.watch import Watch
from reactor.values import Duration, Location, Secret


class Threshold(Trigger):
    """Samples one of `probe`, `command` and `url`; gives an event on crossing and one on recovery."""

    sole = True

    def __init__(
        self,
        name: str,
        probe: BuiltIn | Callable[[], Any] | None = None,
        *,
        above: float | None = None,
        below: float | None = None,
        clear: float | None = None,
        lasts: Duration = 0,
        every: Duration = "1m",
        unit: str | None = None,
        probe_timeout: Duration = "10s",
        path: Location | None = None,
        sensor: str | None = None,
        command: Sequence[str] | None = None,
        env: Sequence[str] = (),
        cwd: Location | None = None,
        url: str | None = None,
        field: str | Sequence[str] | None = None,
        token: Secret | None = None,
        **options: Unpack[TriggerOptions],
    ) -> None:
        super().__init__(name, **options)
        if sum(source is not None for source in (probe, command, url)) != 1:
            raise ConfigError(
                'a threshold samples exactly one of probe, command and url, such as probe="disk"'
            )
        _only_with('probe="disk"', probe == "disk", path=path)
        _only_with('probe="temperature"', probe == "temperature", sensor=sensor)
        _only_with("command", command is not None, env=env or None)
        _only_with("url", url is not None, field=field, token=token)
        self._probe: Probe
        if url is not None:
            self._probe = HttpProbe(url, field, token)
        elif command is not None:
            argv = subprocesses.check_argv(command, "command")
            self._probe = probes.CommandProbe(argv, subprocesses.check_env(env, "env"), _place(cwd, "cwd"))
        else:
            self._probe = probes.FunctionProbe(_function(probe, path, sensor))
        usual_unit = UNITS[probe] if isinstance(probe, str) else ""
        self._unit = usual_unit if unit in (None, "") else values.label(unit or "", "unit", 20).strip()
        self._urgency = options.get("urgency")
        self._every = values.seconds(every, "every", positive=True)
        self._patience = values.seconds(probe_timeout, "probe_timeout", positive=True)
        side, level, clear = _levels(above, below, clear)
        gap = 3 * self._every + self._patience
        self._rule = Rule(side, level, clear, lasts=values.seconds(lasts, "lasts"), longest_gap=gap)
        if usual_unit == "%" and above is not None and above >= 100:
            raise ConfigError(f"above must be less than 100, since {probe} is measured in percent used")

    async def prepare(self, context: Context) -> None:
        # A daemon samples in `run`, so that a slow probe does not delay its start.
        if context.once and not context.resting:
            await self._look(context, self._probe.sampler(self._unit), self._watch(context))

    async def run(self, context: Context) -> None:
        sample, watch = self._probe.sampler(self._unit), self._watch(context)
        while True:
            with context.activity.job():
                await self._look(context, sample, watch)
            await context.clock.sleep(self._every)

    def _watch(self, context: Context) -> Watch:
        wording = Wording(
            name=self.name,
            unit=self._unit,
            rule=self._rule,
            urgency=self._urgency,
            topic=self.topic,
            owner=f"{context.agent}/{context.name}",
        )
        return Watch(context, wording)

    async def _look(self, context: Context, sample: Sample, watch: Watch) -> None:
        try:
            value, cause = await user_code.within(self._patience, context.clock, sample()), ""
        except Exception as error:
            if not watch.failing:
                log_failure(error, f"the probe of {self.name}")
            value, cause = None, clip(quotable(describe(error), ()), 400)
        await watch.take(value, cause)


def _only_with(source: str, present: bool, **settings: object) -> None:
    for name, value in settings.items():
        if value is not None and not present:
            raise ConfigError(f"{name} goes only with {source}; leave it out")


def _place(path: Location | None, what: str) -> Location | None:
    if not isinstance(path, str | os.PathLike | None):
        raise ConfigError(f"{what} must be a path, not {path!r}")
    return path


def _function(probe: object, path: Location | None, sensor: str | None) -> Callable[[], Any]:
    if callable(probe):
        return probe
    if not isinstance(probe, str) or probe not in UNITS:
        advice = suggest(probe, UNITS) if isinstance(probe, str) else ""
        raise ConfigError(f"probe must be a function, or one of {', '.join(map(repr, UNITS))}.{advice}")
    sensor = None if sensor is None else values.label(sensor, "sensor")
    return partial(probes.measure, probe, _place(path, "path"), sensor)


def _levels(above: float | None, below: float | None, clear: float | None) -> tuple[Side, float, float]:
    if (above is None) == (below is None):
        raise ConfigError("a threshold takes either above or below; for a range, use two thresholds")
    side: Side = "below" if above is None else "above"
    level = _finite(below if above is None else above, side)
    clear = level if clear is None else _finite(clear, "clear")
    if (side == "above" and clear > level) or (side == "below" and clear < level):
        bound = "at most" if side == "above" else "at least"
        raise ConfigError(f"clear must be {bound} {level:g}, on the good side of the level, not {clear:g}")
    return side, level, clear


def _finite(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise ConfigError(f"{what} must be a finite number, not {value!r}")
    return float(value)
