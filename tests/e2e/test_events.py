"""Event sampling: software events for real, and hardware ones with clocks in their place."""

import ctypes
import json
import os
import re

import pytest
from perf_data import ADDR, DATA_SOURCE, event_counts
from pmu_trees import write_tree
from pytest import approx
from support import PROGRAMS, Result, wait_until

HAS_COUNTERS = any(name.startswith(("cpu", "armv")) for name in os.listdir("/sys/devices"))
without_counters = pytest.mark.skipif(HAS_COUNTERS, reason="this machine has counters")
with_two_cpus = pytest.mark.skipif(os.cpu_count() < 2, reason="it needs two CPUs")


def collect(user, analysis, *words, tool="dwell", **how):
    user.results += 1
    name = f"result{user.results}"
    action = ["collect-with"] if tool == "dwell" else []
    return Result(user, name, user.run(tool, *action, analysis, "-r", name, *words, **how))


@pytest.fixture(scope="module")
def faults(module_user):
    return module_user.build("faults.c")


@pytest.fixture(scope="module")
def faulted(module_user, faults):
    knobs = ("-knob", "event-config=page-faults:sa=20,task-clock", "-k", "analyze-mem-objects=true")
    return collect(module_user, "runsa", *knobs, faults)


def line_of(words):
    lines = (PROGRAMS / "faults.c").read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if words in line)


def test_page_faults_by_function_line_loop_and_caller(faulted):
    counts = event_counts(faulted, "page-faults")
    assert counts["touch"] == approx(8000, rel=0.02)
    assert sum(counts.values()) == faulted.summary()["events:page-faults"] == approx(8100, abs=100)
    lines = event_counts(
        faulted, "page-faults", "--source-object", "function=touch", by="Source Line"
    )
    assert lines[str(line_of("start[i * PAGE] = 1"))] == counts["touch"]
    loops = event_counts(faulted, "page-faults", "--loop-mode", "loop-only")
    assert loops[f"[Loop at line {line_of('i < pages')} in touch]"] == counts["touch"]
    stacks = faulted.stacks("--event", "page-faults")
    assert stacks.seconds("main", "step", "touch") * 1e6 == approx(6000, rel=0.02)


def test_the_timer_still_gives_cpu_time(faulted):
    summary = faulted.summary()
    assert summary["cpu_seconds"] == approx(summary["events:task-clock"] / 1e9, rel=0.15)


def test_data_objects(faulted):
    found = {row["Data Object"]: int(row["Accesses"]) for row in faulted.rows("memory-objects")}
    assert found["table"] == approx(2000, rel=0.03)
    assert found[f"heap: make_grid (faults.c:{line_of('the grid')})"] == approx(4000, rel=0.03)
    assert found[f"heap: step (faults.c:{line_of('the scratch')})"] == approx(2000, rel=0.03)


def test_groups_and_counting_in_the_small_collector(user, faults):
    knob = "event-config={minor-faults:u:sa=100, faults:count}"
    summary = collect(user, "runsa", "-k", knob, faults, tool="dwell-collect").summary()
    assert summary["events:minor-faults:u"] == summary["events:faults"] == approx(8100, abs=100)
    assert summary["event_samples:minor-faults:u"] == approx(80, abs=3)
    assert summary["event_samples:faults"] == 0


def test_totals_survive_thinning(user):
    source = """#include <sys/mman.h>
        #include <unistd.h>
        int main(void) {
            volatile char *page = mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            for (int i = 0; i < 60000; i++) {
                *page = 1;
                madvise((void *)page, 4096, MADV_DONTNEED);
                if (i % 50 == 0)
                    usleep(1);
            }
        }"""
    user.write("again.c", source)
    knobs = ("-k", "event-config=page-faults:sa=2", "--data-limit", "0.01")
    result = collect(user, "runsa", *knobs, user.build("again.c"))
    assert result.summary()["event_samples:page-faults"] < 10000
    counts = event_counts(result, "page-faults")
    assert counts["main"] + counts.get("[lost]", 0) == approx(60000, rel=0.02)


def test_attaching(user, faults):
    shell = user.start("sh", "-c", f"read go; {faults}")
    knob = "event-config=page-faults"
    collector = user.start(*"dwell collect runsa -r r -k".split(), knob, "--target-pid", shell.pid)
    wait_until(lambda: user.dwell("command", "status", "-r", "r", status=None).returncode == 0)
    shell.communicate("\n")
    assert collector.wait() == 0
    assert event_counts(Result(user, "r"), "page-faults")["touch"] == approx(8000, rel=0.03)


@without_counters
@pytest.mark.parametrize(
    "words",
    [
        "collect uarch-exploration",
        "-collect general-exploration",
        "-collect nehalem_general-exploration",
        "-collect snb-general-exploration",
        "-collect knc-general-exploration",
        "-collect nehalem-cycles-uops",
        "collect front-end",
        "collect memory-access -knob analyze-mem-objects=true -knob dram-bandwidth-limits=true",
        "-collect nehalem-memory-access",
        "-collect knc-bandwidth",
        "-collect wsmex_read_bandwidth",
        "-collect wsmex_write_bandwidth",
        "-collect-with runsa -knob event-config=CPU_CLK_UNHALTED.THREAD:sa=2000000,page-faults",
    ],
)
def test_without_counters_the_program_is_not_started(user, words):
    said = user.dwell(*words.split(), "--", "touch", "started", status=1).stderr
    assert "no hardware counters" in said and "dwell collect hotspots" in said
    assert sorted(path.name for path in user.folder.iterdir()) == ["home"]


@without_counters
@pytest.mark.parametrize("words", ["lightweight_hotspots", "hotspots -knob sampling-mode=hw"])
def test_hotspots_go_on_with_the_timer(user, words):
    result = collect(user, *words.split(), "true")
    assert "no hardware counters; sampling with the kernel's timer" in result.process.stderr
    assert result.summary()["sampler"] == "kernel-timer"
    assert "no events" in result.text("hw-events")


@pytest.mark.parametrize(
    "events, words",
    [
        ("page-fault", "no event named 'page-fault'"),
        ("page-faults:sa=0", "whole number"),
        ("page-faults,page-faults", "twice"),
        ("{page-faults", "closing brace"),
        ("nothing/event=1/", "no PMU named 'nothing'"),
        ("page-faults:c1", "generic event"),
        (",", "names no event"),
    ],
)
def test_bad_event_lists(user, events, words):
    result = collect(user, "runsa", "-k", f"event-config={events}", "true", status=1)
    assert words in result.process.stderr


def test_events_are_listed_and_the_doctor_knows_of_counters(user):
    assert (
        "page-faults" in user.dwell("collect-with", "runsa", "-k", "event-config=?").stdout.split()
    )
    assert f"{'yes' if HAS_COUNTERS else 'no':4} Hardware counters" in user.dwell("doctor").stdout


@pytest.fixture(scope="module")
def mock(module_user):
    library = module_user.build("mock_pmu.c", "-shared", "-fPIC", name="mock.so")
    module_user.write("busy.c", '#include "spin.h"\nint main(void) { SPIN(0.4); }')
    busy = module_user.build("busy.c")

    def run(user, machine, analysis, *words, rates=None, is_busy=False, **settings):
        env = {
            "LD_PRELOAD": str(library),
            "DWELL_SYSFS": write_tree(user.folder / machine, machine),
            "MOCK_RATES": "".join(f" {config:x}={rate}" for config, rate in (rates or {}).items()),
            **{name: str(value) for name, value in settings.items()},
        }
        result = collect(user, analysis, *words, busy if is_busy else "true", env=env)
        log = user.folder / "events.log"
        result.opened = [json.loads(line) for line in log.read_text().splitlines()]
        log.unlink()
        return result

    return run


def opened_by_name(result):
    names = [key.removeprefix("events:") for key in result.summary() if key.startswith("events:")]
    return dict(zip(names, (event for event in result.opened if event["cpu"] == 0), strict=True))


@pytest.fixture(scope="module")
def libpfm_config():
    os.environ["LIBPFM_ENCODE_INACTIVE"] = "1"
    library = ctypes.CDLL("libpfm.so.4")
    assert library.pfm_initialize() == 0

    def encode(name):
        attributes = (ctypes.c_uint64 * 32)()
        request = (ctypes.c_uint64 * 5)(ctypes.addressof(attributes), 0, 40)
        is_known = library.pfm_get_os_event_encoding(name.encode(), 9, 1, request) == 0
        return attributes[1] if is_known else None

    return encode


LIBPFM_NAMES = {
    "CYCLES_0_UOPS_DELIV.CORE": "CYCLES_0_UOPS_DELIV_CORE",
    "de_no_dispatch_per_slot.no_ops_from_frontend_in_any": "DISPATCH_STALLS_1:FE_NO_OPS:c=6",
    "de_no_dispatch_per_slot.no_ops_from_frontend": "DISPATCH_STALLS_1:FE_NO_OPS",
    "de_no_dispatch_per_slot.backend_stalls": "DISPATCH_STALLS_1:BE_STALLS",
    "de_no_dispatch_per_slot.smt_contention": "DISPATCH_STALLS_1:SMT_CONTENTION",
    "ex_ret_ops": "RETIRED_OPS",
    "ex_ret_ucode_ops": "RETIRED_UCODE_OPS",
    "ex_no_retire.not_complete": "CYCLES_NO_RETIRE:NOT_COMPLETE_SELF",
    "ex_no_retire.load_not_complete": "CYCLES_NO_RETIRE:NOT_COMPLETE_MISSING_LOAD",
}


@pytest.mark.release_only
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="libpfm4 has one architecture's tables")
@pytest.mark.parametrize("machine", ["snb", "ivb", "hsw", "bdw", "skx", "icx", "spr", "zen4"])
def test_encodings_are_those_of_libpfm4(user, mock, libpfm_config, machine):
    opened = {}
    for analysis in ("uarch-exploration", "front-end", "cycles-and-uops"):
        opened.update(opened_by_name(mock(user, machine, analysis)))
    ours, theirs = {}, {}
    for name, event in opened.items():
        for old, new in LIBPFM_NAMES.items():
            name = name.replace(old, new)
        pmu = "amd64_fam19h_zen4" if machine == "zen4" else machine
        if event["type"] == 4 and (config := libpfm_config(f"{pmu}::{name}")):
            # libpfm4 4.13 leaves out the event number of these, which Intel gives as 0xa4.
            config |= 0xA4 if name.startswith("TOPDOWN.") else 0
            ours[name], theirs[name] = hex(event["config"]), hex(config)
    assert ours == theirs and len(ours) >= 7


LEVEL_1 = ["retiring", "frontend_bound", "bad_speculation", "backend_bound"]
LEVEL_2 = ["fetch_latency", "memory_bound", "core_bound", "heavy_operations", "branch_mispredict"]


@pytest.mark.release_only
@pytest.mark.parametrize(
    "machine, metrics",
    [
        *[(each, LEVEL_1 + LEVEL_2) for each in ("snb", "skx", "icx", "spr", "zen4", "zen5")],
        ("v2", LEVEL_1 + LEVEL_2[:3]),
        *[(each, ["ipc", "backend_stalls", "llc_mpki"]) for each in ("nhm", "zen3")],
    ],
)
def test_each_processor_collects_what_its_formulas_need(user, mock, machine, metrics):
    result = mock(user, machine, "uarch-exploration")
    assert set(metrics) <= set(result.summary())
    assert ("Back-End Bound" in result.text("uarch-exploration")) == ("retiring" in metrics)


@pytest.mark.release_only
@pytest.mark.parametrize(
    "settings, options",
    [({"MOCK_TURNS": 2}, ()), ({"MOCK_COUNTERS": 8}, ("-allow-multiple-runs",))],
)
def test_top_down_with_too_few_counters(user, mock, settings, options):
    """Of 24 slots a nanosecond, 6 retire, 12 wait for the back end, and 3 for the front end."""
    rates = {0: 4, 1: 5, 0xC1: 6, 0x7AA: 9, 0x100001EA0: 12, 0x1000001A0: 3}
    result = mock(
        user, "zen4", "uarch-exploration", *options, rates=rates, is_busy=True, **settings
    )
    summary = result.summary()
    assert summary["cpu_seconds"] == approx(0.4, rel=0.15)
    assert summary["events:cycles"] == approx(4e9 * summary["cpu_seconds"], rel=0.15)
    assert [summary[name] for name in LEVEL_1] == approx([0.25, 0.125, 0.125, 0.5], abs=0.05)
    hottest = result.rows("uarch-exploration", "--group-by", "module")[0]
    assert float(hottest["Back-End Bound"]) == approx(50, abs=8)
    assert ("took turns" in result.shortfalls()) == (not options)
    assert ("run 2 of 2" in result.process.stderr) == bool(options)


@pytest.mark.release_only
def test_hotspots_on_counters_have_cpi(user, mock):
    result = mock(user, "skx", "lightweight-hotspots", rates={0: 3, 1: 1.5}, is_busy=True)
    hottest = result.rows("hotspots")[0]
    assert float(hottest["Microarchitecture Usage:CPI Rate"]) == approx(2, rel=0.15)
    assert int(hottest["Instructions Retired"]) == approx(0.6e9, rel=0.2)


@pytest.mark.release_only
def test_names_of_every_kind(user, mock):
    events = (
        "INST_RETIRED.ANY:sa=1000000,r1a3:ppp:u,cpu/event=0xa3,umask=4,cmask=4,period=5000000/,"
        "{uops_issued.any:c1:inv,LLC-load-misses}:u,MEM_LOAD_RETIRED.L3_MISS_PS"
    )
    knobs = ("-k", f"event-config={events.replace(':ppp', ':P')}", "-k", "sampling-interval=2")
    result = mock(user, "skx", "runsa", *knobs, LIBPFM_FORCE_PMU="skx")
    fields = ("type", "config", "period", "precise", "joins")
    assert {
        name: tuple(map(event.get, fields)) for name, event in opened_by_name(result).items()
    } == {
        "INST_RETIRED.ANY": (0, 1, 2000000, 0, 0),
        "r1a3:P:u": (4, 0x1A3, 0, 2, 0),
        "cpu/event=0xa3,umask=4,cmask=4/": (4, 0x40004A3, 10000000, 0, 0),
        "uops_issued.any:c1:inv:u": (4, 0x180010E, 4000006, 0, 0),
        "LLC-load-misses:u": (3, 0x10002, 0, 0, 1),
        "MEM_LOAD_RETIRED.L3_MISS_PS": (4, 0x20D1, 0, 2, 0),
    }


@pytest.mark.release_only
def test_slots_lead_the_shares_which_are_only_counted(user, mock):
    opened = list(opened_by_name(mock(user, "spr", "uarch-exploration")).values())
    group = opened[[event["config"] for event in opened].index(0x400) :]
    assert [event["joins"] for event in group] == [0] + [1] * 8
    assert sorted(event["config"] for event in group[1:]) == list(range(0x8000, 0x8800, 0x100))
    assert not any(event["period"] for event in group)


@pytest.mark.release_only
@with_two_cpus
def test_each_kind_of_core_gets_its_own_events(user, mock):
    result = mock(user, "adl", "uarch-exploration")
    on = {
        cpu: {(e["type"], e["config"]) for e in result.opened if e["cpu"] == cpu} for cpu in (0, 1)
    }
    assert {(0, 4 << 32), (4, 0x2A4)} <= on[0] and {(0, 10 << 32), (10, 0x74)} <= on[1]
    assert not on[0] & on[1]
    summary = result.summary()
    assert {"events:cpu_core/cycles/", "events:cpu_atom/cycles/"} <= set(summary)
    assert any(re.fullmatch("(cpu_core:|cpu_atom:)?memory_bound", key) for key in summary)


@pytest.mark.release_only
@pytest.mark.parametrize(
    "machine, expected",
    [
        ("skx", [(4, 0x1CD, 7, 0, 2, 0), (4, 0x82D0, 0, 0, 2, 0)]),
        ("spr", [(4, 0x1CD, 7, 0, 2, 1), (4, 0x82D0, 0, 0, 2, 0)]),
        ("zen4", [(11, 1 << 19, 0, 1, 0, 0)]),
        ("v2", []),
    ],
)
def test_memory_access_asks_for_addresses(user, mock, machine, expected):
    result = mock(user, machine, "memory-access")
    fields = ("type", "config", "config1", "config2", "precise", "joins")
    detailed = [e for e in result.opened if e["cpu"] == 0 and e["fields"] & DATA_SOURCE]
    assert [tuple(map(event.get, fields)) for event in detailed] == expected
    assert all(event["fields"] & ADDR for event in detailed)
    assert ("PEBS" in result.process.stderr) == (not expected)
    assert "there will be no bandwidth" in result.process.stderr


@pytest.mark.release_only
@with_two_cpus
@pytest.mark.parametrize(
    "machine, rates, sockets, read, written",
    [
        ("skx", {0x304: 0.1, 0xC04: 0.05}, {"0", "1"}, 12.8, 6.4),
        ("zen4", {0x10A: 0.1, 0x20A: 0.05}, {"0"}, 6.4, 3.2),
    ],
)
def test_bandwidth(root, mock, machine, rates, sockets, read, written):
    result = mock(root, machine, "memory-access", rates=rates, is_busy=True)
    rows = result.rows("bandwidth", "--report-knob", "bin-count=2")
    assert {row["Socket"] for row in rows} == sockets and len(rows) == 2 * len(sockets)
    for row in rows:
        assert float(row["Read GB/s"]) == approx(read, rel=0.1)
        assert float(row["Write GB/s"]) == approx(written, rel=0.1)
