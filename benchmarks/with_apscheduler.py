"""The same work for APScheduler 3 on its SQLAlchemy store."""

import asyncio
import pickle
import time
from datetime import datetime
from pathlib import Path

from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.cron import CronTrigger
from sqlalchemy import create_engine

from benchmarks import work
from benchmarks.work import Figures

# The default of one second would drop most of a large batch.
_DEFAULTS = {"misfire_grace_time": None}

# A stored job must be a module's function, so what it notes is the module's too.
_runs: list[tuple[int, float]] = []


async def job(number: int) -> None:
    _runs.append((number, time.time()))


def _job_store(store: Path, wal: int) -> SQLAlchemyJobStore:
    if wal:
        work.query(store, "PRAGMA journal_mode = WAL")  # the file keeps it
    return SQLAlchemyJobStore(engine=create_engine(f"sqlite:///{store}"))


def _started(jobs: SQLAlchemyJobStore, zone: str) -> AsyncIOScheduler:
    scheduler = AsyncIOScheduler(jobstores={"default": jobs}, job_defaults=_DEFAULTS, timezone=zone)
    scheduler.start()
    return scheduler


def _add(scheduler: AsyncIOScheduler, crons: list[str], zone: str, **options: datetime) -> None:
    for number, cron in enumerate(crons):
        scheduler.add_job(job, CronTrigger.from_crontab(cron, zone), [number], id=f"job-{number}", **options)


def _fill(jobs: SQLAlchemyJobStore, crons: list[str], zone: str, **options: datetime) -> None:
    """Untimed set-up: the rows that `add_job` would write, in one transaction."""
    in_memory = AsyncIOScheduler(job_defaults=_DEFAULTS, timezone=zone)
    in_memory.start(paused=True)
    _add(in_memory, crons, zone, **options)
    rows = [
        {
            "id": each.id,
            "next_run_time": each.next_run_time.timestamp(),
            "job_state": pickle.dumps(each.__getstate__(), jobs.pickle_protocol),
        }
        for each in in_memory.get_jobs()
    ]
    in_memory.remove_all_jobs()
    jobs.jobs_t.create(jobs.engine)
    with jobs.engine.begin() as db:
        db.execute(jobs.jobs_t.insert(), rows)


async def _ran(count: int, poll: float) -> None:
    async with asyncio.timeout(work.PATIENCE):
        while len(_runs) < count:
            await asyncio.sleep(poll)
    work.each_once("jobs run", [number for number, _ in _runs], count)


def _checked(store: Path, jobs: SQLAlchemyJobStore, size: int) -> Figures:
    ahead = work.query(store, f"SELECT count(*) FROM apscheduler_jobs WHERE next_run_time > {time.time()}")
    work.expect("jobs with a run ahead", ahead, size)
    with jobs.engine.connect() as db:
        return {"sqlite": work.durability(lambda sql: db.exec_driver_sql(sql).scalar())}


async def register(store: Path, size: int, *, wal: int = 0) -> Figures:
    crons, zone, jobs = work.daytime_crons(size), work.night_zone(), _job_store(store, wal)
    start = time.perf_counter()
    scheduler = _started(jobs, zone)
    scheduler.pause()  # or each job would queue a look at the store
    _add(scheduler, crons, zone)
    scheduler.resume()
    return {"seconds": time.perf_counter() - start} | _checked(store, jobs, size)


async def due(store: Path, size: int, *, wal: int = 0) -> Figures:
    slot, jobs = work.this_minute(), _job_store(store, wal)
    _fill(jobs, work.crons_due_at(slot, size), str(slot.tzinfo), next_run_time=slot)
    start = time.perf_counter()
    _started(jobs, str(slot.tzinfo))
    await _ran(size, poll=0.001)
    return {"seconds": time.perf_counter() - start} | _checked(store, jobs, size)


async def lateness(store: Path, size: int, *, wal: int = 0) -> Figures:
    zone, jobs = work.night_zone(), _job_store(store, wal)
    _fill(jobs, work.daytime_crons(size), zone)
    scheduler, times = _started(jobs, zone), work.probe_times(size)
    for number, when in enumerate(times):
        scheduler.add_job(job, "date", [number], run_date=when)
    await _ran(len(times), poll=0.5)
    late = [1000 * (at - times[number].timestamp()) for number, at in _runs]
    return {"p99": work.percentile(late, 0.99), "p50": work.percentile(late, 0.5)} | _checked(
        store, jobs, size
    )
