"""What the in-process sampler adds to a whole run, beside gperftools."""

from pathlib import Path
from statistics import median
from typing import Callable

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


def per_sample(bench: Bench, _: dict[str, Command]) -> None:
    def stall(tool: Command, mode: str = "own") -> float:
        bench.run([*tool, "./stall", mode])
        return float(bench.read())

    def dwell() -> float:
        return stall(bench.dwell_collect("--no-auto-finalize", "--knob", "sampling-mode=sw"))

    dwell()
    interval = 1000 * bench.summary()["sampling_interval_seconds"]
    peer = ["env", f"LD_PRELOAD={GPERFTOOLS}", "CPUPROFILE=gperf", "CPUPROFILE_FREQUENCY=1000"]
    probes: dict[str, Callable[[], float]] = {
        "none": lambda: stall([]),
        "Dwell": dwell,
        "A bare signal": lambda: stall([], "timer"),
    }
    if GPERFTOOLS.exists():
        probes["gperftools"] = lambda: stall(peer)
    rounds = [{key: probe() for key, probe in probes.items()} for _ in range(3 * bench.repeats)]
    least = {key: min(each[key] for each in rounds) for key in probes}
    none = least.pop("none")
    print_table(
        "Microseconds for which an in-process sample stops its thread",
        list(least),
        [[f"{(stalled - none) * interval:.1f}" for stalled in least.values()]],
    )
