"""The GUI in a real browser, on a very large result, and speedscope on as much of it as opens."""

import json
import os
import shutil
import subprocess
from statistics import median, quantiles
from typing import Any

from harness import PROJECT, Bench, Command, print_table

SAMPLES, THREADS, STACKS = 100_000_000, 1000, 1_000_000
SPEEDSCOPE_STACKS = (30_000, 100_000, 300_000)


def drive(bench: Bench, *arguments: Any) -> Any:
    command = ["node", PROJECT / "web/drive/bench.ts", *arguments]
    return json.loads(subprocess.check_output(command, cwd=bench.folder))


def link_rows(name: str, figures: Any) -> list[list[str]]:
    rows = []
    for part, title in (("view", "The view"), ("whole", "With all panels")):
        steps = [(float(step[part]), step["name"]) for step in figures["steps"]]
        times = [seconds for seconds, _ in steps]
        high = quantiles(times, n=20, method="inclusive")[-1]
        rows.append(
            [name, title, f"{figures[part]:.2f}", str(len(times)), f"{median(times):.3f}"]
            + [f"{high:.3f}", "{:.3f} ({})".format(*max(steps))]
        )
    return rows


def speedscope_rows(bench: Bench) -> list[list[str]]:
    """It gets the stacks summed, with no times or threads: its smallest input."""
    export = f"'{bench.dwell}' export folded -r many | head -n {SPEEDSCOPE_STACKS[-1]} > all.txt"
    bench.run(["sh", "-c", export])
    rows: list[list[str]] = []
    for stacks in SPEEDSCOPE_STACKS:
        bench.run(["sh", "-c", f"head -n {stacks} all.txt > some.txt"])
        figures = drive(bench, "speedscope", "some.txt")
        if not figures:
            return rows + [["speedscope", f"{stacks:,}", "not within 10 s", ""]]
        memory = f"{figures['memory'] / 2**20:.0f} MB"
        rows.append(["speedscope", f"{stacks:,}", f"{figures['first']:.2f}", memory])
    return rows


def gui(bench: Bench, workloads: dict[str, Command]) -> None:
    if not shutil.which("chromium") or "clang++" not in workloads:
        print("\nThe GUI's benchmark needs Chromium, and the clang++ workload.")
        return
    bench.profile(bench.dwell_collect("--no-auto-finalize"), workloads["clang++"])
    bench.forget("many")
    sizes = map(str, (SAMPLES, THREADS, STACKS))
    bench.run([bench.folder / "bin/synthesize", "result", "many", *sizes])
    bench.run([bench.dwell, "finalize", "-r", "many"])
    os.sync()  # or writing the cache out would compete with the first view
    figures = drive(bench, "gui", bench.dwell, "many")
    near = figures["near"]
    print_table(
        f"The GUI on {SAMPLES:,} samples, {THREADS:,} threads and {STACKS:,} stacks, in seconds",
        ["Link", "Until drawn", "First view", "Actions", "Median", "95th percentile", "Slowest"],
        link_rows("Loopback", near) + link_rows("1 Mbit/s, 200 ms", figures["far"]),
    )
    memory = f"{figures['memory'] / 2**20:.0f} MB"
    print_table(
        f"Opening it beside speedscope; Dwell's first view takes {near['bytes'] / 1024:.0f} KB",
        ["Viewer", "Distinct stacks", "First view", "The tab's memory"],
        [["Dwell", f"{STACKS:,}", f"{near['view']:.2f}", memory], *speedscope_rows(bench)],
    )
    bench.forget("many", "all.txt", "some.txt")
