"""What a cluster holds between two runs, and whether that grows."""

import statistics
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rig.cluster import Cluster
from rig.processes import descriptors, private_memory, threads
from rig.report import Report

FEWEST_SAMPLES = 8


@dataclass(frozen=True)
class Gauge:
    column: str
    name: str
    allowed_growth: float
    of_orchestrator: bool = False  # It starts again with the process.


GAUGES = (
    Gauge("o.MiB", "the orchestrator's MiB", 4, True),
    Gauge("o.fds", "the orchestrator's descriptors", 4, True),
    # Its pools start their threads as they are needed.
    Gauge("o.thr", "the orchestrator's threads", 8, True),
    Gauge("w.MiB", "the spared worker's MiB", 4),
    Gauge("w.fds", "the spared worker's descriptors", 4),
    Gauge("w.thr", "the spared worker's threads", 2),
    Gauge("store", "the store's MiB on disk", 4),
    Gauge("other", "other MiB on disk", 4),
)


@dataclass(frozen=True)
class Sample:
    seconds: float
    tasks: int
    orchestrator: int  # Its process id.
    values: dict[str, float]  # By column.

    def row(self) -> str:
        values = "".join(f"{value:8.1f}" for value in self.values.values())
        return f"{self.seconds / 60:8.1f}{self.tasks:8}{values}"

    def header(self) -> str:
        return "".join(f"{name:>8}" for name in ("minute", "tasks", *self.values))


def _disk(cluster: Cluster) -> dict[str, float]:
    """MiB in the state folders. git's objects are the work, so they count apart."""
    blocks: Counter[str] = Counter(store=0, other=0, git=0)

    def kind(path: Path) -> str:
        if path.is_relative_to(cluster.state / "store"):
            return "store"
        return "git" if "objects" in path.parts else "other"

    for state in cluster.state, *cluster.workers:
        for path in state.rglob("*"):
            with suppress(FileNotFoundError):
                blocks[kind(path)] += path.lstat().st_blocks
    return {name: count / 2048 for name, count in blocks.items()}


def take_sample(cluster: Cluster, seconds: float, tasks: int) -> Sample:
    orchestrator, spared, *_ = (process.pid for process in cluster.processes())
    values = {
        f"{who}.{what}": float(read(pid))
        for who, pid in (("o", orchestrator), ("w", spared))
        for what, read in (
            ("MiB", private_memory),
            ("fds", descriptors),
            ("thr", threads),
        )
    }
    return Sample(seconds, tasks, orchestrator, values | _disk(cluster))


def _early_and_late(
    samples: Sequence[Sample], column: str
) -> tuple[float, float, float]:
    """Medians of the second quarter and of the last, and the tasks between them."""
    quarter = len(samples) // 4
    parts = samples[quarter : 2 * quarter], samples[-quarter:]
    early, late = (statistics.median(s.values[column] for s in part) for part in parts)
    before, after = (statistics.median(s.tasks for s in part) for part in parts)
    return early, late, after - before


def judge(report: Report, samples: Sequence[Sample]) -> None:
    longest_lived, _ = Counter(s.orchestrator for s in samples).most_common(1)[0]
    one_life = [s for s in samples if s.orchestrator == longest_lived]
    if len(one_life) < FEWEST_SAMPLES:
        report.absent("growth", f"it takes {FEWEST_SAMPLES} runs of one orchestrator")
        return
    for gauge in GAUGES:
        series = one_life if gauge.of_orchestrator else samples
        early, late, tasks = _early_and_late(series, gauge.column)
        report.target(
            late - early <= gauge.allowed_growth,
            f"{gauge.name} went from {early:.1f} to {late:.1f} in {tasks:,.0f} tasks",
            f"at most {gauge.allowed_growth:g} more",
        )
    early, late, tasks = _early_and_late(samples, "git")
    each = f"{1024 * (late - early) / tasks:.1f} KiB"
    report.figure("git's objects, for each task", each, "in all state folders")
