"""How often the 95% intervals hold, and how often two runs of one program seem to differ."""

import json
from typing import Any

from harness import Bench, Command, print_table

RUNS = 60
SLOWDOWN_LIMIT = 5


def parts(bench: Bench, *options: str) -> list[dict[str, Any]]:
    bench.run([bench.dwell, "report", "hotspots", "--format", "json", *options])
    return [row for row in json.loads(bench.read()) if row["Function"].startswith("part")]


def intervals_that_hold(bench: Bench, result: str) -> list[bool]:
    bench.run([bench.dwell, "collect", "hotspots", "-r", result, "./known_shares"])
    ticks = {name: int(count) for name, count in map(str.split, bench.read().splitlines())}
    rows = parts(bench, "-r", result)
    seconds_per_tick = sum(row["CPU Time"] for row in rows) / sum(ticks.values())
    return [
        row["95% Low"] <= ticks[row["Function"]] * seconds_per_tick <= row["95% High"]
        for row in rows
    ]


def fails_as_slower(bench: Bench, pair: list[str]) -> bool:
    try:
        parts(bench, *pair, "--fail-if-slower", str(SLOWDOWN_LIMIT))
    except RuntimeError:
        return True
    return False


def experiment(bench: Bench, _: dict[str, Command]) -> None:
    held = [each for run in range(RUNS) for each in intervals_that_hold(bench, f"run{run}")]
    pairs = [["-r", f"run{run - 1}", "-r", f"run{run}"] for run in range(1, RUNS)]
    marked = [row["Significant"] == "yes" for pair in pairs for row in parts(bench, *pair)]
    failed = [fails_as_slower(bench, pair) for pair in pairs]
    print_table(
        f"Error bars, over {RUNS} runs of a program that times its own functions",
        [
            "Intervals that hold the true time",
            "Rows wrongly marked significant",
            f"False alarms of --fail-if-slower {SLOWDOWN_LIMIT}",
        ],
        [
            [
                f"{sum(each)} of {len(each)} ({sum(each) / len(each):.1%})"
                for each in (held, marked, failed)
            ]
        ],
    )
