"""The one writer: turns, the journal, jobs, the clock, key-value state and leadership."""

from reactor.kernel.asking import asker
from reactor.kernel.clock import SystemClock
from reactor.kernel.jobs import Jobs, Pool
from reactor.kernel.journal import Journal, Subscription, read_line
from reactor.kernel.journal_kinds import JournalKind
from reactor.kernel.leadership import Leadership
from reactor.kernel.tallies import FIGURES
from reactor.kernel.turn import Turn
from reactor.kernel.writer import CLOCK_SLACK, StageWork, Writer
