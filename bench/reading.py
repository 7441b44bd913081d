"""Large inputs: much debug information, and many samples."""

from answering import LONGEST_PERF_REPORT
from harness import Bench, Command, print_table

COPIES = 150
SAMPLES = 10_000_000
THREADS = 64


def build_large_binary(bench: Bench) -> int:
    """Links many private copies of one heavy C++ unit. Gives the size of the DWARF."""
    source = (
        bench.read("regex.cpp")
        .replace("400000", "12000")
        .replace("int main", 'extern "C" void entry')
    )
    (bench.folder / "unit.cpp").write_text(source)
    bench.run(["g++", "-O2", "-g", "-fno-gnu-unique", "-c", "unit.cpp"])
    bench.run(["ld", "-r", "--force-group-allocation", "unit.o", "-o", "flat.o"])
    names = [f"entry{n}" for n in range(COPIES)]
    for name in names:
        bench.run(["objcopy", f"--redefine-sym=entry={name}", "-G", name, "flat.o", f"{name}.o"])
    calls = "".join(f"void {name}(void); {name}();" for name in names)
    (bench.folder / "large.c").write_text(f"int main(void) {{ {calls} }}")
    bench.run(["gcc", "large.c", *[f"{name}.o" for name in names], "-lstdc++", "-o", "large"])
    bench.run(["size", "-A", "large"])
    return sum(
        int(line.split()[1]) for line in bench.read().split("\n") if line.startswith(".debug")
    )


def large_binary(bench: Bench, _: dict[str, Command]) -> None:
    size = build_large_binary(bench)
    bench.profile(bench.dwell_collect("--no-auto-finalize"), ["./large"])
    first, second = (bench.run([bench.dwell, "finalize", "-r", "result"]) for _ in range(2))
    bench.profile(bench.perf_record(stacks=True), ["./large"])
    perf = bench.run(["perf", "report", "--stdio", "--inline"], limit=LONGEST_PERF_REPORT)
    over = ">" if perf.timed_out else ""
    print_table(
        f"A binary with {size / 1e6:.0f} MB of DWARF, sampled in every unit",
        ["Finalize", "Its memory", "Second finalize", "perf report", "Ratio"],
        [
            [f"{first.wall:.2f} s", f"{first.peak_bytes / 2**20:.0f} MB", f"{second.wall:.3f} s"]
            + [f"{over}{perf.wall:.1f} s", f"{over}{perf.wall / first.wall:.0f}x"]
        ],
    )


REPORTS = [
    "report summary",
    "report hotspots",
    "report hotspots --group-by thread,function",
    "report hotspots --group-by source-line --time-filter 10:100",
    "report hotspots --loop-mode loop-and-function",
    "report hotspots -r many",
    "report top-down",
    "report top-down --format json",
    "report callstacks --format csv",
    "report gprof-cc",
    "report timeline",
    "report modules",
    "export folded",
    "export flamegraph",
    "export pprof",
]


def many_samples(bench: Bench, workloads: dict[str, Command]) -> None:
    sources = [name for name in ("std::regex", "python3", "clang++") if name in workloads]
    rows = [[name] for name in ["finalize", *REPORTS]]
    for name in sources:
        bench.profile(bench.dwell_collect("--no-auto-finalize"), workloads[name])
        bench.forget("many")
        bench.run([bench.folder / "bin/synthesize", "result", "many", str(SAMPLES), str(THREADS)])
        rows[0].append(f"{bench.run([bench.dwell, 'finalize', '-r', 'many']).wall:.2f}")
        for row in rows[1:]:
            row.append(f"{bench.quickest([bench.dwell, *row[0].split(), '-r', 'many']):.2f}")
    print_table(
        f"Seconds on {SAMPLES:,} samples in {THREADS} threads, with the stacks of a real run",
        ["Command", *sources],
        rows,
    )
