"""What the threading analysis, deep stacks, attaching and a long run cost."""

import os
import shutil
from statistics import median
from typing import Callable

from harness import PROJECT, Bench, Command, print_table


def least(bench: Bench, tool: Callable[[], Command], program: Command) -> float:
    """Of the first number that the program prints."""

    def once() -> float:
        bench.run([*tool(), *program])
        return float(bench.read().split()[0])

    return min(once() for _ in range(bench.repeats))


def waits(bench: Bench, _: dict[str, Command]) -> None:
    def dwell(*options: str) -> Command:
        return bench.dwell_collect("--no-auto-finalize", *options, analysis="threading")

    def perf() -> Command:
        bench.forget("perf.data", "perf.data.old")
        events = ["-e", "sched:sched_switch", "-e", "sched:sched_waking"]
        # perf mounts tracefs, and in a namespace of its own that leaves no trace.
        command = ["unshare", "-m", "perf", "record", *events, "--call-graph", "dwarf"]
        return [*command, "--no-bpf-event", "-B", "-N", "--"]

    plain = least(bench, list, ["./locks", "alone"])
    traced = least(bench, dwell, ["./locks", "alone"])
    print_table(
        "An uncontended lock and unlock",
        ["Alone", "With Dwell", "Added"],
        [[f"{plain:.1f} ns", f"{traced:.1f} ns", f"{traced - plain:.1f} ns"]],
    )
    quick, slow = (least(bench, list, ["./locks", "pair", str(turns)]) for turns in (1, 40_000))
    shapes = {
        "Two threads take turns": ["pair", str(max(1, int(40_000 * (1 - quick) / (slow - quick))))],
        "Four share a lock": ["crowd", "10000"],
    }
    tools: dict[str, Callable[[], Command]] = {"none": list, "Dwell": dwell}
    tools["Dwell, sampling-mode=sw"] = lambda: dwell("--knob", "sampling-mode=sw")
    if os.geteuid() == 0:
        tools["perf"] = perf
    rows = [
        [name, *wait_costs(bench, tools, ["./locks", *shape])] for name, shape in shapes.items()
    ]
    print_table(
        "Time added to a program that waits often, and the recording's size",
        ["Program", "Waits a second", *list(tools)[1:]],
        rows,
    )


def wait_costs(
    bench: Bench, tools: dict[str, Callable[[], Command]], program: Command
) -> list[str]:
    seconds: dict[str, list[float]] = {name: [] for name in tools}
    sizes, rates = {}, []
    for _ in range(3 * bench.repeats):
        for name, tool in tools.items():
            bench.run([*tool(), *program], as_root=name == "perf")
            elapsed, count = map(float, bench.read().split())
            seconds[name].append(elapsed)
            if name == "none":
                rates.append(count / elapsed)
            else:
                stored = bench.folder / ("perf.data" if name == "perf" else "result/data/0.rec")
                sizes[name] = stored.stat().st_size
    base = median(seconds.pop("none"))
    return [f"{median(rates):,.0f}"] + [
        f"{median(times) / base - 1:.1%}, {sizes[name] / 1000:,.0f} KB"
        for name, times in seconds.items()
    ]


def deep(bench: Bench, _: dict[str, Command]) -> None:
    shapes = {
        "Shallow": (1, 16),
        "A 2 MB frame": (1, 2_000_000),
        "A 200 MB frame": (1, 200_000_000),
        "Two untouched 20 KB frames": (2, 20_000),
        "Recursion 5,000 deep": (5000, 16),
        "The same, with 200-byte frames": (5000, 200),
    }
    rows = []
    for name, shape in shapes.items():
        program = ["prlimit", "--stack=300000000", "./deep", *map(str, shape)]
        added = least(bench, bench.dwell_collect, program) - least(bench, list, program)
        summary = bench.summary()
        rows.append(
            [name, f"{added:.1%}", f"{summary['collector_cpu_seconds']:.1%}"]
            + [f"{summary['whole_stack_share']:.1%}", str(summary["samples"])]
        )
    print_table(
        "Deep stacks, for one second",
        ["Stack", "Thread's time lost", "Collector, of a CPU", "Whole", "Samples"],
        rows,
    )


def attach(bench: Bench, _: dict[str, Command]) -> None:
    def dwell() -> Command:
        *command, _end = bench.dwell_collect("--no-auto-finalize", "--duration=0.001")
        return ["./idle_threads", "1000", *command, "--target-pid", "ID"]

    seconds = least(bench, dwell, [])
    print_table("Attaching to 1,000 threads, and detaching", ["Time"], [[f"{seconds:.2f} s"]])


def long_run(bench: Bench, _: dict[str, Command]) -> None:
    for name in ("ever_new.c", "spin.h"):
        shutil.copy(PROJECT / "tests/programs" / name, bench.folder)
    bench.run(["gcc", "-O2", "-pthread", "ever_new.c", "-o", "ever_new"])
    rows = []
    for kind in ("stacks", "processes"):
        for seconds in (40, 100):
            options = ["--no-auto-finalize", "--data-limit=2", "--knob", "sampling-interval=0.1"]
            bench.run([*bench.dwell_collect(*options), "./ever_new", kind, str(seconds / 2)])
            lines = [line.split() for line in bench.read().splitlines()]
            summary = bench.summary()
            rows.append(
                [f"{sum(int(count) for _, count in lines):,} {kind}", f"{seconds} s"]
                + [f"{summary['collector_peak_bytes'] / 2**20:.0f} MB"]
                + [f"{(bench.folder / 'result/data/0.rec').stat().st_size / 1e6:.2f} MB"]
                + [f"{summary['cpu_seconds'] / sum(float(spent) for spent, _ in lines):.1%}"]
            )
    print_table(
        "Ever-new stacks and processes, at 10,000 samples a second, with --data-limit 2",
        ["New", "Run", "Collector's memory", "Recording", "CPU time, of the program's count"],
        rows,
    )
