"""Stacks are whole, or say that they are not. They never have a wrong caller."""

import pytest
from pytest import approx


@pytest.fixture(scope="module")
def run_case(module_user):
    program = module_user.build("stacks.c")
    return lambda case: module_user.collect(program, case)


def test_time_is_split_between_callers(user):
    stacks = user.profile("two_callers.c").stacks()
    assert stacks.share("step", "parse") == approx(0.75, abs=0.03)
    assert stacks.seconds("_start") == approx(0.4, rel=0.05)


BEYOND_THE_COPY = pytest.mark.parametrize(
    "case, calls",
    [
        ("big_frame", ["big_frame"]),
        ("untouched", ["untouched", "untouched_inner"]),
        ("deep", ["deep", *["descend"] * 5001]),
    ],
)


def whole_time_in_leaf(result, truth):
    """Fails if any stack has a wrong caller."""
    stacks = {stack: time for stack, time in result.stacks().items() if stack[-1] == "leaf"}
    assert sum(stacks.values()) == approx(0.2, rel=0.1)
    for stack in stacks:
        known = stack[1:] if stack[0] == "[truncated]" else stack[-len(truth) :]
        assert known == truth[-len(known) :]
    return sum(time for stack, time in stacks.items() if stack[0] == "_start")


@BEYOND_THE_COPY
def test_a_stack_beyond_the_copy_is_whole(run_case, case, calls):
    assert whole_time_in_leaf(run_case(case), ("main", *calls, "leaf")) > 0.17


@pytest.mark.release_only
@pytest.mark.parametrize("sampler", ["auto", "sw"])
def test_huge_frames_that_take_turns_get_enough_samples_for_their_shares(user, sampler):
    options = ["--knob", f"sampling-mode={sampler}"]
    result = user.collect(user.build("huge_frames.c"), options=options)
    stacks = result.stacks()
    fixed, varying = (stacks.share("main", name, "leaf") for name in ("fixed", "varying"))
    assert varying / (fixed + varying) == approx(0.75, abs=0.07)
    assert result.summary()["samples"] > 400 and result.summary()["whole_stack_share"] > 0.99


@BEYOND_THE_COPY
def test_in_a_static_program_it_is_cut_and_says_so(user, case, calls):
    result = user.profile("stacks.c", "-static", arguments=[case])
    assert whole_time_in_leaf(result, ("main", *calls, "leaf")) == 0
    assert result.summary()["whole_stack_share"] < 0.1
    assert "[truncated]" in result.shortfalls()


@pytest.mark.parametrize("megabytes", [2, 200])
def test_fortran_arrays_on_the_stacks_of_openmp_threads(user, megabytes):
    program = user.build("stack_arrays.f90", "-fopenmp", "-fstack-arrays")
    script = f"ulimit -s unlimited; OMP_STACKSIZE=300M OMP_NUM_THREADS=2 {program} {megabytes}"
    stacks = user.collect("sh", "-c", script).stacks()
    assert stacks.seconds("left", "relax") / stacks.seconds("relax") == approx(0.25, abs=0.08)
    assert stacks.seconds("right", "relax") / stacks.seconds("relax") == approx(0.75, abs=0.08)


def test_a_deep_thread_keeps_its_waits_and_survives_exec(user):
    result = user.profile("deep_and_sensitive.c")
    assert result.process.stdout == "replaced\n"
    assert result.stacks().seconds("main", "in_large_frame", "busy") == approx(0.3, rel=0.15)


def test_recursion_counts_once_in_total_time(run_case):
    result = run_case("shallow")
    assert result.stacks().share("main", "shallow", *["descend"] * 101, "leaf") > 0.9
    rows = [row for row in result.rows("gprof-cc") if row["Function"] == "descend"]
    assert [float(row["Inclusive Time"]) for row in rows] == approx([0.2] * len(rows), rel=0.1)


def test_a_realigned_stack(run_case):
    assert (
        run_case("realigned").stacks().share("main", "realigned", "realigned_inner", "leaf") > 0.9
    )


def test_a_signal_handler_hangs_from_the_code_that_it_interrupted(run_case):
    stacks = run_case("signalled").stacks()
    assert stacks.seconds("__restore_rt", "handler", "leaf") == approx(0.2, rel=0.1)
    assert stacks.seconds("main", "signalled") >= stacks.seconds("handler")


def test_a_handler_on_its_own_stack_hangs_from_the_code_that_it_interrupted(run_case):
    assert run_case("signalled_elsewhere").stacks().share("main", "signalled_elsewhere") > 0.85


def test_in_a_static_program_that_handler_is_cut_for_that_reason(user):
    result = user.profile("stacks.c", "-static", arguments=["signalled_elsewhere"])
    assert result.stacks().share("[truncated]") > 0.9 and "another stack" in result.shortfalls()


@pytest.mark.release_only
def test_deep_programs_that_start_late_lose_no_samples(user):
    source = user.write(
        "brief.c",
        """#include "spin.h"
        int main(void)
        {
            volatile char array[100000];
            for (int i = 0; i < 100000; i++)
                array[i] = 1;
            SPIN(0.15);
        }""",
    )
    program = user.build(source.name)
    result = user.collect("sh", "-c", f"sleep 1; for i in 1 2 3 4 5 6; do {program}; done")
    assert result.summary()["lost_samples"] == 0


def test_a_coroutine_has_a_stack_of_its_own(run_case):
    result = run_case("coroutine")
    assert result.stacks().share("__start_context", "coroutine_body", "leaf") > 0.9
    assert result.summary()["whole_stack_share"] == 1


def test_the_vdso_is_named_under_its_caller(run_case):
    result = run_case("reads_clock")
    top = result.rows("hotspots")[0]
    assert top["Module"] == "[vdso]" and "clock_gettime" in top["Function"]
    assert result.stacks().share("main", "reads_clock") > 0.9


@pytest.mark.parametrize(
    "flags",
    [
        "-fno-asynchronous-unwind-tables",
        "-fno-asynchronous-unwind-tables -gz",
        "-Wl,--no-eh-frame-hdr",
        "-g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer",
        "-g0 -fno-asynchronous-unwind-tables -O0",
        "-g0 -fno-asynchronous-unwind-tables",
    ],
)
def test_stacks_are_whole_whatever_tables_there_are(user, flags):
    result = user.profile("two_callers.c", *flags.split(), arguments=["0.5"])
    assert result.stacks().share("main", "step", "parse") == approx(0.75, abs=0.05)
    assert result.summary()["whole_stack_share"] == 1


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]])
def test_go(user, flags):
    user.run("go", "build", *flags, "-o", "go", user.tools / "programs/goroutines.go")
    result = user.collect("./go")
    assert result.stacks().share("main.worker", "main.leaf") > 0.8
    assert result.summary()["whole_stack_share"] > 0.9


def test_exceptions(user):
    result = user.profile("throws.cpp")
    assert result.stacks().share("main") > 0.9
    assert result.summary()["whole_stack_share"] > 0.99


@pytest.mark.parametrize(
    "command, environment",
    [
        ("openssl speed -seconds 1 -bytes 8192 sha256", {}),
        ("openssl speed -seconds 1 rsa2048", {}),
        ("for i in $(seq 40); do sqlite3 -version; done", {"LD_BIND_NOT": "1"}),
    ],
)
def test_hand_written_code_and_lazy_binding(user, command, environment):
    result = user.collect(
        "sh", "-c", command, env=environment, options=["-k", "sampling-interval=0.2"]
    )
    summary = result.summary()
    assert summary["samples"] > 50
    assert (
        summary["stacks_without_unwind_rule"] + summary["stacks_with_bad_frame"]
        <= 0.001 * summary["samples"]
    )


def test_sqlite_as_it_is_shipped(user):
    query = """with recursive n(i) as (select 1 union all select i + 1 from n where i < 600000)
               select count(distinct hex(i * 7919 % 100003)) from n"""
    result = user.collect("sqlite3", ":memory:", query)
    assert result.process.stdout == "100003\n"
    assert result.summary()["whole_stack_share"] >= 0.99
    assert result.stacks().share("sqlite3_step", "sqlite3VdbeExec") > 0.85


def test_vfork_sampled_in_the_kernel_reaches_main(root):
    result = root.profile("stacks.c", arguments=["vforks"])
    stacks = result.stacks()
    in_vfork = {stack for stack in stacks if "vfork" in stack}
    assert in_vfork and all("main" in stack for stack in in_vfork)
    assert any(
        row["Module"] == "[kernel]" and row["Function"] != "[kernel]"
        for row in result.rows("hotspots")
    )
