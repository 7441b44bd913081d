"""What is profiled, and when: running programs, the whole machine, pauses and commands."""

import os
import re
import signal
import stat
from pathlib import Path

import pytest
from pytest import approx
from support import Result, on_terminal, wait_until


def tell(process, line):
    process.stdin.write(f"{line}\n")
    process.stdin.flush()
    assert process.stdout.readline() == "ok\n"


def command(result, name, **how):
    return result.user.dwell("command", name, "-r", result.path, **how)


def start_phases(user, *arguments, name=None):
    process = user.start(user.build("phases.c", name=name), *arguments)
    process.stdout.readline()
    return process


def attach(user, *options):
    result = user.start_collecting(options=options)
    wait_until(lambda: re.search("running|paused", command(result, "status", status=None).stdout))
    return result


def wait_for(result):
    assert result.process.communicate(timeout=30) and result.process.returncode == 0
    assert result.summary()["status"] == "complete"


ENDINGS = {
    "SIGINT": lambda result: result.process.send_signal(signal.SIGINT),
    "SIGTERM": lambda result: result.process.send_signal(signal.SIGTERM),
    "stop": lambda result: command(result, "stop"),
    "detach": lambda result: command(result, "detach"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_attaching_records_only_that_time_and_leaves_the_program_alone(user, ending):
    program = start_phases(user, 3)
    tell(program, "first 0.2")
    result = attach(user, "--target-pid", program.pid)
    tell(program, "second 0.2")
    tell(program, "thread 0.1")
    ENDINGS[ending](result)
    wait_for(result)
    tell(program, "first 0")
    stacks = result.stacks()
    assert stacks.seconds("main", "second") == approx(0.2, rel=0.1)
    assert stacks.seconds("start_thread", "second") == approx(0.1, rel=0.1)
    assert stacks.total() == approx(0.3, rel=0.05)
    assert result.summary()["threads"] == 5


def test_attaching_by_name_to_many_threads_ends_with_the_program(user):
    program = start_phases(user, 1000, name="a-name-of-more-than-15-letters")
    result = attach(user, "--target-process", "a-name-of-more-than-15-letters")
    tell(program, "first 0.2")
    assert program.communicate(timeout=30) and program.returncode == 0
    wait_for(result)
    assert result.times()["first"] == approx(0.2, rel=0.1)
    assert result.summary()["threads"] == 1001


def test_a_duration_detaches(user):
    program = start_phases(user)
    result = user.collect(options=["--target-pid", program.pid, "--duration", "0.3"])
    assert result.summary()["elapsed_seconds"] >= 0.3
    tell(program, "first 0")


def test_an_unclear_or_forbidden_target_is_refused(user):
    twins = [start_phases(user, name="twin").pid for _ in range(2)]
    message = user.dwell("collect", "hotspots", "--target-process", "twin", status=2).stderr
    assert all(str(pid) in message for pid in twins)
    assert (
        "no process"
        in user.dwell("collect", "hotspots", "--target-pid", "2147483647", status=2).stderr
    )
    if user.uid:
        assert (
            "cannot attach"
            in user.dwell("collect", "hotspots", "--target-pid", os.getpid(), status=1).stderr
        )
    assert not list(user.folder.glob("r0*"))


def start_launched(user, *options):
    result = user.start_collecting(user.build("phases.c"), options=options)
    return result, int(result.process.stdout.readline())


@pytest.mark.parametrize("attached", [False, True])
def test_a_pause_leaves_its_time_out(user, attached):
    if attached:
        program = start_phases(user)
        result = attach(user, "--target-pid", program.pid, "--start-paused")
    else:
        result, _ = start_launched(user, "--start-paused")
        program = result.process
    for _ in range(2):
        tell(program, "first 0.15")
        tell(program, "thread 0.05")
        assert "paused" in command(result, "status").stdout
        command(result, "resume")
        tell(program, "second 0.1")
        command(result, "mark")
        command(result, "pause")
    program.stdin.close()
    result.process.wait(timeout=30)
    summary = result.summary()
    assert result.times()["second"] == approx(0.2, rel=0.1) and "first" not in result.times()
    assert summary["cpu_seconds"] == approx(0.2, rel=0.06)
    assert 0.4 < summary["paused_seconds"] < summary["elapsed_seconds"] - 0.2
    first_mark, _ = summary["mark_seconds"]
    assert result.times("--time-filter", f":{first_mark}")["second"] == approx(0.1, rel=0.1)


def test_resume_after(user):
    result, _ = start_launched(user, "--resume-after", "0.3")
    wait_until(lambda: "running" in command(result, "status").stdout)
    tell(result.process, "second 0.1")
    wait_for(result)
    assert result.summary()["paused_seconds"] >= 0.3
    assert result.times()["second"] == approx(0.1, rel=0.1)


def test_a_duration_ends_a_program_that_dwell_started(user):
    result = user.collect(user.build("lifecycle.c"), "forever", options=["-d", "0.4"])
    assert not os.path.exists(f"/proc/{result.process.stdout.strip()}")
    assert result.summary()["status"] == "complete" and "SIGTERM" in result.process.stderr


def test_detach_lets_a_program_that_dwell_started_run_on(user):
    result, _ = start_launched(user)
    command(result, "detach")
    assert result.summary()["status"] == "complete"
    tell(result.process, "first 0")
    assert "no collector" in command(result, "pause", status=1).stderr


def test_another_user_cannot_send_commands(root, user):
    result, _ = start_launched(root)
    assert "another user's" in user.dwell("command", "stop", "-r", result.path, status=1).stderr
    assert "running" in command(result, "status").stdout


def test_no_follow_child_keeps_threads_and_drops_processes(user):
    alone = ["--no-follow-child"]
    forked = user.collect(user.build("lifecycle.c"), "fork", options=alone)
    assert (
        forked.summary()["cpu_seconds"] == approx(0.15, rel=0.08) and "after" not in forked.times()
    )
    threaded = user.collect(user.build("threads.c"), "2", "0.1", "0", options=alone)
    assert threaded.times()["work"] == approx(0.2, rel=0.1)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
def test_a_cpu_mask_keeps_the_time_on_those_cpus(user):
    one, other = sorted(os.sched_getaffinity(0))[:2]
    user.build("two_callers.c")
    script = f"taskset -c {one} ./two_callers 0.25; taskset -c {other} ./two_callers 0.5"
    result = user.collect("sh", "-c", script, options=["--cpu-mask", f"{other}-{other}"])
    assert result.summary()["cpu_seconds"] == approx(0.2, rel=0.1)
    assert result.stacks().share("main", "step", "parse") > 0.6


def test_the_programs_folder(user):
    folder = user.make_folder("elsewhere")
    user.write("where", "#!/bin/sh\npwd\n").chmod(0o755)
    result = user.collect("./where", options=["--app-working-dir", "elsewhere"])
    assert result.process.stdout == f"{folder}\n" and result.path.exists()


def test_the_whole_machine(root):
    """In a PID namespace of its own, Dwell keeps only this test's processes."""
    root.build("lifecycle.c")
    root.build("two_callers.c")
    script = """./lifecycle forever | { read pid
        dwell collect hotspots --analyze-system -r all -- ./two_callers; kill $pid; }"""
    root.run("unshare", "-pf", "--mount-proc", "sh", "-c", script)
    result = Result(root, "all")
    stacks = result.stacks()
    assert stacks.seconds("main", "step", "parse") == approx(0.3, rel=0.15)
    assert stacks.seconds("main", "after") > 0.05
    assert stat.S_IMODE(result.path.stat().st_mode) == 0o700


def test_the_program_keeps_its_signals_and_limits_when_the_whole_machine_is_refused(user):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1 or user.uid is None:
        pytest.skip("it needs a user who may not profile the machine")
    limited = ["prlimit", "--nofile=200:"]
    program = ["grep", "-hE", "SigIgn|open files", "/proc/self/status", "/proc/self/limits"]
    _, collect = user.collect_command(*program, options=["--analyze-system", "--no-summary"])

    def state(words):
        _, ignored, *limits = user.run(*limited, *words).stdout.split()
        return int(ignored, 16) % 2**31, limits  # the signals above those are the C library's

    assert state(collect) == state(program)


def test_a_process_whose_main_thread_has_ended_can_be_attached_to(user):
    process = user.start(user.build("main_ends_first.c"))
    wait_until(lambda: "zombie" in Path(f"/proc/{process.pid}/status").read_text())
    result = user.collect(options=["--target-pid", process.pid, "--duration", "0.4"])
    assert result.stacks().seconds("work") > 0.1


def test_a_terminal_gets_a_live_status_line_which_is_then_removed(user):
    shown = on_terminal(user, 100, "dwell", "collect", "hotspots", "--no-summary", "sleep", "1.3")
    assert re.search(r"dwell: running, 1\.\d s elapsed.* samples.*\033\[r", shown, re.S)


@pytest.mark.parametrize(
    "words",
    [
        "-collect hotspots /bin/ls",
        "-collect hotspots -knob accurate-cpu-time-detection=true -no-follow-child"
        " -target-duration-type=medium -no-allow-multiple-runs -data-limit=100"
        " -slow-frames-threshold=40 -fast-frames-threshold=100 --search-dir sym:p=home"
        " --duration 0.2 --target-process target",
        "-r NAME -no-auto-finalize -target-duration-type=long -collect hotspots -- ls",
        "-collect hotspots -target-duration-type=short --no-summary --no-auto-finalize ls",
        "-collect lightweight_hotspots -d 10 ls",
        "-c hotspots -finalization-mode=deferred -r run_@@@{at} ls",
    ],
)
def test_vtunes_command_lines(user, words):
    start_phases(user, name="target")
    (user.folder / "amplxe-cl").symlink_to(user.tools / "dwell")
    user.run("./amplxe-cl", *words.split())
    (result,) = [path.parent.name for path in user.folder.glob("*/data")]
    assert re.fullmatch("r000(hs|lh)|NAME|run_000hs", result)
    for line in (
        f"-finalize -r {result} -search-dir all=home",
        f"-I -search-dir=home:{result} -r {result}",
        f"-report summary -r {result}/{result}.amplxe",
        f"-r {result} -R hotspots",
    ):
        user.run("./amplxe-cl", *line.split())


def test_what_public_job_scripts_ask_of_vtune(user):
    (user.folder / "vtune").symlink_to(user.tools / "dwell")
    program = user.build("two_callers.c", name="a<b")
    knobs = ["sampling-and-waits=hw", "enable-stack-collection=true", "stack-size=2048"]
    options = [word for knob in knobs for word in ("-knob", knob)]
    user.run("./vtune", "-collect", "threading", *options, "-r=./result/thr", program)
    page = user.run("./vtune", *"-report summary -r result/thr -format=html".split()).stdout
    assert page.startswith("<!DOCTYPE html>") and "a&#60;b" in page and "a<b" not in page
    # What gprof2dot takes from each block.
    graph = user.run("./vtune", *"-report gprof-cc -r result/thr -format text".split()).stdout
    primary = r"^\[\d+\]\s+(\d+\.\d+)\s+\d+\.\d+\s+\d+\.\d+\s+(\S+)\s+\[\d+\]$"
    shares = {name: float(share) for share, name in re.findall(primary, graph, re.M)}
    assert shares["step"] == approx(75, abs=5) and "\n \nIndex  Function\n" in graph
