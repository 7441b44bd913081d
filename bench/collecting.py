"""What it costs to collect: CPU time, start-up, and a crowd of threads."""

from statistics import median
from typing import Callable

from harness import Bench, Command, print_table

Tool = Callable[[], Command]


def tools(bench: Bench) -> dict[str, Tool]:
    return {
        "dwell": lambda: bench.dwell_collect("--no-auto-finalize"),
        "perf": lambda: bench.perf_record(stacks=True),
        "bare": lambda: bench.perf_record(stacks=False),
    }


def in_recorder(bench: Bench, tool: Tool, program: Command) -> float:
    """Microseconds of the tool's own CPU time for each sample, less its start-up."""
    start_up = min(bench.profile(tool(), ["true"]).tool_cpu for _ in range(bench.repeats))
    runs = [bench.profile(tool(), program) for _ in range(bench.repeats)]
    return min(1000 * (run.tool_cpu - start_up) / run.program_cpu for run in runs)


def in_program(bench: Bench, stack_bytes: int) -> dict[str, float]:
    """Microseconds for which each sample stops a thread with that much on its stack.

    A real program's own time varies by more than that from run to run, so a probe stands in.
    """

    def stall(tool: Command) -> float:
        bench.run([*tool, "./stall", str(stack_bytes)])
        return float(bench.read())

    candidates: dict[str, Tool] = {"none": list, **tools(bench)}
    rounds = [
        {name: stall(tool()) for name, tool in candidates.items()} for _ in range(bench.repeats)
    ]
    least = {name: min(each[name] for each in rounds) for name in candidates}
    return {name: least[name] - least["none"] for name in tools(bench)}


def mean_stack_copy(bench: Bench, program: Command) -> int:
    bench.profile(bench.dwell_collect(), program)
    summary = bench.summary()
    return int(summary["copied_stack_bytes"] / summary["samples"])


def cost(bench: Bench, workloads: dict[str, Command]) -> None:
    rows = []
    for name, program in workloads.items():
        stack_bytes = mean_stack_copy(bench, program)
        inside = in_program(bench, stack_bytes)
        outside = {key: in_recorder(bench, tool, program) for key, tool in tools(bench).items()}
        total = {key: inside[key] + outside[key] for key in inside}
        rows.append(
            [name, f"{stack_bytes / 1024:.0f} KB"]
            + [f"{inside[key]:.1f} + {outside[key]:.1f}" for key in inside]
            + [f"{total['dwell'] / total[key]:.2f}" for key in ("perf", "bare")]
        )
    print_table(
        "CPU added per sample, in microseconds: in the program + in the collector",
        [
            "Program",
            "Mean copy",
            "Dwell",
            "perf, whole stacks",
            "perf, no stacks",
            "Dwell / whole",
            "Dwell / none",
        ],
        rows,
    )


def start_up(bench: Bench, _: dict[str, Command]) -> None:
    def wall(tool: Tool) -> float:
        return median(bench.run([*tool(), "/bin/true"]).wall for _ in range(3 * bench.repeats))

    dwell = wall(bench.dwell_collect)
    plain = wall(lambda: ["perf", "record", "-o", "perf.data", "--"])
    tuned = wall(lambda: ["perf", "record", "--no-bpf-event", "-o", "perf.data", "--"])
    print_table(
        "Profiling /bin/true",
        ["Dwell, with summary", "perf record", "Ratio", "With --no-bpf-event", "Ratio"],
        [
            [f"{1000 * dwell:.0f} ms", f"{1000 * plain:.0f} ms", f"{plain / dwell:.0f}x"]
            + [f"{1000 * tuned:.0f} ms", f"{tuned / dwell:.0f}x"]
        ],
    )


def crowd(bench: Bench, _: dict[str, Command]) -> None:
    run = bench.profile(bench.dwell_collect(), ["./crowd"])
    summary = bench.summary()
    lost = summary["lost_samples"] / (summary["lost_samples"] + summary["samples"])
    print_table(
        "2,000 busy threads",
        ["CPU time, of the kernel's count", "Samples lost", "Collector's memory"],
        [
            [
                f"{summary['cpu_seconds'] / run.program_cpu:.1%}",
                f"{lost:.2%}",
                f"{summary['collector_peak_bytes'] / 2**20:.0f} MB",
            ]
        ],
    )
