"""What takes the place of an agent's engines in a simulation."""

from collections.abc import Callable
from functools import partial
from typing import Any

from reactor.agents.registry import HostedAgent
from reactor.errors import EngineError
from reactor.model.protocols import Clock, Engine, Judge
from reactor.model.records import Wake
from reactor.simulation.scenario import Scenario
from reactor.system import user_code
from reactor.text import plain


class StandIns:
    """They give the scenario's replies. For any other wake they are silent, or if `live` call the real engine."""

    def __init__(
        self, scenario: Scenario, clock: Clock, *, live: bool, progress: Callable[[str], object]
    ) -> None:
        self._scenario, self._clock, self._live, self._progress = scenario, clock, live, progress
        self._calls = 0

    def stand_in(self, agent: HostedAgent) -> None:
        config = agent.config
        agent.own_engines = {name: self._for(real, self._first) for name, real in agent.own_engines.items()}
        if config.engine is not None:
            config.engine = self._for(config.engine, self._first)
        if config.fallback is not None:
            config.fallback = self._for(config.fallback, self._answer)
        if not self._live:  # a silent gate would keep the scenario's outages and failures from the engine
            config.gate = config.judge = None
        elif config.gate is not None:
            config.gate = partial(self._gate, config.gate)

    def _for(self, real: Engine, think: Callable[[Engine, Wake], Any]) -> Engine:
        engine = partial(think, real)
        if self._live and isinstance(real, Judge):
            vars(engine)["judge"] = real.judge
        return engine

    async def _gate(self, real: Engine, wake: Wake) -> Any:
        now = self._clock.now().timestamp()
        if any(scripted.fits(wake.agent, wake.name, now) for scripted in self._scenario.replies):
            return "The scenario has a reply for this wake."
        return await self._call(real, wake)

    async def _first(self, real: Engine, wake: Wake) -> Any:
        if self._scenario.is_down("engine", self._clock.now().timestamp(), wake.agent):
            raise EngineError("the engine is down", transient=True)
        return await self._answer(real, wake)

    async def _answer(self, real: Engine, wake: Wake) -> Any:
        now = self._clock.now().timestamp()
        for scripted in self._scenario.replies:
            if scripted.fits(wake.agent, wake.name, now):
                scripted.used = True
                if scripted.reply is None:
                    raise EngineError(scripted.failure or "the engine failed")
                return scripted.reply
        return await self._call(real, wake) if self._live else None

    async def _call(self, real: Engine, wake: Wake) -> Any:
        self._calls += 1
        period = self._scenario.period
        done = (self._clock.now().timestamp() - period.start) / (period.end - period.start)
        whom = plain(f"{wake.agent} for {wake.name}", 200)
        self._progress(f"{done:4.0%}  {wake.now:%a %H:%M}  call {self._calls}: {whom}")
        return await user_code.call(real, wake)
