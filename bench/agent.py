"""What the in-process sampler adds to a whole run, beside gperftools."""

from pathlib import Path
from statistics import median

from harness import Bench, Command, print_table

GPERFTOOLS = Path("/usr/lib/x86_64-linux-gnu/libprofiler.so.0")


def in_process(bench: Bench, workloads: dict[str, Command]) -> None:
    def dwell() -> Command:
        return bench.dwell_collect("--no-auto-finalize", "--knob", "sampling-mode=sw")

    def gperftools() -> Command:
        return ["env", f"LD_PRELOAD={GPERFTOOLS}", "CPUPROFILE=gperf", "CPUPROFILE_FREQUENCY=250"]

    tools = {"none": list, "dwell": dwell, **({"peer": gperftools} if GPERFTOOLS.exists() else {})}
    rows = []
    for name, program in workloads.items():
        rounds = [
            {key: bench.run([*tool(), *program]).cpu for key, tool in tools.items()}
            for _ in range(bench.repeats)
        ]
        added = {key: f"{median(r[key] / r['none'] - 1 for r in rounds):.1%}" for key in tools}
        rows.append([name, added["dwell"], added.get("peer", "not installed")])
    print_table(
        "CPU time added by in-process sampling, the collector's included",
        ["Program", "Dwell", "gperftools"],
        rows,
    )
