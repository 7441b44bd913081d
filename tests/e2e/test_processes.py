"""Every thread and process is followed, and all its CPU time is there."""

import os
import signal

import pytest
from pytest import approx


def collect_charged(user, *command, **how):
    """The result, and the user and system time that the kernel itself counted."""
    result = user.collect(user.build("charged.c"), "charged.txt", *command, **how)
    return (result, *map(float, (user.folder / "charged.txt").read_text().split()))


def test_fork_without_exec(user):
    result = user.profile("lifecycle.c", arguments=["fork"])
    assert result.stacks().seconds("main", "after") == approx(0.1, rel=0.1)
    by_process = result.times("--group-by", "process-id", by="PID")
    assert [time for _, time in by_process.most_common(2)] == approx([0.15, 0.1], rel=0.1)


@pytest.mark.parametrize("mode", ["exec", "exec-in-thread"])
def test_exec_starts_a_new_program(user, mode):
    result = user.profile("lifecycle.c", arguments=[mode, user.build("two_callers.c"), "0.5"])
    by_process = result.times("--group-by", "process", by="Process")
    assert (by_process["lifecycle"], by_process["two_callers"]) == approx((0.15, 0.2), rel=0.1)
    assert result.summary()["cpu_seconds"] == approx(0.35, rel=0.05)


def test_a_thread_that_keeps_starting_others_is_sampled(user):
    one_cpu = min(os.sched_getaffinity(0))
    result = user.collect("taskset", "-c", one_cpu, user.build("lifecycle.c"), "spawn")
    assert result.times()["between_threads"] > 0.25


def test_make_of_many_files(user):
    for number in range(100):
        user.write(
            f"unit{number}.c", f"#include <stdio.h>\nint f{number}(void) {{ return puts(0); }}\n"
        )
    user.write("Makefile", "all: $(patsubst %.c,%.o,$(wildcard unit*.c))\n")
    result, *charged = collect_charged(user, "make", "-s", "-j2")
    summary = result.summary()
    assert summary["cpu_seconds"] == approx(sum(charged), rel=0.03)
    assert summary["whole_stack_share"] > 0.99 and summary["lost_samples"] == 0
    processes = [row["Process"] for row in result.rows("hotspots", "--group-by", "process")]
    assert processes.count("cc1") == 100


def thread_clocks(result):
    return {tid: float(time) for tid, time in map(str.split, result.process.stdout.splitlines())}


def test_each_thread_matches_its_own_clock(user):
    result = user.profile("threads.c", arguments=["4", "0.05", "0.05"])
    times = result.times("--group-by", "thread-id", by="TID")
    for tid, clock in thread_clocks(result).items():
        assert times[tid] == approx(clock, rel=0.05)
    assert result.rows("hotspots", "--group-by", "thread")[0]["Thread"].startswith(
        "worker-3 (TID: "
    )
    assert result.summary()["threads"] == 5


@pytest.mark.release_only
def test_two_thousand_busy_threads(user):
    result, *charged = collect_charged(user, user.build("threads.c"), "2000", "0.005", "0")
    summary = result.summary()
    assert summary["cpu_seconds"] == approx(sum(charged), rel=0.03)
    assert summary["threads"] == 2002
    assert summary["collector_peak_bytes"] < 50 << 20
    times = result.times("--group-by", "thread-id", by="TID")
    close = [times[tid] == approx(clock, rel=0.15) for tid, clock in thread_clocks(result).items()]
    assert sum(close) > 0.95 * 2000


@pytest.mark.release_only
def test_dear_samples_beside_an_idle_pool_are_not_lost(user):
    often = ["--knob", "sampling-interval=0.25"]
    result = user.collect(user.build("idle_pool.c"), 100 * os.cpu_count(), 4, options=often)
    assert result.stacks().seconds("busy") == approx(4, rel=0.05)


@pytest.mark.parametrize(
    "mode, status, story",
    [
        (signal.SIGKILL.value, 137, "killed by signal 9 (SIGKILL)"),
        (signal.SIGSEGV.value, 139, "killed by signal 11 (SIGSEGV)"),
        ("_exit", 7, "exited with status 7"),
    ],
)
def test_a_sudden_end_keeps_all_samples_and_is_told(user, mode, status, story):
    result = user.collect(user.build("lifecycle.c"), mode, status=status)
    assert result.times()["before"] == approx(0.15, rel=0.1)
    assert story in result.process.stderr
    assert result.summary()["status"] == "complete"


DD = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=150")


def may_sample_kernel():
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        return int(setting.read()) < 2


@pytest.mark.skipif(may_sample_kernel(), reason="ordinary users may sample the kernel here")
def test_kernel_time_is_counted_without_privileges(user):
    result, in_user, in_kernel = collect_charged(user, *DD)
    assert result.summary()["cpu_seconds"] == approx(in_user + in_kernel, rel=0.03)
    assert result.times()["[kernel]"] == approx(in_kernel, rel=0.1)
    assert "perf_event_paranoid" in result.shortfalls()


def test_kernel_frames_appear_where_permitted(root):
    result, *charged = collect_charged(root, *DD)
    assert result.summary()["cpu_seconds"] == approx(sum(charged), rel=0.03)
    assert result.stacks().share("vfs_read") > 0.9
    in_kernel = result.rows("hotspots", "--group-by=address", "--filter=module=[kernel]")
    assert {row["Address"] for row in in_kernel} == {"[Unknown]"}


def test_processes_too_brief_to_sample_are_still_counted(user):
    loop = "for i in $(seq 300); do /bin/true; done"
    result, *charged = collect_charged(
        user, "sh", "-c", loop, options=["-k", "sampling-interval=20"]
    )
    assert result.summary()["cpu_seconds"] == approx(sum(charged), rel=0.03)
    assert result.times()["[unsampled]"] > 0.4 * sum(charged)
    assert "sampling-interval=2 " in result.shortfalls()


@pytest.mark.parametrize("milliseconds", [0.25, 10])
def test_the_interval_sets_the_samples_and_not_the_time(user, milliseconds):
    options = ["--knob", f"sampling-interval={milliseconds}"]
    summary = user.collect(user.build("two_callers.c"), options=options).summary()
    assert summary["samples"] + summary["lost_samples"] == approx(400 / milliseconds, rel=0.1)
    assert summary["cpu_seconds"] == approx(0.4, rel=0.04)


def test_little_locked_memory_is_enough(user):
    name, command = user.collect_command(user.build("two_callers.c"))
    user.run("prlimit", "--memlock=65536", *command)
    assert "parse" in user.dwell("report", "hotspots", "-r", name).stdout


def test_an_orphans_time_is_counted(user):
    result = user.collect("sh", "-c", f"({user.build('two_callers.c')} &) | cat")
    assert result.summary()["cpu_seconds"] > 0.4 * 0.97


def test_a_process_left_running_is_mentioned(user):
    result = user.collect("sh", "-c", "sleep 1 >/dev/null 2>&1 &")
    assert "1 of the program's processes ran on" in result.shortfalls()
