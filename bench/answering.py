"""What a run yields: whole stacks, the size of the recording, and the time to a call tree."""

from statistics import geometric_mean
from typing import Optional

from harness import Bench, Command, print_table
from workloads import python_for

LONGEST_PERF_REPORT = 45


def recording_size(bench: Bench) -> int:
    return sum(file.stat().st_size for file in (bench.folder / "result/data").iterdir())


def perf_sample_count(bench: Bench) -> int:
    bench.run(["perf", "script", "-F", "tid", "-G"])
    return len(bench.read().split())


def samply_bytes_per_sample(bench: Bench) -> Optional[float]:
    samply = bench.peer("samply")
    if not samply:
        return None
    bench.run([samply, "import", "-s", "-o", "samply.json.gz", "perf.data"])
    return (bench.folder / "samply.json.gz").stat().st_size / perf_sample_count(bench)


def stacks_and_size(bench: Bench, workloads: dict[str, Command]) -> None:
    rows = []
    for name, program in {**workloads, "python3, long run": python_for(400)}.items():
        bench.profile(bench.dwell_collect(), program)
        summary = bench.summary()
        samples = summary["samples"]
        cut = summary["stacks_cut_at_copy_size"] + summary["stacks_cut_at_absent_page"]
        whole = round(summary["whole_stack_share"] * samples)
        size = recording_size(bench) / samples
        bench.profile(bench.perf_record(stacks=True), program)
        samply = samply_bytes_per_sample(bench)
        rows.append(
            [name, str(samples), f"{whole / samples:.2%}", f"{whole / (samples - cut):.2%}"]
            + [f"{size:.1f}"]
            + ([f"{samply:.1f}", f"{size / samply:.2f}"] if samply else ["not installed", ""])
        )
    print_table(
        "Whole stacks, and bytes per sample",
        ["Program", "Samples", "Whole", "Of those copied whole", "Dwell", "samply", "Ratio"],
        rows,
    )


def dwell_time_to_tree(bench: Bench, program: Command) -> float:
    after_exit = bench.profile(bench.dwell_collect(), program).after_exit
    return after_exit + bench.run([bench.dwell, "report", "top-down", "-r", "result"]).wall


def time_to_tree(bench: Bench, workloads: dict[str, Command]) -> None:
    parser = bench.peer(
        "hotspot-perfparser", "/usr/lib/x86_64-linux-gnu/libexec/hotspot-perfparser"
    )
    rows, ratios = [], []
    for name, program in workloads.items():
        dwell = min(dwell_time_to_tree(bench, program) for _ in range(bench.repeats))
        bench.profile(bench.perf_record(stacks=True), program)
        perf = bench.run(["perf", "report", "--stdio", "--inline"], limit=LONGEST_PERF_REPORT)
        over = ">" if perf.timed_out else ""
        ratios.append(perf.wall / dwell)
        row = [name, f"{dwell:.3f}", f"{over}{perf.wall:.2f}", f"{over}{ratios[-1]:.1f}x"]
        if parser:
            hotspot = bench.quickest([parser, "--input", "perf.data", "--output", "/dev/null"])
            row += [f"{hotspot:.2f}", f"{hotspot / dwell:.1f}x"]
        rows.append(row)
    rows.append(["Geometric mean", "", "", f"{geometric_mean(ratios):.1f}x", "", ""])
    print_table(
        "Seconds from the program's exit to a call tree with inlined calls",
        ["Program", "Dwell", "perf report", "Ratio", "hotspot-perfparser", "Ratio"],
        rows,
    )
