"""Kills at random moments, and machines that are short of something.

`make faults` runs 1,000 kills; DWELL_KILLS says how many.
"""

import os
import random
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import Result

KILLS = int(os.environ.get("DWELL_KILLS", 12))
ALWAYS_THINNING = ["--knob", "sampling-interval=0.1", "--data-limit=0.1"]


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def cpu_seconds_of_children(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in children) / 1e9


@pytest.fixture(scope="module")
def ever_new(module_user):
    return module_user.build("ever_new.c")


@pytest.mark.parametrize("seed", range(KILLS // 2))
def test_a_killed_collector_loses_at_most_a_second(user, ever_new, seed):
    analysis, options = [("hotspots", ALWAYS_THINNING), ("hotspots", []), ("threading", [])][
        seed % 3
    ]
    result = user.start_collecting(ever_new, "stacks", 60, options=options, analysis=analysis)
    # As many kills fall in the first 50 ms as after them.
    time.sleep(0.001 * 2500 ** random.Random(seed).random())
    used = cpu_seconds_of_children(result.process.pid)
    kill(result.process)
    recording = result.path / "data/0.rec"
    if not recording.exists() or not recording.stat().st_size:
        assert used < 0.005, "the program ran, and left no result"
        if recording.parent.exists():
            refusal = user.dwell("report", "summary", "-r", result.path, status=1).stderr
            assert "had not yet started the program" in refusal
        return
    summary = result.summary()
    assert summary["status"] == "interrupted"
    assert summary["cpu_seconds"] > used - 1


@pytest.fixture(scope="module")
def unfinalized(module_user):
    """A result, how long it takes to finalize, and the stacks that this gives."""
    source = module_user.write("table.cpp", '#include <regex>\nstd::regex any{"."};\n')
    raw = module_user.collect("g++", "-c", source, options=["--no-auto-finalize"])
    whole = copy_of(raw, "whole")
    start = time.monotonic()
    whole.finalize()
    return raw, time.monotonic() - start, whole.stacks()


def copy_of(result, name):
    shutil.rmtree(result.user.folder / name, ignore_errors=True)
    result.user.run("cp", "-r", result.path, name)
    return Result(result.user, name)


@pytest.mark.parametrize("seed", range(KILLS // 2))
def test_a_killed_finalize_loses_nothing(unfinalized, seed):
    raw, seconds, stacks = unfinalized
    result = copy_of(raw, "copy")
    process = raw.user.start("dwell", "finalize", "-r", result.path)
    time.sleep(random.Random(seed).uniform(0, seconds))
    kill(process)
    assert result.stacks() == stacks


def test_finalizes_at_once_agree(unfinalized):
    raw, _, stacks = unfinalized
    result = copy_of(raw, "copy")
    processes = [raw.user.start("dwell", "finalize", "-r", result.path) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert result.stacks() == stacks
    assert sorted(os.listdir(result.path)) == sorted(os.listdir(raw.user.folder / "whole"))


def with_descriptors(count, command):
    return ["prlimit", f"--nofile={count}", *command]


@pytest.mark.parametrize("count", [6, 9, 12, 16, 20, 24, 32])
def test_too_few_descriptors_give_a_true_result_or_their_name(user, ever_new, count):
    name, command = user.collect_command(ever_new, "stacks", 0.1)
    done = user.run(*with_descriptors(count, command), status=None)
    if done.returncode:
        assert "ulimit -n" in done.stderr and count < 32
    else:
        result = Result(user, name)
        assert result.stacks().seconds("main", "burn") > 0.15 or "ulimit -n" in done.stderr


@pytest.mark.parametrize("count", [5, 6, 8])
def test_finalizing_with_too_few_descriptors_spoils_nothing(unfinalized, count):
    raw, _, stacks = unfinalized
    result = copy_of(raw, "copy")
    raw.user.run(*with_descriptors(count, ["dwell", "finalize", "-r", result.path]), status=None)
    assert result.stacks() == stacks
