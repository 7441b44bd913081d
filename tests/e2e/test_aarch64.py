"""Collected on an emulated AArch64 board with BusyBox, and read on this machine."""

import re
import subprocess

import pytest
from emulator import Guest
from listings import line_of
from perf_data import event_counts
from pytest import approx
from support import PROJECT

pytestmark = pytest.mark.release_only

PROTECTED = "-mbranch-protection=standard"
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer"]
CLANG = {"compiler": "clang"}
FOR_CLANG = "--target=aarch64-linux-gnu"
BRIEF_BUILDS = {
    "gcc": ([PROTECTED], {}),
    "clang": ([PROTECTED, FOR_CLANG], CLANG),
    "b_key": (["-mbranch-protection=pac-ret+leaf+b-key"], {}),
    "no_tables": (["-g0", *NO_TABLES], {}),
}
LOOPS = ("--loop-mode", "loop-and-function")


@pytest.fixture(scope="module")
def guest(module_user):
    guest = Guest(module_user)
    full = guest.build("two_callers.c", "-static", "-Wl,--build-id", *NO_TABLES, name="firmware")
    guest.add(guest.root / "bin/dwell-collect", "bare/dwell-collect")
    module_user.run("aarch64-linux-gnu-strip", full, "-o", "stripped")
    guest.add(module_user.folder / "stripped", "bare/firmware")
    guest.build("in_bare_root.c")
    guest.run(
        "bare", "in_bare_root /bare /dwell-collect hotspots -r bare /firmware && mv /bare/bare ."
    )
    # To list the kernel's symbols takes the emulator half a second each time.
    guest.run("hide", "mount --bind /dev/null /proc/kallsyms")

    guest.build("two_callers.c", PROTECTED)
    guest.collect("timer", "two_callers 0.5")
    guest.collect("cycles", "two_callers 0.5", "-k sampling-mode=hw")
    guest.collect("uarch", "two_callers 0.2", analysis="uarch-exploration")
    guest.collect("agent", "two_callers", "-k sampling-mode=sw")
    for name, (flags, how) in BRIEF_BUILDS.items():
        guest.build("brief_calls.c", *flags, name=f"brief_{name}", **how)
        guest.collect(name, f"brief_{name}", "-k sampling-interval=0.2")
    guest.run("lazy", "LD_BIND_NOT=1 dwell-collect hotspots -r lazy brief_gcc")
    guest.build("stacks.c", PROTECTED)
    for case in ("signalled", "reads_clock", "coroutine"):
        guest.collect(case, f"stacks {case}")
    guest.build("threads.c")
    guest.collect("threads", "threads 4 0.04 0")
    guest.build("loops_kernels.c", "-O3")
    guest.collect("kernels", "loops_kernels")
    guest.build("loops_kernels.c", "-O3", "-march=armv8.2-a+sve", name="loops_sve")
    guest.run("sve", "dwell-collect hotspots -r sve -d 0.05 -- loops_sve || true")
    guest.build("loops_switch.c")
    guest.collect("switches", "loops_switch")
    guest.build("without_frame_size.c without_frame_size.S")
    guest.collect("frame_pointer", "without_frame_size")

    guest.collect("busybox", "sh -c 'seq 30000 | sort -r | sha256sum'")
    guest.build_for_musl("two_callers.c", name="with_musl")
    guest.collect("musl", "with_musl 0.5")
    guest.build("held_lock.c", PROTECTED)
    guest.build_for_musl("held_lock.c", name="held_lock_musl")
    for name in ("held_lock", "held_lock_musl"):
        guest.collect(name, name, analysis="threading")
    guest.collect("deep", "stacks deep", "-k sampling-interval=5")
    guest.boot()
    return guest


@pytest.mark.parametrize("name", ["timer", "cycles", "agent", "musl"])
def test_time_is_split_between_callers(guest, name):
    result = guest.result(name)
    assert result.stacks().share("main", "step", "parse") == approx(0.75, abs=0.04)
    assert result.stacks().share("main", "load", "parse") == approx(0.25, abs=0.04)
    assert result.summary()["whole_stack_share"] == 1


def test_the_cycle_counter_is_sampled(guest):
    """The emulated processor runs at 1 GHz, and takes 4 ns an instruction."""
    result = guest.result("cycles")
    assert result.summary()["sampler"] == "counters"
    assert event_counts(result, "cycles")["parse"] == approx(0.2e9, rel=0.05)
    assert float(result.rows("hotspots")[0]["Microarchitecture Usage:CPI Rate"]) == approx(
        4, rel=0.1
    )
    assert re.search(r"CPI Rate: (3\.9|4\.0)", guest.result("uarch").text("summary"))


@pytest.mark.parametrize("build", BRIEF_BUILDS)
def test_no_caller_is_skipped_at_any_step_of_a_call(guest, build):
    truth = ("main", "outer", "middle", "inner", "innermost", "strlen@plt")
    stacks = guest.result(build).stacks()
    for stack in stacks:
        own = tuple(name for name in stack if name in truth)
        first = truth.index(own[0]) if own and stack[0] == "[truncated]" else 0
        assert own == truth[first : first + len(own)], stack
    assert stacks.share("[truncated]") < 0.02
    assert stacks.share("main", "outer") > 0.85 and stacks.share(*truth) > 0.02


def test_lazy_binding_has_its_callers(guest):
    result = guest.result("lazy")
    assert result.times(by="Module").most_common()[0][0] == "ld-linux-aarch64.so.1"
    assert result.stacks().share("main", "outer", "middle", "inner", "innermost") > 0.8


def test_a_signal_handler_hangs_from_the_code_that_it_interrupted(guest):
    stacks = guest.result("signalled").stacks()
    assert stacks.seconds("__kernel_rt_sigreturn", "handler", "leaf") == approx(0.2, rel=0.05)
    assert stacks.seconds("main", "signalled", "raise") >= stacks.seconds("handler")


def test_the_vdso_is_named_under_its_caller(guest):
    stacks = guest.result("reads_clock").stacks()
    assert stacks.share("main", "reads_clock", "clock_gettime", "__kernel_clock_gettime") > 0.4


@pytest.mark.parametrize(
    "name, calls", [("coroutine", ["coroutine_body", "leaf"]), ("threads", ["work"])]
)
def test_other_stacks_end_where_they_began(guest, name, calls):
    result = guest.result(name)
    assert result.summary()["whole_stack_share"] == 1 and result.stacks().share(*calls) > 0.6
    assert not any("main" in stack for stack in result.stacks() if calls[0] in stack)


def test_the_callers_of_code_with_only_a_frame_pointer_are_found(guest):
    stacks = guest.result("frame_pointer").stacks()
    assert stacks.share("main", "roomy_caller", "endless") > 0.9


def test_a_stack_beyond_the_kernels_copy_is_whole(guest):
    assert guest.result("deep").stacks().share("main", "deep", *["descend"] * 5001, "leaf") > 0.7


@pytest.mark.parametrize("name", ["held_lock", "held_lock_musl"])
def test_a_wait_has_its_holder(guest, name):
    top = guest.result(name).rows("waits", "--group-by", "function,holder")[0]
    assert (top["Function"], top["Holder"]) == ("wanter", "holder")
    assert float(top["Wait Time"]) == approx(0.1, abs=0.02)


def test_loops_have_their_lines_times_and_widths(guest):
    rows = {row["Function"]: row for row in guest.result("kernels").rows("hotspots", *LOOPS)}
    for comment, function, kind in (
        ("vector", "scale", "vector 128"),
        ("scalar", "chain", "scalar"),
        ("inlined", "mix", "scalar"),
    ):
        row = rows[f"[Loop at line {line_of('loops_kernels.c', comment)} in {function}]"]
        assert float(row["CPU Time"]) == approx(0.2, abs=0.02) and row["Vectorization"] == kind


def test_sve_has_no_width_of_its_own(guest):
    top = guest.result("sve").rows("hotspots", *LOOPS)[0]
    assert (top["Vectorization"], top["Vector Width"]) == ("vector scalable", "")


def test_jump_tables_are_inside_their_loops(guest):
    stacks = guest.result("switches").stacks(*LOOPS)
    line = line_of("loops_switch.c", "switches")
    assert stacks.seconds("switches", f"[Loop at line {line} in switches]") == approx(0.2, abs=0.02)
    looping = sum(time for stack, time in stacks.items() if stack[-1].endswith(" in interpret]"))
    assert looping == approx(0.2, abs=0.02)


def test_assembly_agrees_with_objdump(guest):
    rows = guest.result("kernels").rows(
        "hotspots", "--source-object", "function=scale", "--group-by", "address"
    )
    command = ["aarch64-linux-gnu-objdump", "--no-show-raw-insn", "--disassemble=scale"]
    listing = guest.user.run(*command, "loops_kernels").stdout
    expected = {int(at, 16): word for at, word in re.findall(r"^ +(\w+):\t(\S+)", listing, re.M)}
    shown = {int(row["Address"], 16): row["Assembly"].split()[0] for row in rows}
    assert shown.keys() == expected.keys() and "fmla" in shown.values()
    # objdump has "mov" for these.
    assert all(word == expected[at] for at, word in shown.items() if word not in ("movz", "orr"))


def test_busybox_as_it_is_shipped(guest):
    result = guest.result("busybox")
    assert result.times(by="Module")["busybox"] > 0.5 * result.summary()["cpu_seconds"]
    assert result.summary()["whole_stack_share"] > 0.98


def test_a_root_with_only_the_collector_and_a_stripped_program(guest):
    *messages, kilobytes = guest.output("bare").splitlines()
    assert "firmware has code with no unwind tables" in messages[0]
    assert "bare is complete" in messages[-1]
    assert int(kilobytes) * 1024 < 10e6
    assert (guest.root / "bare/dwell-collect").stat().st_size < 2e6
    stacks = guest.result("bare", sysroot=guest.root / "bin").stacks()
    assert stacks.share("main", "step", "parse") == approx(0.75, abs=0.03)


def test_dwell_for_the_other_architecture_reads_results_of_both(guest):
    (other,) = PROJECT.glob("out/*-root")
    machine = other.name.removesuffix("-root")
    dwell = [f"qemu-{machine}", "-L", other, PROJECT / "out" / machine / "dwell"]
    user = guest.user
    native = user.profile("two_callers.c", arguments=["0.2"], name="native")
    for result, function in (native, "parse"), (guest.result("kernels"), "scale"):
        for report in (
            ["top-down", *LOOPS],
            ["hotspots", "--source-object", f"function={function}", "--group-by", "address"],
        ):
            command = [*dwell, "report", *report, "-r", result.path]
            shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            assert shown == result.text(*report)
