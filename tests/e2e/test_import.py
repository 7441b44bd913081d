"""perf.data: public recordings from real processors, and perf's own on this machine."""

import csv
import random
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from perf_data import BRANCHES, SHARED, PerfData, event_counts, import_file
from pytest import approx
from support import Result, wait_until

PUBLIC = SHARED / "perf-data"
needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"{PUBLIC} is absent")
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
SAMPLE = "perf record -q --no-bpf-event -N --user-callchains -e task-clock:u -F 1000"
RECORD = [*SAMPLE.split(), "-o", "perf.data"]


def manifest():
    with open(PUBLIC / "manifest.tsv") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def public_copy(user, name):
    return user.own(shutil.copy(PUBLIC / name, user.folder))


def plain(event):
    return event.split(":")[0]


@pytest.fixture(scope="module")
def public(module_user):
    return {
        row["file"]: import_file(module_user, public_copy(module_user, row["file"]))
        for row in manifest()
    }


@needs_public
def test_public_recordings_have_their_counts(public):
    for row in manifest():
        summary = public[row["file"]].summary()
        assert (summary["samples"], summary["status"]) == (int(row["sample_records"]), "complete")
        found = {
            plain(key.removeprefix("event_samples:")): count
            for key, count in summary.items()
            if key.startswith("event_samples:") and count
        }
        listed = re.findall(r"([^; ]+)=(\d+)(?:;|$)", row["samples_by_event_in_perf_6.1"])
        assert not listed or found == {plain(name): int(n) for name, n in listed}, row["file"]


def perfs_totals(path):
    options = "--stdio --force --no-children -g none --no-group --no-branch-stack --no-itrace"
    text = subprocess.run(
        ["perf", "report", "-i", path, *options.split(), "-F", "period,dso", "-t", "|"],
        capture_output=True,
        text=True,
    ).stdout
    totals = {}
    for line in text.split("\n"):
        if heading := re.match(r"# Samples: .* of events? '(.*)'", line):
            modules = totals.setdefault(plain(heading[1]), Counter())
        elif row := re.match(r" *(\d+) *\|(.*?) *$", line):
            generated = row[2].startswith(("[JIT]", "perf-", "anon"))
            name = "[generated code]" if generated else row[2].replace(".kallsyms", "")
            modules[name] += int(row[1])
    # Without the kernel's mapping, perf does not go by the sample's mode.
    for modules in totals.values():
        if "[unknown]" in modules and "[kernel]" not in modules:
            modules["[kernel]"] = modules.pop("[unknown]")
    return {event: modules for event, modules in totals.items() if modules}


@needs_public
@needs_perf
@pytest.mark.release_only
def test_totals_by_event_and_module_are_those_of_perf_report(public):
    compared = 0
    for row in manifest():
        if "cannot" in row["samples_by_event_in_perf_6.1"]:
            continue
        ours = {}
        for line in public[row["file"]].rows("hw-events", "--group-by", "module"):
            for title, count in line.items():
                if title.startswith("Hardware Event Count:") and int(count):
                    event = plain(title.removeprefix("Hardware Event Count:"))
                    ours.setdefault(event, Counter())[line["Module"]] += int(count)
        assert ours == perfs_totals(PUBLIC / row["file"]), row["file"]
        compared += 1
    assert compared > 20


@needs_public
def test_every_report_and_export_counts_events_where_there_is_no_time(public):
    result = public["quipper-callgraph-3.8.data"]
    summary = result.summary()
    total = summary["events:cycles"]
    assert summary["cpu_seconds"] is None
    assert sum(int(row["cycles"]) for row in result.rows("hotspots")) == total
    for kind in ("top-down", "timeline"):
        assert sum(int(row["cycles:Self"]) for row in result.rows(kind)) == total
    for kind in ("summary", "callstacks", "gprof-cc", "modules"):
        assert "cycles" in result.text(kind)
    assert result.stacks().total() * 1e6 == approx(total)
    for kind in ("flamegraph", "pprof", "firefox", "sqlite", "trace"):
        result.user.dwell("export", kind, "-r", result.path, "-o", "out")


@needs_public
def test_a_clock_is_the_time_and_any_event_can_replace_it(public):
    result = public["quipper-hw_and_sw-3.4.data"]
    summary = result.summary()
    assert summary["cpu_seconds"] == approx(summary["events:cpu-clock"] / 1e9)
    rows = result.rows("hotspots", "--event", "Cycles")
    assert sum(int(row["cycles"]) for row in rows) == summary["events:cycles"]
    other = public["quipper-raw-3.4.data"].path
    mixed = result.user.dwell("report", "hotspots", "-r", result.path, "-r", other, status=1)
    assert "--event" in mixed.stderr


@needs_public
def test_losses_and_load_latencies(public):
    assert public["quipper-lost_samples-4.4.data"].summary()["lost_samples"] == 2
    levels = public["quipper-weight_struct.data"].rows("memory-levels")
    # As perf report --mem-mode --sort mem has them.
    assert {row["Level"]: int(row["Samples"]) for row in levels} == {
        "Fill Buffer": 5,
        "L1": 4,
        "L2": 1,
        "L3": 4,
    }
    assert min(float(row["Mean Latency"]) for row in levels) > 64


@needs_public
def test_damaged_files_never_crash(user):
    chance = random.Random(6)
    small = [row["file"] for row in manifest() if (PUBLIC / row["file"]).stat().st_size < 40000]
    for name in small * 3:
        data = bytearray((PUBLIC / name).read_bytes())
        for _ in range(chance.choice((1, 10, 100))):
            at = chance.randrange(8, chance.choice((600, len(data))))
            data[at] = chance.choice((0, 255, chance.randrange(256)))
        (user.folder / "damaged").write_bytes(data[: chance.choice((None, None, len(data) // 2))])
        result = import_file(user, "damaged", status=None, errors="replace")
        assert result.process.returncode in (0, 1), name
        assert result.path.exists() == (result.process.returncode == 0)
        if result.path.exists():
            result.summary()


@pytest.fixture(scope="module")
def program(module_user):
    """Nine tenths of its time is under step(), and the rest under load()."""
    source = """#include "spin.h"
        __attribute__((noinline)) void parse(double time) { SPIN(time); __asm__ volatile(""); }
        __attribute__((noinline)) void load(void) { parse(0.03); __asm__ volatile(""); }
        __attribute__((noinline)) void step(void) { parse(0.27); __asm__ volatile(""); }
        int main(int count, char **words) { do load(), step(); while (count > 1); }"""
    module_user.write("app.c", source)
    return module_user.build("app.c", "-fno-omit-frame-pointer")


def assert_known_shares(result):
    stacks = result.stacks()
    assert stacks.total() == approx(0.3, rel=0.15)
    assert stacks.share("main", "step", "parse") == approx(0.9, abs=0.05)


@needs_perf
@pytest.mark.parametrize(
    "options",
    ["--call-graph dwarf", "-g", "--call-graph dwarf -z", "-g --threads"],
)
def test_stacks_of_each_kind(user, program, options):
    user.run(*RECORD, *options.split(), program)
    result = import_file(user, "perf.data")
    assert_known_shares(result)
    assert result.path.stat().st_mode & 0o077 == 0


@needs_perf
def test_switches_become_waits(user):
    user.run(*RECORD, "--switch-events", "sleep", "0.3")
    waits = import_file(user, "perf.data").rows("waits")
    assert sum(float(row["Wait Time"]) for row in waits) == approx(0.3, abs=0.1)


@needs_perf
def test_a_pipe(user, program):
    user.run("sh", "-c", f"{SAMPLE} --call-graph dwarf -o - {program} | dwell import - -r piped")
    assert_known_shares(Result(user, "piped"))
    user.run(*RECORD, "-g", program)
    user.run("sh", "-c", "cat perf.data | dwell import /dev/stdin -r whole")
    assert_known_shares(Result(user, "whole"))


@needs_perf
def test_a_killed_recorder_gives_what_it_wrote(user, program):
    running = user.start(program, "for ever")
    recorder = user.start(*RECORD, "--call-graph", "dwarf", "-p", running.pid)
    path = user.folder / "perf.data"
    wait_until(lambda: path.exists() and path.stat().st_size > 2e6)
    recorder.send_signal(signal.SIGKILL)
    recorder.wait()
    result = import_file(user, path)
    assert "never finished" in result.process.stderr
    assert result.summary()["status"] == "interrupted"
    assert result.stacks().share("main") > 0.9


@needs_perf
@pytest.mark.parametrize("options", [(), ("--no-buildid",)])
def test_a_rebuilt_binary_is_not_taken_for_the_one_that_ran(user, program, options):
    user.run("cp", program, "app")
    user.run(*RECORD, "--call-graph", "dwarf", *options, "./app")
    user.run("mkdir", "kept")
    user.run("mv", "app", "kept")
    user.build("two_callers.c", name="app")
    assert "parse" not in import_file(user, "perf.data").stacks().names()
    assert_known_shares(import_file(user, "perf.data", "--search-dir", "kept"))


@needs_perf
@pytest.mark.release_only
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_generated_code_is_named_from_its_perf_map(user):
    script = "function hot() { let s = 0; for (let i = 0; i < 2e8; i++) s += i; } hot()"
    ran = user.run(*RECORD, "node", "--perf-basic-prof", "-p", f"{script}; process.pid")
    result = import_file(user, "perf.data")
    Path(f"/tmp/perf-{int(ran.stdout)}.map").unlink()
    assert "hot" in result.times().most_common()[0][0]


@needs_perf
def test_the_kernel_that_runs_here_has_names(root):
    copy = "dd if=/dev/urandom of=/dev/null bs=1M count=20".split()
    root.run(*"perf record -q --no-bpf-event -N -g -e task-clock -o perf.data".split(), *copy)
    assert import_file(root, "perf.data").stacks().share("vfs_read") > 0.5


def test_call_stacks_from_branch_records(user):
    data = PerfData("cycles", fields=BRANCHES)
    for number, name in enumerate(("leaf", "middle", "root"), 1):
        data.map(f"/nowhere/{name}", number << 20)
    data.sample("cycles", 1 << 20, 700, calls=(2 << 20, 3 << 20))
    data.sample("cycles", 1 << 20, 300, calls=(2 << 20,) * 16)
    result = data.imported(user)
    assert result.stacks() == {
        ("[root]", "[middle]", "[leaf]"): 700e-6,
        ("[truncated]", *["[middle]"] * 16, "[leaf]"): 300e-6,
    }


def test_a_weight_past_32_bits(user):
    data = PerfData("slots")
    data.sample("slots", 0x1000, 10**11)
    assert event_counts(data.imported(user), "slots") == {"[unknown]": 10**11}


@pytest.mark.parametrize(
    "name, start, words",
    [
        ("a.data", b"PERFILE2" + bytes(200), "header is damaged"),
        ("a.data", b"2ELIFREP" + bytes(200), "big-endian"),
        ("a.tb7", b"anything", "VTune"),
        ("a.pwr", b"anything", "VTune"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(user, name, start, words):
    (user.folder / name).write_bytes(start)
    result = import_file(user, name, status=1)
    assert words in result.process.stderr and not result.path.exists()
