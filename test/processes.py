"""Starting the product as real processes, and making sure that they end."""

import contextlib
import csv
import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

DRIVER = [sys.executable, "-m", "dqn_driver.cli"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Started(psutil.Popen):
    def __init__(self, command, log):
        with log.open("w") as file:
            super().__init__(
                command,
                stdout=file,
                stderr=subprocess.STDOUT,
                cwd=log.parent,
                start_new_session=True,
            )
        self.log = log

    @property
    def output(self):
        return self.log.read_text()

    def give_way(self):
        self.nice(10)
        with contextlib.suppress(OSError):  # some kernels share the CPU by session instead
            Path(f"/proc/{self.pid}/autogroup").write_text("10")

    def node(self, role):
        def find():
            for child in self.children():
                with contextlib.suppress(psutil.Error):
                    if any(word.endswith(f"{role}_node") for word in child.cmdline()):
                        return child

        return wait_until(find)

    def succeeds(self, seconds=240):
        assert self.wait(seconds) == 0, self.output
        return self.output

    def fails(self, seconds=60):
        assert self.wait(seconds) != 0, self.output
        assert "Traceback" not in self.output, self.output
        return self.output


class Processes:
    def __init__(self, folder, is_urgent=True):
        self._folder, self._is_urgent = folder, is_urgent
        self._started = []

    def start(self, *command):
        log = self._folder / f"process{len(self._started)}.log"
        self._started.append(Started([str(word) for word in command], log))
        if not self._is_urgent:
            self._started[-1].give_way()
        return self._started[-1]

    def driver(self, *words):
        return self.start(*DRIVER, *words)

    def node(self, role, *words):
        """Words are `name:=value` parameters, or `-r` and a remapping in one string."""
        flags = [part for w in words for part in (w.split(" ") if w[0] == "-" else ["-p", w])]
        return self.start(
            sys.executable, "-m", "dqn_driver.ros.nodes", f"{role}_node", "--ros-args", *flags
        )

    def end_all(self):
        running = [process for process in self._started if process.poll() is None]
        family = [member for p in running for member in (p, *p.children(recursive=True))]
        for process in running:
            process.terminate()
        for survivor in psutil.wait_procs(family, timeout=10)[1]:
            survivor.kill()
        for process in self._started:
            print(process.output[-3000:])


def summary(run):
    return json.loads((run / "summary.json").read_text())


def episodes(run):
    log = run / "episodes.csv"
    return list(csv.DictReader(log.read_text().splitlines())) if log.exists() else []


def gazebos_in(folder):
    """The processes of each Gazebo that keeps its files there."""
    return [
        process
        for process in psutil.process_iter(["environ"])
        if "GZ_PARTITION" in (environ := process.info["environ"] or {})
        and environ.get("TMPDIR") == str(folder)
        and is_alive(process)
    ]
