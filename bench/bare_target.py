"""What dwell-collect takes of a small machine, with no agent beside it."""

import shutil

from harness import Bench, Command, print_table

MEGABYTE = 1e6


def footprint(bench: Bench, workloads: dict[str, Command]) -> None:
    files = sorted((bench.folder / "bin").glob("**/dwell-collect"))
    print_table(
        "The collector's file",
        ["File", "MB"],
        [
            [str(file.relative_to(bench.folder / "bin")), f"{file.stat().st_size / MEGABYTE:.2f}"]
            for file in files
        ],
    )
    alone = shutil.copy(bench.folder / "bin/dwell-collect", bench.folder)
    rows = []
    for name, program in workloads.items():
        bench.forget("result")
        bench.run([alone, "hotspots", "-r", "result", "--", *program])
        summary = bench.summary()
        memory = f"{summary['collector_peak_bytes'] / MEGABYTE:.1f}"
        rows.append([name, memory, str(summary["samples"]), str(summary["lost_samples"])])
    print_table("The collector's peak resident memory", ["Program", "MB", "Samples", "Lost"], rows)
