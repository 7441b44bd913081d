"""The in-process sampler gives the same profile as perf events, and does no harm."""

import signal

import pytest
from pytest import approx
from support import Result

SW = ["--knob", "sampling-mode=sw"]


def sample(user, *program, options=(), **how):
    return user.collect(*program, options=[*SW, *options], **how)


def test_it_takes_over_when_perf_events_are_refused(user):
    name, collect = user.collect_command(user.build("two_callers.c"))
    process = user.run(user.build("no_perf_events.c"), *collect)
    assert "refused perf events" in process.stderr and "in-process sampler" in process.stderr
    result = Result(user, name)
    assert result.summary()["sampler"] == "in-process"
    assert result.summary()["cpu_seconds"] == approx(0.4, rel=0.04)
    assert result.stacks().share("main", "step", "parse") == approx(0.75, abs=0.05)


@pytest.mark.parametrize("mode", ["waits", "locks", "forks", "sigprof", "blocks", "closes"])
def test_nothing_is_disturbed_and_it_is_still_sampled(user, mode):
    result = sample(user, user.build("sensitive.c"), mode)
    assert result.stacks().seconds("busy") == approx(0.3, rel=0.15)


@pytest.mark.parametrize(
    "case, calls",
    [
        ("untouched", ["untouched", "untouched_inner"]),
        ("deep", ["deep", *["descend"] * 5001]),
    ],
)
def test_deep_stacks_are_whole(user, case, calls):
    assert sample(user, user.build("stacks.c"), case).stacks().share("main", *calls, "leaf") > 0.9


def build_huge_frames(user, megabytes):
    source = (user.tools / "programs/stacks.c").read_text()
    user.write("huge.c", source.replace("array[20000]", f"array[{megabytes} << 20]"))
    return user.build("huge.c")


def test_a_frame_of_200_megabytes(user):
    result = sample(user, "prlimit", "--stack=600000000", build_huge_frames(user, 200), "untouched")
    assert result.stacks().share("main", "untouched", "untouched_inner", "leaf") > 0.8


def test_each_thread_matches_its_own_clock(user):
    result = sample(user, user.build("threads.c"), "3", "0.05", "0.05")
    times = result.times("--group-by", "thread-id", by="TID")
    for tid, clock in map(str.split, result.process.stdout.splitlines()):
        assert times[tid] == approx(float(clock), rel=0.05)
    assert result.summary()["whole_stack_share"] == 1


def test_children_are_followed_through_an_emptied_environment(user):
    script = f"env -i {user.build('lifecycle.c')} fork; true"
    stacks = sample(user, "sh", "-c", script).stacks()
    assert stacks.seconds("main", "after") == approx(0.1, rel=0.15)
    assert not sample(user, "sh", "-c", script, options=["--no-follow-child"]).times()["before"]


def test_exec_in_a_thread(user):
    programs = user.build("lifecycle.c"), "exec-in-thread", user.build("two_callers.c"), "0.5"
    times = sample(user, *programs).times("--group-by", "process", by="Process")
    assert (times["lifecycle"], times["two_callers"]) == approx((0.15, 0.2), rel=0.15)


def test_libraries_at_one_address_each_get_their_time(user):
    first, second = (user.build("library.c", "-shared", "-fPIC", name=n) for n in ("a.so", "b.so"))
    result = sample(user, user.build("loader.c"), first, "0.1", second, "0.2")
    assert len(set(result.process.stdout.split())) == 1
    times = result.times("--group-by", "module", by="Module")
    assert (times["a.so"], times["b.so"]) == approx((0.1, 0.2), rel=0.15)


def test_samples_survive_sigkill(user):
    result = sample(user, user.build("lifecycle.c"), signal.SIGKILL.value, status=137)
    assert result.times()["before"] == approx(0.15, rel=0.15)


def test_the_program_outlives_a_killed_collector(user):
    result = user.start_collecting(user.build("lifecycle.c"), "until-input", options=SW)
    result.process.stdout.readline()
    result.process.kill()
    assert result.process.communicate("\n", timeout=30)[0] == "done\n"


def test_a_sanitized_program(user):
    result = sample(user, user.build("threads.c", "-fsanitize=address"), "2", "0.1", "0")
    assert result.times()["work"] == approx(0.2, rel=0.15)


def test_a_static_program_is_refused_and_a_static_child_runs(user):
    program = user.build("two_callers.c", "-static")
    assert "statically linked" in sample(user, program, status=1).process.stderr
    assert sample(user, "sh", "-c", f"{program} 0.1 && echo ran").process.stdout == "ran\n"


def test_threads_on_small_stacks_can_be_cancelled(user):
    result = sample(user, user.build("agent_cancels.c"))
    assert result.times()["afterwards"] == approx(0.2, rel=0.15)


def test_a_stuck_collector_does_not_hold_up_a_deep_program(user):
    script = f"echo; read go; ulimit -s 65536; {build_huge_frames(user, 2)} untouched; echo done"
    result = user.start_collecting("sh", "-c", script, options=SW)
    result.process.stdout.readline()
    result.process.send_signal(signal.SIGSTOP)
    print(file=result.process.stdin, flush=True)
    assert result.process.stdout.readline() == "done\n"
    result.process.send_signal(signal.SIGCONT)
    result.process.communicate(timeout=30)
    assert result.stacks().seconds("[truncated]", "untouched_inner") == approx(0.2, rel=0.15)


def test_a_paused_collection_takes_no_samples(user):
    result = sample(user, user.build("lifecycle.c"), options=["--start-paused"])
    assert result.summary()["samples"] == 0


def test_go(user):
    source = user.tools / "programs/goroutines.go"
    user.run("go", "build", "-ldflags=-linkmode=external", "-o", "go", source)
    assert sample(user, "./go").stacks().share("main.worker", "main.leaf") > 0.8


def test_resuming_takes_samples_again(user):
    options = [*SW, "--resume-after=0.3"]
    result = user.collect("sh", "-c", f"sleep 0.5; {user.build('two_callers.c')}", options=options)
    assert result.stacks().seconds("parse") == approx(0.4, rel=0.1)


@pytest.mark.release_only
def test_2000_threads(user):
    result = user.collect(user.build("threads.c"), "2000", "0.0005", "0", options=SW)
    summary = result.summary()
    assert summary["threads"] == 2001 and summary["lost_samples"] == 0


def test_a_loop_of_throws(user):
    assert user.collect(user.build("throws.cpp"), options=SW).stacks().share("main") > 0.9


def test_a_set_user_id_program_is_refused_by_name(user):
    refusal = user.collect("/usr/bin/su", "--version", options=SW, status=1).process.stderr
    assert "set-user-ID" in refusal


def test_a_32_bit_program_is_refused_by_name(user):
    program = user.build("two_callers.c")
    image = program.read_bytes()
    program.write_bytes(image[:4] + b"\1" + image[5:])
    assert "32-bit" in user.collect(program, options=SW, status=1).process.stderr


def test_a_file_size_limit_spares_the_program(user):
    script = f"{user.build('two_callers.c')} 3; echo done"
    _, collect = user.collect_command("sh", "-c", script, options=SW)
    assert user.run("prlimit", "--fsize=500", *collect).stdout == "done\n"
