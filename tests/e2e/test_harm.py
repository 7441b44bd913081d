"""The program behaves as it does without Dwell."""

import os
import signal
import subprocess

import pytest
from pytest import approx
from support import Result, wait_until


@pytest.mark.parametrize("mode", ["waits", "locks", "forks", "sigprof", "blocks", "closes"])
def test_nothing_is_disturbed_and_it_is_still_sampled(user, mode):
    result = user.profile("sensitive.c", arguments=[mode])
    assert result.stacks().seconds("busy") == approx(0.3, rel=0.1)


def test_the_program_inherits_what_it_would_have(user):
    facts = (
        "grep -E '^Sig(Blk|Ign)|^Umask' /proc/self/status; ls /proc/self/fd; ulimit -Sn; ulimit -Sl"
    )
    start = (
        "env",
        "--ignore-signal=HUP",
        "--block-signal=USR2",
        "prlimit",
        "--nofile=500:",
        "--memlock=4000000:",
    )
    _, collect = user.collect_command("sh", "-c", facts)
    # posix_spawn leaves glibc's own signal 32 ignored, and the agent handles it.
    profiled, alone = (
        user.run(*start, *command).stdout.replace("SigIgn:\t000000008", "SigIgn:\t000000000")
        for command in (collect, ["sh", "-c", facts])
    )
    assert profiled == alone


@pytest.mark.parametrize("preload", [{}, {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "help=0"}])
def test_the_dormant_agent_is_not_in_the_environment(user, preload):
    settings = [f"{name}={value}" for name, value in preload.items()]
    printed = user.collect("env", *settings, "sh", "-c", "env").process.stdout.splitlines()
    assert {line for line in printed if line.startswith(("LD_", "ASAN_"))} == set(settings)


def test_input_output_arguments_and_status_are_the_programs(user):
    script = 'cat; printf "[%s]" "$@"; exit 42'
    arguments = ["-r", "two words", "", "--", "'*'"]
    result = user.collect("sh", "-c", script, "sh", *arguments, input="typed", status=42)
    assert result.process.stdout == "typed" + "".join(f"[{each}]" for each in arguments)
    assert "Elapsed Time" in result.process.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once_and_ends_the_collection(user, send, number):
    result = user.start_collecting(user.build("lifecycle.c"), "count-signals")
    result.process.stdout.readline()
    send(result.process.pid, number)
    assert result.process.communicate(timeout=30)[0] == "1\n"
    assert result.process.returncode == 0
    assert result.summary()["status"] == "complete"
    assert result.times()["after"] > 0.09


def test_a_program_that_ignores_the_signal_runs_on_after_the_collection(user):
    result = user.start_collecting(user.build("lifecycle.c"), "until-input")
    result.process.stdout.readline()
    result.process.send_signal(signal.SIGINT)
    assert "still running" in result.process.stderr.readline()
    assert result.summary()["status"] == "complete"
    assert result.process.communicate("\n", timeout=30)[0] == "done\n"


def test_the_program_outlives_a_killed_collector(user):
    result = user.start_collecting(user.build("lifecycle.c"), "until-input")
    result.process.stdout.readline()
    result.process.kill()
    assert result.process.communicate("\n", timeout=30)[0] == "done\n"


def test_a_closed_error_stream_does_not_end_the_collector(user):
    reader, writer = os.pipe()
    os.close(reader)
    result = user.start_collecting(user.build("lifecycle.c"), "_exit", stderr=writer)
    os.close(writer)
    assert result.process.wait(timeout=30) == 7


def test_a_file_size_limit_spares_the_program(user):
    name, collect = user.collect_command("sh", "-c", f"{user.build('two_callers.c')} 3; echo done")
    process = user.run("prlimit", "--fsize=900", *collect)
    assert process.stdout == "done\n"
    assert "File too large" in process.stderr
    assert Result(user, name).summary()["status"] == "interrupted"


def test_a_full_disk_spares_the_program_and_loses_nothing_if_it_is_freed(user):
    if user.run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed here")
    user.build("lifecycle.c")
    user.make_folder("disk")
    script = """
        mount -t tmpfs -o size=2m none disk && head -c 3000000 /dev/zero >disk/filler 2>/dev/null
        dwell collect hotspots -r disk/result -- sh -c './lifecycle; rm disk/filler; ./lifecycle' &&
        cp -r disk/result copy"""
    process = user.run("unshare", "-rm", "sh", "-c", script)
    assert "No space left on device" in process.stderr
    assert Result(user, "copy").times()["before"] == approx(0.3, rel=0.1)


def test_no_process_is_left_behind(user):
    result = user.start_collecting("true", stderr=subprocess.DEVNULL)
    result.process.wait()

    def job_is_gone():
        try:
            os.killpg(result.process.pid, 0)
        except ProcessLookupError:
            return True

    assert wait_until(job_is_gone, seconds=1)
