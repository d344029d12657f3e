"""Finds processes that have outlived their work, in this network namespace."""

import time
from collections.abc import Iterable, Sequence

from rig.checks import Failure
from rig.processes import Process, command_line, family, in_this_network, name_of

# A git command of a killed process may still run to its end.
GRACE_SECONDS = 30
# What a worker keeps for its next commands.
KEPT = {"keeper-nursery": 1, "command-keeper": 32}


def _fail(pids: Iterable[int]) -> Failure:
    named = (f"{name_of(pid)} ({command_line(pid)})" for pid in pids)
    return Failure(f"left running: {'; '.join(named)}")


class OrphanWatch:
    def __init__(self) -> None:
        self._first_seen: dict[int, float] = {}

    def look(self, processes: Iterable[Process]) -> None:
        """Fails on one that has long been no descendant of these."""
        now = time.monotonic()
        strays = set(in_this_network()) - set(family(processes))
        seen = self._first_seen = {p: self._first_seen.get(p, now) for p in strays}
        if old := [pid for pid in strays if now - seen[pid] > GRACE_SECONDS]:
            raise _fail(old)


def _at_rest(processes: Sequence[Process]) -> set[int]:
    pids = {process.pid for process in processes}
    for process in processes:
        for name, most in KEPT.items():
            pids.update([p for p in family([process]) if name_of(p) == name][:most])
    return pids


def require_no_process_but(processes: Sequence[Process]) -> None:
    """Not even a command of theirs, or git, which they keep for some seconds."""
    deadline = time.monotonic() + GRACE_SECONDS
    while others := set(in_this_network()) - _at_rest(processes):
        if time.monotonic() > deadline:
            raise _fail(others)
        time.sleep(0.2)
