"""A codemod with one commit a file, against the shell loop that does the same.

The time is that of the whole command. afresh starts with no clone and no cache.
"""

from rig.bench import Bench
from rig.processes import Cost, Word
from rig.report import duration
from rig.repository import Repository, source_tree
from rig.stage import done_run

INSTANT = "echo changed >> {file}"
SLOW = f"sleep 0.1 && {INSTANT}"


def run_afresh(
    bench: Bench,
    repository: Repository,
    tasks: int,
    *flags: Word,
    sandbox: str = "off",
) -> Cost:
    """Times a run in which each task adds a line to a file of its own."""
    stage = bench.stage
    words = [*stage.local_run("run", sandbox), "--name", stage.path("run").name]
    with stage.start(*words, *flags, cwd=repository.path) as client:
        cost = client.finish(timeout=3600)
    repository.require_one_commit_a_file(done_run(client, tasks)["branch"], tasks)
    return cost


def run_loop(bench: Bench, repository: Repository, tasks: int, command: str) -> Cost:
    body = command.replace("{file}", '"$file"')
    loop = f"""for file in $(git ls-files '*.py'); do
      {body} && git commit --quiet --all --message "$file"
    done"""
    cost = bench.stage.time("bash", "-c", loop, cwd=repository.path)
    repository.require_one_commit_a_file("HEAD", tasks)
    return cost


def compare(bench: Bench, name: str, command: str) -> float:
    tasks = bench.size(1000, 10)
    report = bench.report
    report.heading(
        name, f"`{command}` on {tasks:,} of {5 * tasks:,} files, a commit each, -j 2"
    )

    def fresh_repository() -> Repository:
        repository = Repository(bench.stage, source_tree(5 * tasks))
        repository.settle()
        return repository

    def show(who: str, cost: Cost) -> float:
        report.cost(who, cost, f"{duration(cost.wall / tasks)} a file")
        return cost.wall

    flags: list[Word] = ["--each", "**/*.py", "--exec", command, "-j", 2]
    afresh = show("afresh", run_afresh(bench, fresh_repository(), tasks, *flags))
    if bench.sandbox:
        cost = run_afresh(bench, fresh_repository(), tasks, *flags, sandbox="on")
        show("afresh, sandbox on", cost)
    loop = show("shell loop", run_loop(bench, fresh_repository(), tasks, command))
    return afresh / loop


def measure_instant(bench: Bench) -> None:
    ratio = compare(bench, "each-instant", INSTANT)
    bench.report.target(ratio <= 3, f"{ratio:.2f} times the shell loop", "at most 3")


def measure_slow(bench: Bench) -> None:
    ratio = compare(bench, "each-slow", SLOW)
    bench.report.target(ratio < 1, f"{ratio:.2f} times the shell loop", "under 1")
