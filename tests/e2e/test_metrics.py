"""Top-down and memory reports, on recordings whose counts are given."""

import csv
import re

import pytest
from perf_data import ADDR, DATA_SOURCE, SHARED, WEIGHT, PerfData
from pytest import approx

EXAMPLES = SHARED / "topdown-examples.tsv"
PROCESSORS = {
    "intel-perf-metrics": "GenuineIntel,6,143,8",
    "intel-perf-metrics-corrected": "GenuineIntel,6,140,1",
    "intel-4wide": "GenuineIntel,6,94,3",
    "intel-4wide-smt": "GenuineIntel,6,85,7",
    "amd-6wide": "AuthenticAMD,25,17,1",
}


def pairs(text):
    return dict(pair.split("=") for pair in text.split("; "))


def groups_of(published):
    """Each group had its own turns on the counters, and its own count of cycles."""
    groups = {}
    for name, count in published.items():
        group, event = re.fullmatch(r"(g\d\.)?(.*)", name).groups()
        groups.setdefault(group, {})[event] = int(count)
    return groups.values()


def summary_of(user, cpu_id, counts, samples=1):
    data = PerfData(*counts, cpu_id=cpu_id)
    data.spread(counts, samples=samples)
    return data.imported(user).summary()


@pytest.mark.skipif(not EXAMPLES.exists(), reason=f"{EXAMPLES} is absent")
def test_published_examples(user):
    with open(EXAMPLES) as file:
        examples = list(csv.DictReader(file, delimiter="\t"))
    assert examples
    for example in examples:
        summary = {}
        for counts in groups_of(pairs(example["raw_counts"])):
            summary.update(summary_of(user, PROCESSORS[example["formula_family"]], counts))
        for name, percent in pairs(example["published_percent"]).items():
            share = summary[name.replace("_ops", "_operations")]
            last_digit = 0.1 if "." in percent else 1
            assert 100 * share == approx(float(percent), abs=0.55 * last_digit), example["id"]


ARM_COUNTS = {
    "CPU_CYCLES": 1000,
    "STALL_SLOT": 4000,
    "STALL_SLOT_FRONTEND": 1600,
    "STALL_SLOT_BACKEND": 2400,
    "OP_SPEC": 1000,
    "OP_RETIRED": 800,
    "BR_MIS_PRED": 10,
    "STALL_FRONTEND_FLUSH": 20,
    "STALL_FRONTEND": 150,
    "STALL_BACKEND": 350,
}


@pytest.mark.parametrize(
    "midr, shares",
    [
        (0x413FD0C1, (0.15, 0.35, None, None)),  # N1
        (0x411FD401, (0.16, 0.30, 0.14, 0.40)),  # V1
        (0x410FD4F0, (0.19, 0.27, 0.14, 0.40)),  # V2
        (0x410FD490, (0.11, 0.45, 0.12, 0.32)),  # N2 r0p0
        (0x410FD493, (0.31, 0.45, 0.08, 0.16)),  # N2 r0p3
        (0x410FD8E0, (0.30, 0.48, 0.06, 0.16)),  # N3
        (0x410FD840, (0.14, 0.24, 0.14, 0.48)),  # V3
    ],
)
def test_arm_formulas(user, midr, shares):
    summary = summary_of(user, f"0x{midr:016x}", ARM_COUNTS)
    names = ("frontend_bound", "backend_bound", "bad_speculation", "retiring")
    assert tuple(summary.get(name) for name in names) == approx(shares)


def test_functions_get_their_own_shares_with_advice_or_a_doubt(user):
    def counts(cycles, retired, backend):
        return {
            "cycles": cycles,
            "instructions": round(8 * cycles * retired),
            "ex_ret_ops": round(8 * cycles * retired),
            "de_no_dispatch_per_slot.backend_stalls": round(8 * cycles * backend),
            "ex_no_retire.not_complete": cycles // 2,
            "ex_no_retire.load_not_complete": cycles * 9 // 20,
        }

    data = PerfData(*counts(0, 0, 0), cpu_id="AuthenticAMD,26,2,0")
    for number, name in enumerate(("chase", "compute", "rare"), 1):
        data.map(f"/nowhere/{name}", number << 20)
    data.spread(counts(10**9, 0.1, 0.8), 1 << 20, samples=1500)
    data.spread(counts(10**8, 0.7, 0.1), 2 << 20, samples=600)
    data.spread(counts(10**6, 0.1, 0.8), 3 << 20, samples=2)
    result = data.imported(user)
    chase, compute, rare = result.rows("uarch-exploration")
    titles = ("CPI Rate", "Retiring", "Back-End Bound", "Memory Bound", "Core Bound")
    assert [float(chase[title]) for title in titles] == approx([1.25, 10, 80, 72, 8])
    assert "Memory Bound" in chase["Flagged"] and not chase["Too Few Samples"]
    assert (float(compute["Retiring"]), compute["Flagged"]) == (70, "")
    assert "Memory Bound" in rare["Too Few Samples"] and not rare["Flagged"]
    assert "Front-End Bound" not in chase
    text = result.text("uarch-exploration")
    assert "~80.0%" in text and "Memory Bound is high in [chase]. Read memory in order" in text
    hottest = result.rows("hotspots")[0]
    assert float(hottest["Microarchitecture Usage:CPI Rate"]) == 1.25


def test_an_event_that_never_counted_gives_no_figure(user):
    counts = {"CPU_CYCLES": 1000, "STALL_FRONTEND": 0, "STALL_BACKEND": 350}
    summary = summary_of(user, "0x00000000413fd0c1", counts)
    assert summary["backend_bound"] == 0.35 and "frontend_bound" not in summary


def test_other_processors_get_rates_and_no_shares(user):
    counts = {"cycles": 2000, "instructions": 1000, "branches": 200, "branch-misses": 10}
    summary = summary_of(user, "AuthenticAMD,25,1,1", counts)
    assert (summary["ipc"], summary["branch_miss_rate"]) == (0.5, 0.05)
    assert "retiring" not in summary


LOAD, STORE, HIT, HITM = 2, 4, 2 << 5, 0x10 << 19
L1, L3, DRAM = 8 << 5, 0x40 << 5, 0x80 << 5


def test_accesses_by_object_level_and_cache_line(user):
    user.write("data.c", "_Alignas(64) long counters[8], total[8], big[999]; int main(void) {}")
    program = user.build("data.c")
    lines = [line.split() for line in user.run("nm", program).stdout.splitlines()]
    base = 1 << 30
    place = {words[2]: base + int(words[0], 16) for words in lines if len(words) == 3}
    data = PerfData("loads", "stores", fields=ADDR | WEIGHT | DATA_SOURCE)
    data.map(program, base, 0x2000)

    def access(event, name, offset, tid, latency, source):
        data.sample(event, place["main"], 100, tid, place[name] + offset, (), latency, source)

    for tid in (101, 102):
        for name, offset in (("counters", 8 * (tid - 101)), ("total", 0)):
            access("loads", name, offset, tid, 90, LOAD | HIT | L3 | HITM)
            access("stores", name, offset, tid, 0, STORE | HIT | L1)
        for offset in range(0, 640, 64):
            access("loads", "big", offset, tid, 300, LOAD | HIT | DRAM)
    result = data.imported(user, "--search-dir", ".")

    big = result.rows("memory-objects")[0]
    assert (big["Data Object"], big["Object Size"]) == ("big", "7992")
    assert (big["Loads"], big["LLC Misses"], float(big["Mean Latency"])) == ("2000", "2000", 300)
    (main,) = result.rows("memory-access")
    assert (main["Function"], main["Stores"], main["L2 Misses"]) == ("main", "400", "2400")
    levels = {row["Level"]: row["Total Latency"] for row in result.rows("memory-levels")}
    assert (levels["DRAM"], levels["L3"]) == ("600000", "36000")
    lines = result.rows("hw-events", "--group-by", "cacheline")
    assert len(lines) == 12 and hex(place["total"]) in {row["Cache Line"] for row in lines}
    fought_over = {
        row["Data Object"]: (row["Sharing"], row["Threads"], row["Offsets"])
        for row in result.rows("cache-lines")
    }
    assert fought_over == {"counters": ("false", "2", "0 8"), "total": ("true", "2", "0")}
