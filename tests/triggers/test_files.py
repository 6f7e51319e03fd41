import asyncio
import errno
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, closing

import anyio
import pytest

from reactor import Agent
from reactor.errors import BacklogFull, ConfigError, StoreError
from reactor.kernel.clock import SystemClock
from reactor.runtime.supervisor import TriggerRunner
from reactor.triggers.files import contents, notifications, pacing
from reactor.triggers.files.scan import scan
from reactor.triggers.files.selection import select
from reactor.triggers.files.settling import differences
from reactor.triggers.files.trigger import Files
from tests.support import MINUTE, SECOND, Brain

pytestmark = pytest.mark.anyio


class Folder:
    def __init__(self, root, reactor, clock):
        self.root, self.brain, self._reactor, self._clock, self._read = root, Brain(), reactor, clock, 0
        root.mkdir()

    def write(self, *names, text="x"):
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def touch(self, *names):
        for name in names:
            os.utime(self.root / name, (0, (self.root / name).stat().st_mtime - 60))

    def watched(self, path=None, clock=None, **options):
        agent = Agent("home", self.brain, triggers=[Files(path or self.root, **options)])
        return self._reactor(agent, clock=clock or self._clock)

    @property
    def events(self):
        return [event for wake in self.brain.wakes for event in wake.events]

    def unread(self):
        events, self._read = self.events[self._read :], len(self.events)
        return sorted(f"{e.data['change']} {os.path.relpath(e.data['path'], self.root)}" for e in events)

    async def news(self):
        await self._clock.advance(MINUTE)
        return self.unread()


@pytest.fixture
def folder(tmp_path, reactor, clock):
    return Folder(tmp_path / "scans", reactor, clock)


@pytest.fixture
def problems(monkeypatch):
    said, report = [], TriggerRunner.report

    async def noting(self, problem):
        said.append(problem)
        await report(self, problem)

    monkeypatch.setattr(TriggerRunner, "report", noting)
    return said


async def test_a_new_file_wakes_the_agent_after_settling_and_debouncing(folder, clock):
    async with folder.watched():
        folder.write("a.pdf", text="four")
        await clock.advance(3.9 * SECOND)
        assert not folder.events
        await clock.advance(0.1 * SECOND)
        [event] = folder.events
    path = str(folder.root / "a.pdf")
    assert (event.text, event.untrusted, event.topic) == (f"File added: {path}", True, None)
    assert event.data == {"path": path, "change": "added", "size": 4}


async def test_the_first_start_is_silent_and_the_next_tells_what_changed_meanwhile(folder):
    folder.write("same", "edited", "gone")
    async with folder.watched():
        assert await folder.news() == []
    folder.write("edited", "new", text="longer")
    (folder.root / "gone").unlink()
    for expected in (["added new", "deleted gone", "modified edited"], []):
        async with folder.watched():
            assert await folder.news() == expected


async def test_an_empty_folder_is_a_baseline_and_a_stop_while_settling_loses_nothing(folder, clock):
    async with folder.watched():
        folder.write("a")
        await clock.advance(SECOND)
    async with folder.watched():
        assert await folder.news() == ["added a"]


async def test_a_slow_copy_is_announced_once_and_whole(folder, clock):
    async with folder.watched():
        for size in range(1, 9):
            folder.write("film", text="x" * size)
            await clock.advance(1.5 * SECOND)
        assert await folder.news() == ["added film"]
    assert folder.events[0].data["size"] == 8


async def test_a_save_is_one_modification_however_the_editor_does_it(folder, clock):
    folder.write("atomic", "rewritten")
    async with folder.watched():
        folder.write("sedAb12", text="new")
        (folder.root / "rewritten").rename(folder.root / "rewritten~")
        await clock.advance(SECOND)
        (folder.root / "sedAb12").replace(folder.root / "atomic")
        folder.write("rewritten", text="new")
        assert await folder.news() == ["modified atomic", "modified rewritten"]


async def test_a_file_is_modified_only_if_its_content_differs(folder):
    folder.write("touched", "replaced", "edited")
    async with folder.watched():
        folder.write("new")
        assert await folder.news() == ["added new"]
        folder.write("copy")
        (folder.root / "copy").replace(folder.root / "replaced")
        folder.write("edited", text="y")
        folder.touch("touched", "replaced", "edited", "new")
        assert await folder.news() == ["modified edited"]
    folder.write("replaced", text="z")
    folder.touch("touched", "replaced", "edited", "new")
    async with folder.watched():
        assert await folder.news() == ["modified replaced"]
        folder.write("edited")
        assert await folder.news() == ["modified edited"]


async def test_state_without_digests_or_the_newer_patterns_gains_them_in_silence(folder, monkeypatch):
    folder.write("same", "edited", ".stversions/old")
    with monkeypatch.context() as earlier:
        earlier.setattr(contents, "affordable", lambda files: [])
        earlier.setattr("reactor.triggers.files.selection.DROPPINGS", [])
        await folder.watched().tick()
    folder.write("edited", text="y")
    folder.touch("edited")
    async with folder.watched():
        assert await folder.news() == ["modified edited"]
        folder.touch("same", "edited")
        assert await folder.news() == []


@pytest.mark.parametrize("once", [False, True])
async def test_a_big_folder_is_read_in_portions_to_its_end(folder, monkeypatch, once):
    async def news():
        if once:
            await folder.watched(settle=0).tick()
            return folder.unread()
        async with folder.watched():
            return await folder.news()

    monkeypatch.setattr(contents, "PORTION_FILES", 2)
    folder.write(*"abcdefg")
    assert await news() == []
    folder.write("g", text="y")
    folder.touch(*"abcdefg")
    assert await news() == ["modified g"]


@pytest.mark.parametrize(("limit", "size"), [("LARGEST_FILE", 4), ("LARGEST_TOTAL", 5)])
async def test_a_file_beyond_the_limits_is_judged_by_its_time(folder, monkeypatch, limit, size):
    monkeypatch.setattr(contents, limit, size)
    folder.write("small")
    folder.write("big", text="large")
    async with folder.watched():
        folder.touch("small", "big")
        assert await folder.news() == ["modified big"]


def test_a_file_that_is_no_longer_as_it_was_seen_gets_no_digest(folder):
    folder.write("grown", "pipe", "gone", "same")
    seen = scan(folder.root, select("*", (), True), []).files
    folder.write("grown", text="more")
    for name in ("pipe", "gone"):
        (folder.root / name).unlink()
    os.mkfifo(folder.root / "pipe")
    assert list(contents.read(folder.root, seen).digests) == ["same"]


async def test_a_database_that_this_process_has_open_keeps_its_locks(folder):
    path = folder.root / "host.db"
    write = f"import sqlite3; sqlite3.connect({str(path)!r}, timeout=0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE t (a); BEGIN IMMEDIATE")
        async with folder.watched():
            other = subprocess.run([sys.executable, "-c", write], capture_output=True, text=True)
    assert "database is locked" in other.stderr


async def test_what_sync_tools_keep_for_themselves_is_ignored(folder):
    names = """.stfolder/marker .stversions/a~1.pdf ~syncthing~a.pdf.tmp .stignore .dropbox .dropbox.cache/a
        .sync_5f1.db .nextcloudsync.log .a.pdf.~1f2e3d .sync/Archive/a.pdf a.pdf.!sync @eaDir/a/t.jpg #recycle/a
        .SynologyWorkingDirectory/a .tmp.driveupload/1 .tmp.drivedownload/2 .a.pdf.icloud $RECYCLE.BIN/a
        .Trash-1000/files/a"""
    private = names.split()
    theirs = ["a.sync-conflict-1.pdf", "dropbox/a", "recycle/a", "sync/a"]
    async with folder.watched():
        folder.write(*private, *(f"deep/{name}" for name in private), *theirs)
        assert await folder.news() == [f"added {name}" for name in theirs]


@pytest.mark.parametrize("placeholder", ["in/.a.pdf.icloud", "in/a.pdf.nextcloud"])
async def test_a_file_that_gives_way_to_a_placeholder_is_not_deleted(folder, placeholder):
    folder.write("in/a.pdf")
    async with folder.watched():
        (folder.root / "in/a.pdf").rename(folder.root / placeholder)
        assert await folder.news() == []
        (folder.root / placeholder).unlink()
        assert await folder.news() == ["deleted in/a.pdf"]


async def test_every_file_of_a_tree_copied_or_moved_in_is_announced(folder, tmp_path):
    folder.write(*(f"../tree/{n}/deep/f" for n in range(100)))
    async with folder.watched():
        subprocess.run(["cp", "-r", tmp_path / "tree", folder.root / "a"], check=True)
        (tmp_path / "tree").rename(folder.root / "b")
        assert await folder.news() == sorted(f"added {top}/{n}/deep/f" for top in "ab" for n in range(100))


async def test_a_flood_is_announced_exactly_once_though_the_store_refuses_some_batches(folder, monkeypatch):
    faults, emit = [None, BacklogFull("full"), None, StoreError("the disk is full")], TriggerRunner.emit

    async def failing(self, *events, **options):
        if events and faults and (fault := faults.pop(0)):
            raise fault
        return await emit(self, *events, **options)

    monkeypatch.setattr(TriggerRunner, "emit", failing)
    async with folder.watched():
        folder.write(*map(str, range(1600)))
        assert await folder.news() == sorted(f"added {n}" for n in range(1600))
    assert not faults


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"patterns": "*.pdf"}, "B.PDF a.pdf old/d.pdf"),
        ({"patterns": ["**/*.pdf"], "ignore": "old"}, "B.PDF a.pdf"),
        ({"patterns": ["./old/*.pdf", "*.swf"]}, "c.swf old/d.pdf"),
        ({"recursive": False}, "B.PDF a.pdf c.swf"),
        ({"patterns": "*.tmp"}, "e.tmp"),
        ({"ignore": ["*.pdf", "!e.tmp", "!.reactor/"]}, "c.swf e.tmp"),
        ({"changes": ["deleted"]}, ""),
    ],
)
async def test_settings_choose_the_files(folder, options, expected):
    async with folder.watched(**options):
        folder.write("a.pdf", "B.PDF", "c.swf", "old/d.pdf", "e.tmp", ".reactor/f.pdf")
        assert await folder.news() == [f"added {name}" for name in expected.split()]


async def test_droppings_are_ignored_and_a_download_is_announced_when_it_is_complete(folder):
    folder.write("b.txt", text="")
    async with folder.watched():
        folder.write("a.crdownload", "~$a.docx", ".a.swp", "#a#", ".#a", "a~", ".a.pdf.Xy12Ab", ".git/HEAD")
        folder.write("b.pdf.part", "c.iso", "c.iso.aria2")
        folder.write("b.pdf", "empty", text="")
        assert await folder.news() == ["added empty"]
        (folder.root / "b.pdf.part").replace(folder.root / "b.pdf")
        (folder.root / "c.iso.aria2").unlink()
        assert await folder.news() == ["added b.pdf", "added c.iso"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse names that are not UTF-8")
async def test_odd_names_arrive_intact_and_are_remembered(folder):
    names = [
        os.fsdecode(b"caf\xe9"),
        "a\nb/c\nd",
        " ",
        "-rf",
        "[x]*",
        "領収書",
        "a\\b",
        "x" * 255,
        ".env",
        "4913",
    ]
    async with folder.watched():
        folder.write(*names)
        assert await folder.news() == sorted(f"added {name}" for name in names)
    async with folder.watched():
        assert await folder.news() == []


async def test_links_to_files_count_but_loops_and_pipes_do_not(folder, problems):
    async with folder.watched():
        folder.write("a")
        for name, target in {"link": "a", "here": ".", "up": "..", "self": "self", "broken": "no"}.items():
            (folder.root / name).symlink_to(target)
        os.mkfifo(folder.root / "pipe")
        assert await folder.news() == ["added a", "added link"]
    assert not any(problems)


async def test_a_root_missing_at_first_announces_what_appears_in_it(folder, problems):
    folder.root.rmdir()
    async with folder.watched():
        assert "does not exist" in problems[-1]
    folder.write("a")
    async with folder.watched():
        assert (await folder.news(), problems[-1]) == (["added a"], None)


async def test_a_root_that_vanishes_is_a_problem_until_it_is_back(folder, problems):
    folder.write("a", "b")
    async with folder.watched():
        away = folder.root.rename(folder.root.with_name("away"))
        assert await folder.news() == []
        assert "does not exist" in problems[-1]
        (away / "b").unlink()
        away.rename(folder.root)
        assert (await folder.news(), problems[-1]) == (["deleted b"], None)


@pytest.mark.parametrize("locked", ["", "inner"])
async def test_what_cannot_be_read_is_not_deleted(folder, problems, monkeypatch, locked):
    def refusing(path, scandir=os.scandir):  # chmod would not stop root
        if path == str(folder.root / locked):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    folder.write("inner/deep/a")
    async with folder.watched():
        monkeypatch.setattr(os, "scandir", refusing)
        assert await folder.news() == []
        assert f"{folder.root / locked} cannot be read: permission denied" in problems[-1]


@pytest.mark.parametrize(("mounts", "expected"), [([""], {}), ([], {"a": None})])
def test_an_empty_mount_point_is_not_an_emptied_folder(tmp_path, mounts, expected):
    found = scan(tmp_path, select("*", (), True), mounts)
    assert (differences({"a": (1, 1)}, found), found.mounts) == (expected, set(mounts))


async def test_new_settings_announce_only_what_really_changed(folder):
    folder.write("a.pdf", "b.txt", "c.jpg", "inner/d.pdf", "../other/e.pdf")
    async with folder.watched(patterns=["*.pdf", "*.jpg"], recursive=False):
        pass
    folder.write("new.pdf")
    async with folder.watched(patterns=["*.pdf", "*.txt"]):
        assert await folder.news() == ["added new.pdf"]
    async with folder.watched(folder.root.with_name("other")):
        assert await folder.news() == []


async def test_a_single_file_can_be_watched(folder):
    folder.write("notes")
    async with folder.watched(folder.root / "notes"):
        folder.write("notes", "other", text="more")
        assert await folder.news() == ["modified notes"]
        (folder.root / "notes").unlink()
        assert await folder.news() == ["deleted notes"]


async def test_a_tick_takes_old_files_and_leaves_fresh_ones_for_the_next(folder, clock):
    await folder.watched().tick()
    for name, age in {"old": 10, "fresh": 1}.items():
        folder.write(name)
        os.utime(folder.root / name, (clock.now().timestamp() - age,) * 2)
    await folder.watched().tick()
    assert folder.unread() == ["added old"]
    clock.jump(MINUTE)
    await folder.watched().tick()
    assert folder.unread() == ["added fresh"]


async def test_one_instance_serves_many_agents_and_holds_no_worker_thread(folder, reactor):
    files = Files(folder.root)
    async with reactor(*(Agent(f"a{n}", folder.brain, triggers=[files]) for n in range(45))):
        folder.write("a")
        assert await folder.news() == ["added a"] * 45
        assert anyio.to_thread.current_default_thread_limiter().borrowed_tokens == 0
    await until(lambda: all(thread.name != "reactor-files" for thread in threading.enumerate()))


async def until(condition):
    with anyio.fail_after(30):
        while not condition():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def in_real_time(folder, monkeypatch, **options):
    monkeypatch.setattr(notifications, "_STEP_MS", 10)
    monkeypatch.setattr("reactor.triggers.files.trigger.shortest_rest", lambda entries: 0.01)

    async def arrives(name):
        await asyncio.sleep(0.1)  # so that the looks of the start do not find it
        folder.write(name)
        await until(lambda: str(folder.root / name) in [event.data["path"] for event in folder.events])

    async with folder.watched(clock=SystemClock(), settle=0.02, debounce=0, **options):
        yield arrives


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse names that are not UTF-8")
async def test_notifications_outlive_new_folders_odd_names_and_a_recreated_root(folder, monkeypatch):
    async with in_real_time(folder, monkeypatch) as arrives:
        for name in ("a", "inner/b", "inner/c", os.fsdecode(b"\xff"), "d"):
            await arrives(name)
        shutil.rmtree(folder.root)
        folder.root.mkdir()
        await arrives("e")
        await arrives("f")


@pytest.mark.parametrize("options", [{"poll": 0.05}, {}])
async def test_files_are_found_without_notifications(folder, monkeypatch, options):
    def refuse(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", refuse)
    monkeypatch.setattr(
        "reactor.triggers.files.trigger.longest_rest",
        lambda entries, listening: pacing.longest_rest(entries, listening=listening or bool(options)),
    )
    async with in_real_time(folder, monkeypatch, **options) as arrives:
        await arrives("a")
    assert folder.unread() == ["added a"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"path": ""}, "path must be"),
        ({"path": "scans/*.pdf"}, "wildcards in patterns"),
        ({"patterns": []}, "patterns must name"),
        ({"patterns": "~/scans/*.pdf"}, "relative to the watched folder"),
        ({"ignore": [3]}, "ignore must be"),
        ({"ignore": "a\\"}, "as in .gitignore"),
        ({"changes": "created"}, "'added', 'modified', 'deleted'"),
        ({"poll": True}, "poll must be a duration"),
        ({"settle": "soon"}, "settle must be a duration"),
    ],
)
def test_a_bad_setting_says_the_fix(options, complaint):
    with pytest.raises(ConfigError, match=complaint):
        Files(**{"path": "scans"} | options)


def test_watchfiles_is_not_loaded_until_a_folder_is_watched():
    code = f"import sys, {Files.__module__} as m; m.Files('x'); sys.exit('watchfiles' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
