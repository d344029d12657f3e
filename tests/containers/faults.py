"""Each fault is shown to have hit work in flight, and is mended before the next."""

from collections.abc import Sequence

from cluster import Cluster
from shell import output, require, wait_for
from workload import NAP, RUN, Workload


def kill_worker(cluster: Cluster, _: Workload) -> None:
    """A worker is killed."""
    _lose_worker(cluster, cluster.workers[0], ["kill"], ["start"])


def pause_worker(cluster: Cluster, _: Workload) -> None:
    """A worker is paused past its lease."""
    _lose_worker(cluster, cluster.workers[1], ["pause"], ["unpause"])


def cut_off_worker(cluster: Cluster, _: Workload) -> None:
    """A worker is cut off the network."""
    cut, mend = (
        ["network", verb, cluster.network] for verb in ("disconnect", "connect")
    )
    _lose_worker(cluster, cluster.workers[2], cut, mend)


def kill_orchestrator(cluster: Cluster, workload: Workload) -> None:
    """The orchestrator is killed."""
    held = _running_tasks(cluster)
    output("docker", "kill", cluster.orchestrator)
    landed = workload.landed()
    log = cluster.log()
    unfinished = [file for file in held if f"{file}: done" not in log]
    busy = any(map(_runs_a_task, cluster.workers))
    require(
        busy or bool(unfinished), "no task was in flight when the orchestrator died"
    )
    # So that results are waiting for it when it comes back.
    wait_for("the codemods to end", lambda: not any(map(_runs_a_task, cluster.workers)))
    output("docker", "start", cluster.orchestrator)
    workload.wait_until_landed(landed + 1)
    cluster.wait_until_whole()


def _lose_worker(
    cluster: Cluster, worker: str, harm: Sequence[str], mend: Sequence[str]
) -> None:
    name = output("docker", "exec", worker, "cat", "/state/name")

    # The orchestrator says this only of a task that was running there.
    def losses() -> int:
        return cluster.log().count(f"/{name}; it goes on elsewhere")

    wait_for(f"a task on {name}", lambda: _runs_a_task(worker))
    before = losses()
    output("docker", *harm, worker)
    wait_for(f"a task to be taken from {name}", lambda: losses() > before)
    output("docker", *mend, worker)
    wait_for(f"{name} to be given work again", lambda: cluster.pool().get(name, 0) > 0)


def _running_tasks(cluster: Cluster) -> list[str]:
    tasks = cluster.ask("status", "--run", RUN)["tasks"]
    return [task["title"] for task in tasks if task["state"] == "running"]


def _runs_a_task(worker: str) -> bool:
    return NAP in output("docker", "top", worker)
