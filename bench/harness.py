"""Runs and times commands as an ordinary user, in a scratch folder."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence, Union

PROJECT = Path(__file__).resolve().parent.parent
NOBODY = 65534

Command = Sequence[Union[str, Path]]


@dataclass
class Run:
    wall: float
    cpu: float
    peak_bytes: int
    ended_at: float
    timed_out: bool


@dataclass
class ProfiledRun:
    program_cpu: float
    tool_cpu: float
    after_exit: float


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder = folder
        self.repeats = repeats
        self.user = NOBODY if os.geteuid() == 0 else None
        folder.chmod(0o777)
        shutil.copytree(PROJECT / "build", folder / "bin")
        for tool in ("measure", "synthesize"):
            shutil.copy(PROJECT / "out/release" / tool, folder / "bin")
        self.dwell = folder / "bin/dwell"

    def forget(self, *names: str) -> None:
        """Removes these files, and every tool's cache."""
        for path in (self.folder / name for name in (*names, "home")):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        (self.folder / "home").mkdir()
        if self.user:
            os.chown(self.folder / "home", self.user, self.user)

    def run(self, command: Command, limit: float = 600, as_root: bool = False) -> Run:
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(self.folder / "home")}
        with open(self.folder / "stdout", "wb") as out, open(self.folder / "stderr", "wb") as log:
            start = time.monotonic()
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
                user=None if as_root else self.user,
                group=None if as_root else self.user,
                start_new_session=True,
            )
            timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
            timer.start()
            _, process.returncode, usage = os.wait4(process.pid, 0)
            end = time.monotonic()
            timer.cancel()
        timed_out = end - start >= limit
        if process.returncode and not timed_out:
            raise RuntimeError(f"{command} failed:\n{self.read('stderr')}")
        cpu = usage.ru_utime + usage.ru_stime
        return Run(end - start, cpu, usage.ru_maxrss * 1024, end, timed_out)

    def quickest(self, command: Command) -> float:
        return min(self.run(command).wall for _ in range(self.repeats))

    def read(self, name: str = "stdout") -> str:
        return (self.folder / name).read_text(errors="replace")

    def profile(self, tool: Command, program: Command) -> ProfiledRun:
        run = self.run([*tool, self.folder / "bin/measure", "measured", *program])
        cpu, exit_time = map(float, self.read("measured").split())
        return ProfiledRun(cpu, run.cpu - cpu, run.ended_at - exit_time)

    def dwell_collect(self, *options: str, analysis: str = "hotspots") -> Command:
        self.forget("result")
        return [self.dwell, "collect", analysis, "-r", "result", *options, "--"]

    def perf_record(self, stacks: bool) -> Command:
        self.forget("perf.data", "perf.data.old")
        graph = ["--call-graph", "dwarf,65528", "--user-callchains"] if stacks else []
        sampling = ["-e", "task-clock:u", "-c", "1000000"]
        # Without the last three, perf would also pay for work that is not sampling.
        return ["perf", "record", *sampling, *graph, "--no-bpf-event", "-B", "-N", "--"]

    def summary(self, result: str = "result") -> dict[str, Any]:
        self.run([self.dwell, "report", "summary", "-r", result, "--format", "json"])
        summary: dict[str, Any] = json.loads(self.read())
        return summary

    def peer(self, *places: str) -> Optional[Path]:
        """A copy of the program that the ordinary user can run; None if it is not installed."""
        for place in places:
            if found := shutil.which(place):
                return Path(shutil.copy(found, self.folder / "bin"))
        return None


def print_table(title: str, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(row) + " |", flush=True)
