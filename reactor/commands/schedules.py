"""Operating the calendar. `agent=` is needed only where a name is ambiguous."""

from collections.abc import Callable
from typing import Any, Unpack

from reactor.commands.lifecycle import Lifecycle
from reactor.errors import ConfigError, NotFound
from reactor.kernel.turn import Turn
from reactor.model.records import ActionClass
from reactor.schedules import manage, pause, reconcile
from reactor.schedules.manage import Schedule
from reactor.store.query_names import Q
from reactor.store.rows import ScheduleRow
from reactor.tools import permissions
from reactor.tools.base import Binding
from reactor.triggers.calendar.entries import After, At, Cron, Entry, EntryOptions, Every
from reactor.triggers.calendar.tools import CalendarTools


class Schedules(Lifecycle):
    async def list_schedules(self, *, agent: str | None = None) -> list[Schedule]:
        agents = self._names(agent)
        rows = await self._call(lambda turn: turn.tx.fetch(ScheduleRow, Q.SCHEDULES_OF, agents=agents))
        return [manage.record(row) for row in rows]

    async def get_schedule(self, name: str, *, agent: str | None = None) -> Schedule | None:
        self._names(agent)  # an unknown agent is an error, not None
        try:
            return await self._find_schedule(name, agent)
        except NotFound:
            return None

    async def pause_schedule(self, name: str, *, agent: str | None = None) -> Schedule:
        """Its slots go by: none counts as missed, and none fires on resume."""
        return await self._change(name, agent, lambda turn, row: pause.pause(turn, row, "person"))

    async def resume_schedule(self, name: str, *, agent: str | None = None) -> Schedule:
        return await self._change(name, agent, pause.resume)

    async def remove_schedule(self, name: str, *, agent: str | None = None) -> Schedule:
        """A declared entry returns at the next start."""
        return await self._change(name, agent, reconcile.remove)

    async def run_schedule(self, name: str, *, agent: str | None = None) -> str:
        """Wake it now, once, whatever its days, condition or pause. Returns the wake's id."""
        agents = self._names(agent)

        async def run(turn: Turn) -> str:
            return await manage.run_now(turn, await manage.find(turn, name, agents))

        return await self._call(run)

    async def add_schedule(
        self, entry: Entry, *, agent: str | None = None, replace: bool = False
    ) -> Schedule:
        """Store an ad-hoc entry, which no calendar prunes."""
        if agent is None and isinstance(entry, After) and (before := await self.get_schedule(entry.after)):
            agent = before.agent
        if agent is None and len(self._registry.agents) != 1:
            raise ConfigError(f"say which agent the schedule is for: {', '.join(self._names(None)[:10])}")
        hosted = self._registry.agent(agent or next(iter(self._registry.agents)))
        if not isinstance(entry, Entry):
            raise ConfigError(f"a schedule is a Cron, Every, At or After, not {entry!r}")
        spec = entry.storable_spec(hosted.zone, self._resources.clock.now().date())
        async with self._session() as runtime:
            addition = manage.Addition(hosted.name, entry.name, spec, replace)
            return manage.record(await runtime.writer.submit(manage.add, addition))

    async def schedule_cron(
        self, name: str, text: str, expr: str, *, agent: str | None = None, **options: Unpack[EntryOptions]
    ) -> Schedule:
        return await self.add_schedule(Cron(name, text, expr, **options), agent=agent)

    async def _use_calendar_tool(self, agent: str, tool: str, arguments: dict[str, Any]) -> str:
        """For an agent that lives in another process."""
        hosted, toolset = self._registry.agent(agent), self._calendar_tools(agent)
        async with self._session() as runtime:
            binding = Binding(
                agent, hosted.zone, runtime.writer, ActionClass.WRITE_LOCAL, self._resources.guarded
            )
            for offered in toolset.tools(binding):
                if offered.name == tool:
                    return str(await permissions.offer(offered, binding)(**arguments))
        return f"Error: this agent has no tool {tool!r}."

    def _calendar_tools(self, agent: str) -> CalendarTools:
        """The agent's own set the limits, if it has any."""
        tools = self._registry.agent(agent).config.tools
        return next((each for each in tools if isinstance(each, CalendarTools)), CalendarTools())

    async def _add_described(
        self,
        kind: str,
        name: str,
        text: str,
        timing: str,
        options: dict[str, Any],
        agent: str | None,
        replace: bool,
    ) -> Schedule:
        """For the command line, from which no object can travel."""
        if kind == "after":
            return await self.add_schedule(
                After(name, text, after=timing, **options), agent=agent, replace=replace
            )
        make: Callable[..., Entry] = Cron if kind == "cron" else Every if kind == "every" else At
        entry = make(name, text, timing, **options)
        return await self.add_schedule(entry, agent=agent, replace=replace)

    async def _find_schedule(self, name: str, agent: str | None) -> Schedule:
        return await self._change(name, agent, lambda turn, row: None)

    async def _change(
        self, name: str, agent: str | None, change: Callable[[Turn, ScheduleRow], None]
    ) -> Schedule:
        agents = self._names(agent)

        async def apply(turn: Turn) -> Schedule:
            row = await manage.find(turn, name, agents)
            change(turn, row)
            return manage.record(row)

        return await self._call(apply)
