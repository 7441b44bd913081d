"""What it costs to collect: CPU time, start-up, and a crowd of threads."""

from statistics import median
from typing import Callable

from harness import Bench, Command, print_table

# At the default rate, the time that sampling takes from the program is within its own noise.
AMPLIFIED_RATE = 10_000

Tool = Callable[[int], Command]


def tools(bench: Bench) -> dict[str, Tool]:
    def dwell(rate: int) -> Command:
        return bench.dwell_collect("--no-auto-finalize", "-k", f"sampling-interval={1000 / rate}")

    def perf(stacks: bool) -> Tool:
        return lambda rate: bench.perf_record(
            stacks, rate, "perf.data" if rate < AMPLIFIED_RATE else "/dev/null"
        )

    return {"dwell": dwell, "perf": perf(True), "bare": perf(False)}


def in_recorder(bench: Bench, tool: Tool, program: Command) -> float:
    """Microseconds of the tool's own CPU time for each sample, less its start-up."""
    start_up = median(bench.profile(tool(1000), ["true"]).tool_cpu for _ in range(bench.repeats))
    runs = [bench.profile(tool(1000), program) for _ in range(bench.repeats)]
    return median(1000 * (run.tool_cpu - start_up) / run.program_cpu for run in runs)


def in_program(bench: Bench, program: Command) -> dict[str, float]:
    """Microseconds that each sample adds to the program's CPU time."""
    added: dict[str, list[float]] = {name: [] for name in tools(bench)}
    for _ in range(2 * bench.repeats):
        plain = bench.profile([], program).program_cpu
        for name, tool in tools(bench).items():
            sampled = bench.profile(tool(AMPLIFIED_RATE), program).program_cpu
            added[name].append(1e6 * (sampled - plain) / (sampled * AMPLIFIED_RATE))
    return {name: median(values) for name, values in added.items()}


def cost(bench: Bench, workloads: dict[str, Command]) -> None:
    rows = []
    for name, program in workloads.items():
        inside = in_program(bench, program)
        outside = {key: in_recorder(bench, tool, program) for key, tool in tools(bench).items()}
        total = {key: inside[key] + outside[key] for key in inside}
        rows.append(
            [name]
            + [f"{inside[key]:.1f} + {outside[key]:.1f}" for key in inside]
            + [f"{total['dwell'] / total[key]:.2f}" for key in ("perf", "bare")]
        )
    print_table(
        "CPU added per sample, in microseconds: in the program + in the collector",
        [
            "Program",
            "Dwell",
            "perf, whole stacks",
            "perf, no stacks",
            "Dwell / whole",
            "Dwell / none",
        ],
        rows,
    )


def start_up(bench: Bench, _: dict[str, Command]) -> None:
    def wall(tool: Callable[[], Command]) -> float:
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
