"""A run of 200 tasks, sent from a user's repository, and what it must leave there."""

import json
import os
import subprocess
from pathlib import Path

from cluster import Cluster
from shell import Failure, output, require, wait_for

TASKS = 200
RUN = "trial"
# Slow enough that the run outlasts all of the faults, however fast the machine is.
NAP = "sleep 2"
# Appending makes a task that was applied twice show in its file.
CODEMOD = NAP + "; echo edited >> {file}"
NONE_EDITED_TWICE = "! grep -c edited files/* | grep -v ':[01]$'"
# Neither root nor the image's user, as on a developer's machine.
SOME_USER = 12345


class Workload:
    def __init__(self, cluster: Cluster, scratch: Path) -> None:
        self._cluster = cluster
        self._repository = scratch / "repository"
        self._report = scratch / "report.json"
        self._progress = scratch / "progress.txt"
        self._files = [f"files/{number:03}.txt" for number in range(TASKS)]
        self._client: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self._make_repository()
        command = self._cluster.client(
            self._repository,
            *(
                "run",
                "--name",
                RUN,
                "--json",
                "--each",
                "files/*.txt",
                "--exec",
                CODEMOD,
            ),
            *("--task-check", "grep -qx edited {file}", "--check", NONE_EDITED_TWICE),
        )
        with self._report.open("w") as report, self._progress.open("w") as progress:
            self._client = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=report,
                stderr=progress,
                env=self._cluster.environment,
            )

    def stop(self) -> None:
        if self._client:
            self._client.kill()
            self._client.wait()

    def landed(self) -> int:
        # From the log, which can be read while the orchestrator is down.
        return self._cluster.log().count(": done: landed ")

    def wait_until_landed(self, count: int) -> None:
        def reached() -> bool:
            if self._client and self._client.poll() is not None:
                raise Failure(f"the client ended early:\n{self._client_said()}")
            return self.landed() >= count

        wait_for(f"{count} landed tasks", reached, timeout=180)

    def check_done(self) -> None:
        """The client that started the run sees it through."""
        client = self._client
        assert client
        wait_for("the run's end", lambda: client.poll() is not None, timeout=240)
        require(
            client.returncode == 0,
            f"exit status {client.returncode}:\n{self._client_said()}",
        )
        report = json.loads(self._report.read_text())
        require(report["state"] == "done", f"the run is {report['state']}")
        require(report["gate_runs"] > 1, "the gate judged no landing")
        require(
            report["head"] == self._git("rev-parse", f"afresh/{RUN}"),
            "the branch is behind",
        )
        verified = [task for task in report["tasks"] if task["verified"]]
        require(len(verified) == TASKS, f"only {len(verified)} tasks are verified")

    def check_landed_once(self) -> None:
        """Each task has one commit, and each file one edit."""
        branch = f"afresh/{RUN}"
        trailer = "--format=%(trailers:key=Afresh-Task,valueonly,separator=%x2C)"
        landed = sorted(self._git("log", trailer, f"main..{branch}").split("\n"))
        expected = sorted(f"f{number + 1}" for number in range(TASKS))
        wrong = sorted(task for task in {*landed, *expected} if landed.count(task) != 1)
        require(landed == expected, f"{len(landed)} commits; not landed once: {wrong}")
        listed = self._git("ls-tree", "-r", "--name-only", branch).split()
        require(listed == self._files, "the branch has gained or lost a file")
        for file in self._files:
            text = self._git("show", f"{branch}:{file}")
            require(text == f"{file}\nedited", f"{file} holds {text!r}")

    def check_checkout_kept(self) -> None:
        """The user's checkout is unchanged, and all of it is still theirs."""
        require(not self._git("status", "--porcelain"), "the checkout has changed")
        owners = {path.lstat().st_uid for path in self._repository.rglob("*")}
        require(
            owners == {self._repository.stat().st_uid}, f"files are owned by {owners}"
        )

    def _make_repository(self) -> None:
        (self._repository / "files").mkdir(parents=True)
        for file in self._files:
            (self._repository / file).write_text(f"{file}\n")
        self._git("init", "--initial-branch=main")
        self._git("add", ".")
        self._git(
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@localhost",
            "commit",
            "-m",
            "Add",
        )
        if os.geteuid() == 0:
            output("chown", "-R", f"{SOME_USER}:{SOME_USER}", self._repository)

    def _git(self, *arguments: str) -> str:
        # Naming the git folder spares the check of its owner.
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_DIR": str(self._repository / ".git"),
            "GIT_WORK_TREE": str(self._repository),
            "GIT_OPTIONAL_LOCKS": "0",
        }
        return output("git", "-C", self._repository, *arguments, env=environment)

    def _client_said(self) -> str:
        return self._progress.read_text()[-2000:]
