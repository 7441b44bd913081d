"""Collection over ssh, against a real sshd on a host of the tests' own."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gui_server import Gui
from hosts import serve_ssh, two_hosts
from pytest import approx
from support import NOBODY, Result, wait_until

TARGET = ["--target-system", "ssh:board"]


class Lab:
    """A desk, whose ssh configuration calls the other host "board". Only the board has `disk`."""

    def __init__(self, user, desk, board):
        self.user, self.desk, self.board = user, desk, board
        self.disk = board.add_own_disk("disk")
        self.sshd = serve_ssh(user, board)
        user.write("home/.ssh/rc", "echo Welcome to the board\n")

    def collect(self, *program, options=(), **how):
        return self.desk.collect(*program, options=[*TARGET, *options], **how)

    def start(self, *program, options=()):
        result = self.desk.start_collecting(*program, options=[*TARGET, *options])
        wait_until(lambda: "running" in self.command("status", status=None))
        return result

    def command(self, name, **how):
        return self.desk.dwell("command", name, **how).stdout

    def build(self, source):
        return self.board.build(source, name="disk/app")

    def processes_on_board(self, name):
        network = os.readlink(f"/proc/{self.board.holder.pid}/ns/net")
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(process / "ns/net") == network:
                    found += [int(process.name)] * ((process / "comm").read_text() == f"{name}\n")
            except OSError:
                continue
        return found


@pytest.fixture
def lab(user):
    with two_hosts(user) as hosts:
        lab = Lab(user, *hosts)
        yield lab
        for name in "sshd", "sh", "sleep":
            for pid in lab.processes_on_board(name):
                subprocess.run(["kill", "-KILL", str(pid)], capture_output=True)


def test_a_program_that_only_the_target_has_is_profiled_here(lab):
    program = lab.build("two_callers.c")
    result = lab.collect(program, options=["--duration", "0.5"])
    assert result.stacks().share("main", "load", "parse") > 0.1
    summary = result.summary()
    assert (summary["status"], summary["host"], summary["lost_samples"]) == ("complete", "beta", 0)
    assert summary["named_share"] > 0.99
    fetched = [path.read_bytes() for path in (result.path / "binaries").iterdir()]
    assert lab.board.run("cat", program, text=False).stdout in fetched
    assert sum(map(len, fetched)) < 200_000, "the C library is here already"
    assert not lab.processes_on_board("dwell-collect")

    (installed,) = lab.user.home.glob(".cache/dwell-*/*/dwell-collect")
    assert not list(installed.parent.glob("dwell-run-*"))
    first = installed.stat()
    lab.collect("true")
    assert installed.stat().st_mtime_ns == first.st_mtime_ns


def test_the_guis_form_collects_there(lab):
    program = lab.build("two_callers.c")
    gui = Gui(lab.desk, "--no-browser", ".")
    post = "import sys, urllib.request as r; r.urlopen(sys.argv[1], sys.argv[2].encode())"
    ask = [sys.executable, "-c", post, f"http://{gui.parts.netloc}/ask?{gui.parts.query}"]
    words = ["collect", "hotspots", *TARGET, "--duration=0.3", "--", str(program)]
    lab.desk.run(*ask, json.dumps({"ask": "run", "words": words}))
    wait_until(lambda: "complete" in lab.desk.dwell("list").stdout)
    summary = Result(lab.desk, "r000hs").summary()
    assert summary["host"] == "beta" and summary["samples"] > 0
    gui.stop()


def test_arguments_streams_and_status_pass_unchanged(lab):
    words = ["", "a b", "$HOME", "`id`; *", 'it\'s "so"', "two\nlines", "\\", "-r", "é"]
    script = 'printf "%s|" "$@" >&2; cat; exit 7'
    data = os.urandom(3_000_000)
    options = ["-q", "--no-summary"]
    run = lab.collect(
        "sh", "-c", script, "sh", *words, options=options, status=7, text=False, input=data
    )
    assert run.process.stdout == data
    assert run.process.stderr == "".join(f"{word}|" for word in words).encode()


@pytest.mark.release_only
def test_the_in_process_sampler_goes_along(lab):
    options = ["--knob", "sampling-mode=sw", "-d", "0.3"]
    result = lab.collect(lab.build("two_callers.c"), options=options)
    assert result.summary()["sampler"] == "in-process" and result.stacks().share("parse") > 0.8


@pytest.mark.release_only
def test_the_host_supplies_the_unwind_tables_that_were_stripped(lab):
    lab.user.make_folder("builds")
    program = lab.user.build("two_callers.c", "-fno-asynchronous-unwind-tables", name="builds/app")
    lab.board.run("strip", program, "-o", "disk/app")
    result = lab.collect(lab.disk / "app", options=["-d", "0.2", "--search-dir", "builds"])
    assert result.stacks().share("main") > 0.9
    assert "unwind tables" not in result.process.stderr
    assert list(lab.user.home.glob(".cache/dwell-*/tables/*"))


def test_attach_and_control(lab):
    program = lab.board.start("sh", "-c", "while :; do :; done")
    wait_until(lambda: lab.processes_on_board("sh") == [program.pid])
    result = lab.start(options=["--target-pid", program.pid])
    lab.command("pause")
    assert "paused" in lab.command("status")
    assert result.summary()["status"] == "running"
    lab.command("resume")
    lab.command("mark")
    lab.command("stop")
    summary = result.summary()
    assert summary["status"] == "complete" and len(summary["mark_seconds"]) == 1
    assert summary["samples"] and summary["paused_seconds"] > 0
    assert result.process.wait() == 0 and program.poll() is None


@pytest.mark.release_only
def test_a_signal_reaches_the_program_and_not_ssh(lab):
    result = lab.start("sleep", "60")
    os.killpg(result.process.pid, signal.SIGINT)
    assert result.process.wait() == 128 + signal.SIGINT
    assert result.summary()["signal"] == signal.SIGINT


@pytest.mark.parametrize(
    "fate", ["was cut", pytest.param("went silent", marks=pytest.mark.release_only)]
)
def test_a_lost_link_keeps_what_arrived_and_leaves_no_collector(lab, fate):
    script = "while :; do echo; sleep 0.05; done"
    result = lab.start("sh", "-c", script)
    wait_until(lambda: result.summary()["samples"])
    if fate == "was cut":
        for pid in set(lab.processes_on_board("sshd")) - {lab.sshd.pid}:
            subprocess.run(["kill", "-KILL", str(pid)], capture_output=True)
    else:
        lab.desk.configure("ip link set wire down")
    said = result.process.communicate()[1]
    assert result.process.returncode == 1 and f"the link to board {fate}" in said
    wait_until(lambda: not lab.processes_on_board("dwell-collect"))
    summary = result.summary()
    assert summary["status"] == "interrupted" and summary["samples"]
    time.sleep(0.2)
    assert lab.processes_on_board("sh"), "the program runs on, though it writes"


@pytest.mark.release_only
def test_the_host_keeps_the_data_limit_for_a_target_with_no_room(lab):
    lab.collect("true", options=["--target-install-dir", lab.disk])
    lab.board.run("sh", "-c", "cat /dev/zero >disk/filler", status=1)
    options = ["--target-install-dir", lab.disk, "--data-limit", "0.03"]
    options += ["--knob", "sampling-interval=0.05", "-d", "1.6"]
    result = lab.collect("sh", "-c", "while :; do :; done", options=options)
    assert (result.path / "data/0.rec").stat().st_size <= 30_000
    summary = result.summary()
    assert summary["status"] == "complete" and summary["elapsed_seconds"] == approx(1.6, abs=0.3)
    assert "thinned" in result.shortfalls()


@pytest.mark.release_only
def test_a_folder_that_others_could_change_is_refused(lab):
    own = f"dwell-{NOBODY}"
    lab.board.configure(
        f"cd disk; mkdir -m 1777 owner mode link; mkdir -m 777 parent owner/{own} mode/{own};"
        f"chown {NOBODY} mode/{own}; ln -s {lab.user.home} link/{own}"
    )
    for case in "owner", "mode", "link", "parent":
        run = lab.collect("true", options=["--target-install-dir", lab.disk / case], status=1)
        assert "no safe place" in run.process.stderr and not run.path.exists()
    assert not lab.board.run("find", "disk", "home", "-name", "dwell-collect").stdout


def test_failures_name_their_cause_and_leave_no_result(lab):
    run = lab.collect("./absent", status=127)
    assert "on board: cannot run ./absent" in run.process.stderr and not run.path.exists()
    run = lab.collect("true", options=["--target-tmp-dir", "/absent"], status=1)
    assert "on board: cannot make a folder in /absent" in run.process.stderr
    run = lab.desk.collect("true", options=["--target-system", "ssh:beta:1"], status=1)
    assert "could not log in to beta" in run.process.stderr and not run.path.exists()
    for address in "board", "ssh:", "ssh:-v", "ssh:board:x":
        run = lab.desk.collect("true", options=["--target-system", address], status=2)
        assert "takes ssh:[USER@]HOST[:PORT]" in run.process.stderr
