"""Importing perf.data, and what sampling an event costs."""

from harness import Bench, Command, print_table
from workloads import python_for

GOAL_BYTES = 500e6


def record(bench: Bench, stack_size: int, frequency: int) -> None:
    """Records Python until the file is large enough."""
    bench.forget("perf.data")
    sampling = ["-e", "task-clock:u", "-F", str(frequency), "-m", "4M", "--user-callchains"]
    limit = ["--max-size", f"{GOAL_BYTES / 2**20:.0f}M", "--no-bpf-event", "-N", "-o", "perf.data"]
    graph = ["--call-graph", f"dwarf,{stack_size}"]
    # Reaching the limit ends the program, which perf reports as a failure.
    command = ["perf", "record", *sampling, *limit, *graph, "--", *python_for(2000)]
    bench.run(["sh", "-c", '"$@"; true', "sh", *command])


def importing(bench: Bench, _: dict[str, Command]) -> None:
    samply = bench.peer("samply")
    rows = []
    for stack_size, frequency in ((8192, 10000), (65528, 2000)):
        record(bench, stack_size, frequency)
        times = []
        for _repeat in range(bench.repeats):
            bench.forget("result")
            run = bench.run([bench.dwell, "import", "perf.data", "-r", "result"])
            times.append(
                run.wall + bench.run([bench.dwell, "report", "top-down", "-r", "result"]).wall
            )
        ours = min(times)
        options = ["import", "-s", "-o", "samply.json.gz", "perf.data"]
        theirs = bench.quickest([samply, *options]) if samply else None
        rows.append(
            [
                f"{stack_size // 1000} KB",
                f"{(bench.folder / 'perf.data').stat().st_size / 1e6:.0f} MB",
                f"{bench.summary()['samples']:,}",
                f"{ours:.2f} s",
                f"{theirs:.2f} s" if theirs else "not installed",
                f"{theirs / ours:.1f}x" if theirs else "",
            ]
        )
    heading = ["Stack copy", "File", "Samples", "Import and top-down", "samply import", "Ratio"]
    print_table("Importing perf.data", heading, rows)


def event_cost(bench: Bench, _: dict[str, Command]) -> None:
    program = ["python3", "-c", "for _ in range(8): b'x' * (200 << 20)"]
    rows = []
    for event in ("page-faults:count", "page-faults", "page-faults:sa=1"):
        runs = [
            bench.profile(
                bench.dwell_collect("-k", f"event-config={event}", analysis="runsa"), program
            )
            for _repeat in range(bench.repeats)
        ]
        summary = bench.summary()
        rows.append(
            [
                f"`{event}`",
                f"{summary['events:page-faults']:,}",
                f"{summary['event_samples:page-faults']:,}",
                f"{min(run.program_cpu for run in runs):.2f} s",
                f"{min(run.tool_cpu for run in runs):.2f} s",
            ]
        )
    heading = ["Event", "Count", "Samples", "Program's CPU time", "Dwell's"]
    print_table("Sampling an event with stacks", heading, rows)
