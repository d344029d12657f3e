"""What docker-compose.yml promises of the containers themselves."""

import json

from cluster import WORKERS, Cluster, inspect
from shell import attempt, output, require


def check_no_root(cluster: Cluster) -> None:
    """No process runs as root."""
    for container in (cluster.orchestrator, *cluster.workers):
        rows = output("docker", "top", container, "-o", "pid,uid").split("\n")[1:]
        users = {row.split()[1] for row in rows}
        require(users == {"10001"}, f"processes run as {users}")


def check_monitoring(cluster: Cluster) -> None:
    """Health and metrics are served, and ports are published on loopback only."""
    ports = inspect(cluster.orchestrator)["NetworkSettings"]["Ports"]
    hosts = {binding["HostIp"] for bindings in ports.values() for binding in bindings}
    require(hosts == {"127.0.0.1"}, f"ports are published on {hosts}")
    require(cluster.page("/healthz") == "ok\n", "/healthz is not ok")
    require(
        f"\nafresh_workers {WORKERS}\n" in cluster.page("/metrics"),
        "workers are missing",
    )


def check_model_key(cluster: Cluster) -> None:
    """The model key reaches the workers only."""
    for worker in cluster.workers:
        key = output("docker", "exec", worker, "sh", "-c", 'cat "$AFRESH_API_KEY_FILE"')
        require(key == cluster.model_key, "a worker cannot read the model key")
    secret = attempt(
        "docker", "exec", cluster.orchestrator, "test", "-e", "/run/secrets/model-key"
    )
    require(secret.returncode == 1, "the orchestrator has the model key")
    for container in (cluster.orchestrator, *cluster.workers):
        shown = (
            json.dumps(inspect(container)) + attempt("docker", "logs", container).stderr
        )
        require(
            cluster.model_key not in shown,
            "the model key is in a container's settings or log",
        )


def check_volumes(cluster: Cluster) -> None:
    """Each has its own state, and workers have no key but theirs."""
    server = _volumes(cluster.orchestrator)
    states = {server["/state"]}
    for worker in cluster.workers:
        volumes = _volumes(worker)
        states.add(volumes["/state"])
        shared = set(volumes.values()) & set(server.values())
        require(
            shared == {server["/keys/worker"]}, f"a worker shares the volumes {shared}"
        )
        keys = output("docker", "exec", worker, "find", "/keys", "-type", "f")
        require(keys == "/keys/worker/key", f"a worker has the keys {keys}")
    require(len(states) == 1 + WORKERS, "two containers share a state volume")


def _volumes(container: str) -> dict[str, str]:
    return {
        mount["Destination"]: mount["Source"] for mount in inspect(container)["Mounts"]
    }
