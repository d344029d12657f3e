"""The real docker-compose.yml, under a project name of its own."""

import json
import os
import secrets
import shutil
import urllib.request
from pathlib import Path
from typing import Any

from shell import attempt, output, wait_for

ROOT = Path(__file__).resolve().parents[2]
WORKERS = 3


def why_unavailable() -> str | None:
    if not shutil.which("docker") or attempt("docker", "info").returncode != 0:
        return "Docker is not up"
    return None if compose_program() else "Docker Compose is not installed"


def compose_program() -> list[str]:
    if attempt("docker", "compose", "version").returncode == 0:
        return ["docker", "compose"]
    return ["docker-compose"] if shutil.which("docker-compose") else []


def inspect(container: str) -> Any:
    return json.loads(output("docker", "inspect", container))[0]


def is_healthy(container: str) -> bool:
    return bool(inspect(container)["State"]["Health"]["Status"] == "healthy")


class Cluster:
    def __init__(self, scratch: Path) -> None:
        self.project = f"afresh-test-{secrets.token_hex(4)}"
        self.network = f"{self.project}_default"
        self.model_key = f"fake-key-{secrets.token_hex(8)}"
        self.orchestrator = ""
        self.workers: list[str] = []

        key_file = scratch / "model-key"
        key_file.write_text(self.model_key)
        key_file.chmod(0o644)
        # In place of the developer's .env, which may name a real key.
        no_settings = scratch / "env"
        no_settings.touch()
        self.compose = [
            *compose_program(),
            *("--file", str(ROOT / "docker-compose.yml")),
            *("--project-name", self.project),
            *("--env-file", str(no_settings)),
        ]
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name in ("PATH", "HOME") or name.startswith("DOCKER_")
        } | {
            "AFRESH_PROGRAM": "prebuilt",
            "AFRESH_API_KEY_FILE": str(key_file),
            "AFRESH_LEASE_TIMEOUT": "6s",
            "AFRESH_SLOTS": "2",
            "AFRESH_PORT": "0",
            "AFRESH_HTTP_PORT": "0",
        }

    def build(self) -> None:
        base = output(ROOT / "tests/containers/base-image", timeout=1000)
        self.environment["AFRESH_BASE_IMAGE"] = base
        # This tag keeps the installed libraries cached once the cluster's images are gone.
        self._build_stage("runtime", base, "afresh-test-runtime")
        # With no tag to remove it by, a copy of each binary tested would stay behind.
        self._build_stage("program", base, f"{self.project}-program")
        self._compose("--profile", "client", "build", timeout=600)

    def start(self) -> None:
        self._compose("up", "--detach", "--scale", f"worker={WORKERS}")
        self.orchestrator = self._compose("ps", "-q", "orchestrator")
        self.workers = self._compose("ps", "-q", "worker").split()
        self.wait_until_whole()

    def wait_until_whole(self) -> None:
        containers = [self.orchestrator, *self.workers]
        wait_for("healthy containers", lambda: all(map(is_healthy, containers)))
        wait_for("a full pool", lambda: len(self.pool()) == WORKERS)

    def remove(self) -> None:
        for container in self._containers():
            attempt("docker", "rm", "--force", "--volumes", container)
        self._compose("--profile", "client", "down", "--volumes", "--rmi", "local")
        attempt("docker", "rmi", f"{self.project}-program")

    def last_words(self) -> str:
        logs = (
            attempt("docker", "logs", "--tail", "25", each)
            for each in self._containers()
        )
        return "\n".join(log.stderr for log in logs)

    def client(self, repository: Path, *arguments: str) -> list[str]:
        """The line that docs/cluster.md gives."""
        owner = repository.stat()
        return [
            *(
                *self.compose,
                "run",
                "--rm",
                "-T",
                "-u",
                f"{owner.st_uid}:{owner.st_gid}",
            ),
            *("-v", f"{repository}:/repo", "client", *arguments),
        ]

    def ask(self, *verb: str) -> Any:
        words = ("afresh", *verb, "--state", "/state", "--json")
        return json.loads(output("docker", "exec", self.orchestrator, *words))

    def pool(self) -> dict[str, int]:
        """Busy slots, by worker name."""
        workers = self.ask("workers")["workers"]
        return {worker["id"].partition("/")[2]: worker["busy"] for worker in workers}

    def log(self) -> str:
        return attempt("docker", "logs", self.orchestrator).stderr

    def page(self, path: str) -> str:
        (port,) = inspect(self.orchestrator)["NetworkSettings"]["Ports"]["7471/tcp"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(
            f"http://127.0.0.1:{port['HostPort']}{path}", timeout=10
        ) as response:
            return str(response.read().decode())

    def _build_stage(self, stage: str, base: str, tag: str) -> None:
        output(
            *(
                "docker",
                "build",
                "--file",
                ROOT / "deploy/Dockerfile",
                "--target",
                stage,
            ),
            *(
                "--build-arg",
                f"BASE={base}",
                "--build-arg",
                "PROGRAM=prebuilt",
                "--tag",
                tag,
                ROOT,
            ),
            timeout=900,
            env=self.environment,
        )

    def _containers(self) -> list[str]:
        label = f"label=com.docker.compose.project={self.project}"
        return output("docker", "ps", "--all", "--quiet", "--filter", label).split()

    def _compose(self, *arguments: str, timeout: float = 180) -> str:
        return output(*self.compose, *arguments, timeout=timeout, env=self.environment)
