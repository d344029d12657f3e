"""Commands and waits, each bounded in time."""

import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path


class Failure(Exception):
    """The test cannot pass."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def attempt(
    *words: str | Path, timeout: float = 60, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            env=env,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise Failure(str(error)) from None


def output(
    *words: str | Path, timeout: float = 60, env: Mapping[str, str] | None = None
) -> str:
    done = attempt(*words, timeout=timeout, env=env)
    command = " ".join(map(str, words))
    require(
        done.returncode == 0, f"`{command}` failed:\n{done.stdout[-2000:]}{done.stderr}"
    )
    return done.stdout.strip()


def wait_for(what: str, condition: Callable[[], bool], timeout: float = 90) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        require(time.monotonic() < deadline, f"waited {timeout:.0f} s for {what}")
        time.sleep(0.5)
