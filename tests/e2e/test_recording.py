"""A result opens whatever happened to its collector or its files."""

import os
import shutil
import signal
import time

import format_reader
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx
from support import Result, wait_until

RECORDING = "data/0.rec"
SAMPLES_RECORD = 7


def cpu_seconds_of(pid):
    with open(f"/proc/{pid}/schedstat") as clock:
        return int(clock.read().split()[0]) / 1e9


def test_a_running_result_can_be_read_and_survives_kill_9(user):
    result = user.start_collecting(user.build("lifecycle.c"), "forever")
    pid = int(result.process.stdout.readline())
    wait_until(lambda: result.summary()["samples"] > 300)
    assert result.summary()["status"] == "running"
    assert "before" in result.times()

    wait_until(lambda: cpu_seconds_of(pid) > 2)
    used = cpu_seconds_of(pid)
    os.killpg(result.process.pid, signal.SIGKILL)
    result.process.wait()
    summary = result.summary()
    assert summary["status"] == "interrupted"
    assert used - 1 < summary["cpu_seconds"] < used + 0.1
    assert result.stacks().seconds("main", "after") > used - 1.2


def test_kernel_time_survives_kill_9(user):
    result = user.start_collecting("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M")
    wait_until(
        lambda: (result.path / RECORDING).exists() and (result.path / RECORDING).stat().st_size
    )
    wait_until(lambda: result.summary()["cpu_seconds"] > 0.5)
    os.killpg(result.process.pid, signal.SIGKILL)
    result.process.wait()
    assert result.times(by="Module")["[kernel]"] > 0.9 * result.summary()["cpu_seconds"]


def test_lost_samples_keep_their_time(user):
    result = user.start_collecting(user.build("lifecycle.c"), "until-input")
    pid = int(result.process.stdout.readline())
    result.process.send_signal(signal.SIGSTOP)
    result.process.stdin.write("\n")
    result.process.stdin.flush()
    result.process.stdout.readline()
    used = cpu_seconds_of(pid)
    time.sleep(0.05)
    result.process.send_signal(signal.SIGCONT)
    result.process.communicate(timeout=30)
    summary = result.summary()
    assert summary["cpu_seconds"] == approx(used, rel=0.04)
    assert result.times()["[lost]"] == approx(summary["lost_samples"] / 1000, abs=0.005)


def test_no_stack_memory_or_environment_is_stored(user):
    secret = "correct-horse-battery-staple"
    result = user.collect(user.build("secret.c"), env={"SECRET": secret})
    files = [path.read_bytes() for path in result.path.rglob("*") if path.is_file()]
    plain = [format_reader.contents(data) if data.startswith(b"DWELL") else data for data in files]
    assert any(b"secret" in data for data in plain)
    assert not any(secret.encode() in data for data in plain)


@pytest.fixture(scope="module")
def stored(module_user):
    return module_user.profile("two_callers.c", arguments=["5"])


def copy_of(stored, recording=None):
    shutil.rmtree(stored.user.folder / "copy", ignore_errors=True)
    stored.user.run("cp", "-r", stored.path, "copy")
    if recording is not None:
        (stored.user.folder / "copy" / RECORDING).write_bytes(recording)
    return Result(stored.user, "copy")


def test_the_format_is_as_documented(stored):
    data = (stored.path / RECORDING).read_bytes()
    assert data.startswith(b"DWELLREC\2\0\0\0")
    batches = [payload for kind, payload in format_reader.records(data) if kind == SAMPLES_RECORD]
    assert (
        sum(format_reader.varint(batch, 0)[0] for batch in batches) == stored.summary()["samples"]
    )


QUICK = settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@QUICK
@given(share=st.floats(0, 1, exclude_max=True))
def test_any_prefix_opens_with_its_whole_chunks(stored, share):
    data = (stored.path / RECORDING).read_bytes()
    ends = [end for _, end in format_reader.chunk_spans(data)]
    length = ends[0] + int(share * (len(data) - ends[0]))
    whole = data[: max(end for end in ends if end <= length)]
    batches = [payload for kind, payload in format_reader.records(whole) if kind == SAMPLES_RECORD]
    summary = copy_of(stored, data[:length]).summary()
    assert summary["status"] == "interrupted"
    assert summary["samples"] == sum(format_reader.varint(batch, 0)[0] for batch in batches)


@QUICK
@given(share=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7))
def test_a_damaged_chunk_is_reported_and_the_others_are_kept(stored, share, bit):
    data = bytearray((stored.path / RECORDING).read_bytes())
    spans = list(format_reader.chunk_spans(data))
    data[spans[1][0] + int(share * (spans[-1][0] - spans[1][0]))] ^= 1 << bit
    result = copy_of(stored, data)
    summary = result.summary()
    assert summary["damaged_bytes"] > 0 and "damaged" in result.shortfalls()
    assert 0 < summary["samples"] < stored.summary()["samples"]
    assert summary["cpu_seconds"] == approx(2, rel=0.04)


@pytest.mark.parametrize(
    "spoil, cause, remedy",
    [
        (lambda data: b"", "nothing recorded", "Collect again"),
        (lambda data: bytes(len(data)), "damaged", "collect again"),
        (lambda data: data[:40], "damaged", "collect again"),
        (lambda data: data[:8] + b"\x63" + data[9:], "newer format", "Upgrade"),
    ],
)
def test_an_unreadable_recording_gets_its_cause_and_is_left_alone(stored, spoil, cause, remedy):
    spoiled = spoil((stored.path / RECORDING).read_bytes())
    result = copy_of(stored, spoiled)
    for action in (["report", "summary"], ["finalize"], ["export", "folded"]):
        message = stored.user.dwell(*action, "-r", result.path, status=1).stderr
        assert cause in message and remedy in message
    assert (result.path / RECORDING).read_bytes() == spoiled


def test_damaged_names_are_looked_up_again(stored):
    result = copy_of(stored)
    (result.path / "names").write_bytes((result.path / "names").read_bytes()[:50])
    assert result.times() == stored.times()


def test_collecting_and_finalizing_can_be_split(user):
    user.run("dwell-collect", "hotspots", "-r", "bare", user.build("two_callers.c"), "0.3")
    user.dwell("collect", "hotspots", "-no-auto-finalize", "-r", "later", "./two_callers", "0.3")
    assert not list(user.folder.glob("*/names"))
    user.dwell("finalize", "-r", "later")
    assert Result(user, "bare").times().most_common(1)[0][0] == "parse"
    (user.folder / "two_callers").unlink()
    for name in ("bare", "later"):
        assert Result(user, name).stacks().share("main", "step", "parse") > 0.6


def test_a_read_only_result_opens(user):
    result = user.collect(user.build("two_callers.c"), "0.3", options=["--no-auto-finalize"])
    result.path.chmod(0o555)
    assert result.times().most_common(1)[0][0] == "parse"
    assert "Permission denied" in result.finalize(status=1).stderr
    result.path.chmod(0o755)
