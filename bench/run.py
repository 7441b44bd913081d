"""Measures Dwell beside its peers, and prints the tables of docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

import agent
import answering
import bare_target
import cluster
import collecting
import error_bars
import events
import reading
import threads
import viewing
import workloads
from harness import Bench

SECTIONS = {
    "cost": collecting.cost,
    "size": answering.stacks_and_size,
    "answer": answering.time_to_tree,
    "start": collecting.start_up,
    "crowd": collecting.crowd,
    "agent": agent.in_process,
    "signal": agent.per_sample,
    "deep": threads.deep,
    "attach": threads.attach,
    "long": threads.long_run,
    "waits": threads.waits,
    "dwarf": reading.large_binary,
    "samples": reading.many_samples,
    "gui": viewing.gui,
    "job": cluster.job_cost,
    "ranks": cluster.merging,
    "import": events.importing,
    "events": events.event_cost,
    "bare": bare_target.footprint,
    "errors": error_bars.experiment,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--programs", nargs="+", help="the starts of workloads' names")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="dwell-bench-") as folder:
        bench = Bench(Path(folder), options.repeats)
        programs = {
            name: command
            for name, command in workloads.prepare(bench).items()
            if name.startswith(tuple(options.programs or [""]))
        }
        for name in options.only:
            SECTIONS[name](bench, programs)


if __name__ == "__main__":
    main()
