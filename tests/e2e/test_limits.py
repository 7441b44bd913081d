"""--data-limit and --ring-buffer, and results of earlier format versions."""

import os
import signal
import time
from contextlib import suppress

import format_reader
import pytest
from pytest import approx
from support import wait_until

SEGMENT_RECORD = 14
OFTEN = ["--knob", "sampling-interval=0.1"]


def data_size(result):
    size = 0
    for path in result.path.glob("data/*"):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


@pytest.mark.parametrize("mode", ["stacks", "processes", "threads"])
def test_a_size_limit_keeps_the_whole_run_and_its_totals(user, mode):
    program = user.build("ever_new.c")
    result = user.start_collecting(program, mode, 1.2, options=[*OFTEN, "--data-limit=0.12"])
    output, _ = result.process.communicate()
    (early, first_count), (late, second_count) = (
        map(float, line.split()) for line in output.splitlines()
    )
    assert data_size(result) <= 120_000
    summary, stacks = result.summary(), result.stacks()
    assert "thinned" in result.shortfalls()
    assert summary["status"] == "complete" and summary["damaged_bytes"] == 0
    assert summary["cpu_seconds"] == approx(early + late, rel=0.03)
    assert summary["threads"] == (1 if mode == "stacks" else first_count + second_count + 1)
    work = stacks.seconds("early") + stacks.seconds("late")
    assert stacks.seconds("early") / work == approx(0.5, abs=0.03 if mode == "stacks" else 0.1)
    beginning = result.stacks("--time-filter", ":1")
    assert beginning.seconds("early") > 0 and beginning.seconds("late") == 0


def test_both_copies_stay_within_the_limit_and_a_kill_leaves_a_result(user):
    program = user.build("ever_new.c")
    options = ["--knob", "sampling-interval=0.5", "--data-limit=0.3"]
    result = user.start_collecting(program, "stacks", 60, options=options)
    recording, sizes = result.path / "data/0.rec", []
    first_file = wait_until(lambda: recording.exists() and recording.stat().st_ino)
    wait_until(lambda: sizes.append(data_size(result)) or recording.stat().st_ino != first_file)
    time.sleep(0.8)
    os.killpg(result.process.pid, signal.SIGKILL)
    result.process.wait()
    assert max(sizes) <= 300_000
    summary = result.summary()
    assert summary["status"] == "interrupted" and summary["damaged_bytes"] == 0
    assert result.stacks().share("main", "burn", "early") > 0.9


@pytest.mark.parametrize("sampler", ["auto", "sw"])
def test_a_ring_buffer_keeps_the_end_of_the_run(user, sampler):
    options = ["--ring-buffer=0.5", "--knob", f"sampling-mode={sampler}"]
    result = user.collect(user.build("ever_new.c"), "stacks", 1.2, options=options)
    summary, stacks = result.summary(), result.stacks()
    assert summary["elapsed_seconds"] == approx(0.5, abs=0.001)
    assert 0.1 < summary["cpu_seconds"] < 0.53
    assert stacks.share("late") > 0.9 and "early" not in stacks.names()
    stored = list(format_reader.records((result.path / "data/0.rec").read_bytes()))
    segments = [payload for kind, payload in stored if kind == SEGMENT_RECORD]
    assert min(segments) > b"\1", "the first segment is still on the disk"


def test_a_ring_buffer_cuts_time_in_the_kernel_too(user):
    options = ["--ring-buffer=0.3", "--duration=1.2"]
    result = user.collect("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", options=options)
    assert 0.05 < result.summary()["cpu_seconds"] < 0.36
