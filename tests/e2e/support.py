"""Builds test programs, and runs Dwell on them as a user would."""

import csv
import fcntl
import io
import json
import os
import pty
import struct
import subprocess
import termios
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = PROJECT / "tests/programs"
NOBODY = 65534
IS_ROOT = os.geteuid() == 0
COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++", ".f90": "gfortran"}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def on_terminal(user, columns, *command):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = user.start(
        *command, stdout=theirs, stderr=theirs, env={"TERM": "xterm", "LANG": "C.UTF-8"}
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while block := os.read(ours, 65536):
            shown += block
    os.close(ours)
    assert process.wait() == 0
    return shown.decode().replace("\r\n", "\n")


class Stacks(Counter):
    """Seconds by stack, which is a tuple of names from the root to the leaf."""

    def seconds(self, *calls):
        """The time with these functions on the stack, each called by the one before."""
        size = len(calls)
        return sum(
            seconds
            for stack, seconds in self.items()
            if any(stack[at : at + size] == calls for at in range(len(stack) - size + 1))
        )

    def share(self, *calls):
        return self.seconds(*calls) / self.total()

    def names(self):
        return {name for stack in self for name in stack}


class Result:
    def __init__(self, user, path, process=None):
        self.user = user
        self.path = user.folder / path
        self.process = process

    def text(self, kind, *options):
        return self.user.dwell("report", kind, "-r", self.path, *options).stdout

    def rows(self, kind, *options):
        return list(csv.DictReader(io.StringIO(self.text(kind, "--format", "csv", *options))))

    def times(self, *options, by="Function"):
        """Self seconds, by a column of the hotspots report."""
        times = Counter()
        for row in self.rows("hotspots", *options):
            times[row[by]] += float(row["CPU Time"])
        return times

    def summary(self, *options):
        return json.loads(self.text("summary", "--format", "json", *options))

    def shortfalls(self):
        return "\n".join(str(each) for each in self.summary()["shortfalls"])

    def stacks(self, *options):
        stacks = Stacks()
        for line in self.user.dwell("export", "folded", "-r", self.path, *options).stdout.split(
            "\n"
        ):
            if line:
                stack, microseconds = line.rsplit(" ", 1)
                stacks[tuple(stack.split(";"))] += int(microseconds) / 1e6
        return stacks

    def finalize(self, *options, **how):
        return self.user.dwell("finalize", "-r", self.path, *options, **how)


class User:
    """Someone with a folder to work in and a home, and with no privileges unless `uid` is None."""

    def __init__(self, folder, tools, uid):
        self.folder, self.tools, self.uid = folder, tools, uid
        self.home = self.make_folder("home")
        self.results = 0
        self.started = []

    def own(self, path):
        if self.uid is not None:
            os.chown(path, self.uid, self.uid)
        return path

    def make_folder(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.own(self.folder / name)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.own(self.folder / name)

    def start(self, *command, env=None, **how):
        environment = {
            "PATH": f"{self.tools}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            **(env or {}),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [str(word) for word in command],
            **{"cwd": self.folder, "text": True, **pipes, **how},
            env=environment,
            user=self.uid,
            group=self.uid,
            extra_groups=None if self.uid is None else [],
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def run(self, *command, status=0, input=None, **how):
        """`status` is the exit status to expect; None for any."""
        process = self.start(*command, **how)
        out, err = process.communicate(input, timeout=180)
        assert "Sanitizer" not in str(err) and "runtime error" not in str(err), err
        assert status is None or process.returncode == status, f"{command}\n{err}"
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def dwell(self, *arguments, **how):
        return self.run("dwell", *arguments, **how)

    def build(self, sources, *flags, name=None, compiler=None):
        """Compiles files of tests/programs, or of the user's folder, named in one string."""
        paths = [
            self.folder / source
            if (self.folder / source).exists()
            else self.tools / "programs" / source
            for source in sources.split()
        ]
        output = self.folder / (name or paths[0].stem)
        common = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{self.tools}/programs"]
        common.append("-Wl,--build-id")  # not every GCC does that by itself
        self.run(compiler or COMPILERS[paths[0].suffix], *common, *paths, *flags, "-o", output)
        return output

    def collect_command(self, *program, options=(), analysis="hotspots"):
        self.results += 1
        name = f"result{self.results}"
        return name, ["dwell", "collect", analysis, "-r", name, *options, "--", *program]

    def collect(self, *program, options=(), analysis="hotspots", **how):
        name, command = self.collect_command(*program, options=options, analysis=analysis)
        return Result(self, name, self.run(*command, **how))

    def start_collecting(self, *program, options=(), analysis="hotspots", **how):
        name, command = self.collect_command(*program, options=options, analysis=analysis)
        return Result(self, name, self.start(*command, **how))

    def profile(self, sources, *flags, arguments=(), **how):
        return self.collect(self.build(sources, *flags, **how), *arguments)
