"""dwell-collect alone, on programs that were stripped of all that they could be."""

import os
import re
import shutil

import pytest
from pytest import approx
from support import Result, wait_until

NO_TABLES = ["-fno-asynchronous-unwind-tables", "-Wl,--build-id"]
LACK = "has code with no unwind tables"


def collect(user, name, *words, **how):
    return Result(user, name, user.run("dwell-collect", "hotspots", "-r", name, *words, **how))


def samples_so_far(user, name):
    status = user.dwell("command", "status", "-r", name)
    return int(re.search(r"(\d+) samples", status.stdout + status.stderr)[1])


@pytest.fixture(scope="module")
def firmware(module_user):
    """`app` is stripped; host/ has the build that it came from."""
    module_user.make_folder("host/bin")
    module_user.build("opaque_frame.c", *NO_TABLES, name="host/bin/app")
    module_user.run("strip", "host/bin/app", "-o", "app")
    return module_user


@pytest.mark.release_only
def test_a_root_with_only_the_collector_the_program_and_proc(root):
    bare = root.make_folder("bare")
    shutil.copy(root.tools / "dwell-collect", bare)
    root.make_folder("sysroot")
    root.run("strip", root.build("two_callers.c", "-static", name="sysroot/app"), "-o", "bare/app")
    command = [root.build("in_bare_root.c"), bare, "/dwell-collect", "hotspots", "/app"]
    run = root.run(*command, status=None)
    if run.returncode == 77:
        pytest.skip(f"this machine forbids it: {run.stderr}")
    last_line, kilobytes = run.stderr.splitlines()
    assert run.returncode == 0 and "r000hs is complete" in last_line and "It is good." in last_line
    assert (bare / "dwell-collect").stat().st_size < 2e6
    assert int(kilobytes) * 1024 < 10e6 or os.cpu_count() > 8

    result = Result(root, "bare/r000hs")
    result.finalize("--sysroot", "sysroot")
    assert result.stacks().share("main", "step", "parse") == approx(0.75, abs=0.03)


def test_kernel_functions_are_named_without_their_table(root):
    result = collect(
        root, "result", "--low-memory", "dd", "if=/dev/zero", "of=/dev/null", "count=200000"
    )
    assert any("vfs_read" in stack for stack in result.stacks())
    assert result.times()["[kernel]"] < 0.2 * result.summary()["cpu_seconds"]


def test_without_tables_it_warns_while_the_program_runs(firmware):
    process = firmware.start("dwell-collect", "hotspots", "-r", "warned", "./app", "20")
    assert f"app {LACK}" in process.stderr.readline() and process.poll() is None
    wait_until(lambda: samples_so_far(firmware, "warned") > 100)
    process.terminate()
    *advice, last_line = process.stderr.read().splitlines()
    assert "dwell pack-tables" in advice[0]
    assert "warned is complete, with" in last_line and "stacks are cut" in last_line
    assert Result(firmware, "warned").summary()["whole_stack_share"] < 0.1


@pytest.mark.parametrize("source", ["host", "app.debug"])
def test_tables_are_supplied_by_build_id(firmware, source):
    compressed = ["--only-keep-debug", "--compress-debug-sections"]
    firmware.run("objcopy", *compressed, "host/bin/app", "app.debug")
    assert "1 build." in firmware.dwell("pack-tables", source, "-o", "pack").stderr
    result = collect(firmware, f"with-{source}", "--unwind-tables", "pack", "./app", "0.1")
    assert LACK not in result.process.stderr and "cut" not in result.process.stderr
    result.finalize("--sysroot", "host/bin")
    assert result.stacks().share("main", "opaque", "leaf") > 0.9


def test_a_removed_eh_frame_is_supplied(user):
    user.build("opaque_frame.c", "-Wl,--build-id", name="full")
    user.run("strip", "-R", ".eh_frame", "-R", ".eh_frame_hdr", "full", "-o", "app")
    user.dwell("pack-tables", "full")
    result = collect(user, "result", "--unwind-tables", "tables.unwind", "./app", "0.1")
    result.finalize("--sysroot", ".")
    assert result.summary()["whole_stack_share"] > 0.95


def test_the_tables_of_another_build_are_not_used(firmware):
    firmware.build("opaque_frame.c", *NO_TABLES, "-O1", name="rebuilt")
    firmware.dwell("pack-tables", "rebuilt", "-o", "stale")
    result = collect(firmware, "with-stale", "--unwind-tables", "stale", "./app", "0.05")
    assert "stale lacks them for this build" in result.process.stderr


def test_a_bad_file_of_tables_is_refused_before_the_program_starts(firmware):
    firmware.dwell("pack-tables", "host", "-o", "short")
    os.truncate(firmware.folder / "short", 200)
    for name, cause in ("short", "cut short"), ("app", "not a file of"), ("none", "No such file"):
        result = collect(firmware, "never", "--unwind-tables", name, "echo", "ran", status=2)
        assert cause in result.process.stderr and not result.process.stdout
    assert not result.path.exists()


def test_packing_says_why_it_found_nothing_and_overwrites_no_binary(user):
    user.build("opaque_frame.c", "-Wl,--build-id=none", name="anonymous")
    assert "build ID" in user.dwell("pack-tables", "anonymous", status=1).stderr
    assert "no 64-bit binary" in user.dwell("pack-tables", "home", status=1).stderr
    assert "exists" in user.dwell("pack-tables", "/bin/sh", "-o", "anonymous", status=1).stderr


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_musl_program_has_whole_stacks(user, flags):
    result = user.profile("threads.c", *flags, compiler="musl-gcc", arguments=[2, 0.05, 0])
    assert result.stacks().share("work") > 0.9 and result.summary()["whole_stack_share"] > 0.97
    assert "memset" not in {stack[0] for stack in result.stacks()}, "it has no size, before __clone"
    result = user.profile("two_callers.c", *flags, compiler="musl-gcc", arguments=[0.3])
    assert result.stacks().share("_start") > 0.9


def test_a_musl_programs_signal_handler_has_its_callers(user):
    source = user.write(
        "raises.c",
        """#include <signal.h>
        #include "spin.h"
        KEEP void handler(int number) { SPIN(0.1); }
        int main(void) { signal(SIGUSR1, handler); raise(SIGUSR1); }""",
    )
    stacks = user.profile(source.name, "-static", compiler="musl-gcc").stacks()
    assert stacks.seconds("main", "raise") > 0.08 and stacks.seconds("handler") > 0.08


def test_the_agent_samples_a_musl_program(user):
    program = user.build("held_lock.c", compiler="musl-gcc")
    result = user.collect(program, options=["-k", "sampling-mode=sw"])
    assert result.stacks().seconds("holder") == approx(0.1, abs=0.03)


def test_threading_on_a_musl_program(user):
    program = user.build("held_lock.c", compiler="musl-gcc")
    user.run("dwell-collect", "threading", "-r", "result", program)
    top = Result(user, "result").rows("waits", "--group-by", "function,holder")[0]
    assert (top["Function"], top["Holder"]) == ("wanter", "holder")


@pytest.mark.release_only
def test_a_large_binary_without_a_build_id_takes_little_memory(user):
    program = user.build("two_callers.c", "-Wl,--build-id=none")
    os.truncate(program, 100 << 20)
    program.read_bytes()  # into the page cache: samples are lost while it is first read
    result = collect(user, "large", program, 1)
    assert result.summary()["collector_peak_bytes"] < 20 << 20
    assert result.stacks().share("main") > 0.8
