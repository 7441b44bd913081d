"""What Dwell adds to an MPI job, and how merging grows with the number of ranks."""

import os
import shutil
from pathlib import Path
from statistics import median

from harness import PROJECT, Bench, Command, print_table

HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
SAMPLES_PER_RANK = 100_000
REAL_RANKS = 4


def mpiexec(ranks: int) -> Command:
    settings = "--oversubscribe --mca pml ob1 --mca btl vader,self --mca oob_tcp_if_include lo"
    return ["mpiexec.openmpi", *settings.split(), "-n", str(ranks)]


def job_cost(bench: Bench, _: dict[str, Command]) -> None:
    shutil.copy(PROJECT / "examples/heat.f90", bench.folder)
    bench.run(["mpif90.openmpi", "-O2", "-g", "heat.f90", "-o", "heat"])
    launcher = mpiexec(len(os.sched_getaffinity(0)))
    step = bench.run([*launcher, "./heat", "1000"]).wall / 1000
    program = ["./heat", str(int(8 / step))]
    plain, recorded, finalizing = [], [], []
    for _round in range(bench.repeats):
        plain.append(bench.run([*launcher, *program]).wall)
        tool = bench.dwell_collect("--no-auto-finalize")
        recorded.append(bench.run([*launcher, *tool, *program]).wall)
        finalizing.append(bench.run([bench.dwell, "report", "summary", "-r", "result"]).wall)
    added = median(with_it / without - 1 for with_it, without in zip(recorded, plain))
    print_table(
        "Wall time added to an MPI job with a rank on every CPU",
        ["Job", "Alone", "Added by collecting", "Names and summary, once"],
        [["heat.f90", f"{median(plain):.2f} s", f"{added:.1%}", f"{median(finalizing):.2f} s"]],
    )


def lengthened_ranks(bench: Bench) -> list[Path]:
    """Recordings with the stacks of HPC Challenge's ranks, in their proportions."""
    shutil.copy(HPCC_INPUT, bench.folder / "hpccinf.txt")
    bench.run([*mpiexec(REAL_RANKS), *bench.dwell_collect("--no-auto-finalize"), "hpcc"])
    for rank in range(REAL_RANKS):
        bench.forget("one", f"long{rank}")
        (bench.folder / "one/data").mkdir(parents=True)
        shutil.copy(bench.folder / f"result/data/{rank}.rec", bench.folder / "one/data/0.rec")
        bench.run(["bin/synthesize", "one", f"long{rank}", str(SAMPLES_PER_RANK), "1"])
    return [bench.folder / f"long{rank}/data/0.rec" for rank in range(REAL_RANKS)]


def make_job(bench: Bench, recordings: list[Path], ranks: int) -> None:
    bench.forget("job")
    bench.run(["mkdir", "-p", "job/data"])
    for rank in range(ranks):
        shutil.copy(recordings[rank % len(recordings)], bench.folder / f"job/data/{rank}.rec")


def merging(bench: Bench, _: dict[str, Command]) -> None:
    recordings = lengthened_ranks(bench)
    finalize: Command = [bench.dwell, "finalize", "-r", "job"]
    rows = []
    for ranks in 128, 512, 1024:
        make_job(bench, recordings, ranks)
        merge = bench.run(finalize)
        assert bench.summary("job")["samples"] == ranks * SAMPLES_PER_RANK
        reports = [
            bench.quickest([bench.dwell, "report", kind, "-r", "job"])
            for kind in ("hotspots", "summary", "imbalance")
        ]
        make_job(bench, recordings, ranks)
        shared = bench.run([*mpiexec(2), *finalize])
        times = [f"{seconds:.2f} s" for seconds in (merge.wall, shared.wall, *reports)]
        rows.append([f"{ranks:,}", f"{merge.peak_bytes / 1e6:,.0f} MB", *times])
    bench.forget("job")
    print_table(
        f"Merging ranks of {SAMPLES_PER_RANK:,} samples each",
        ["Ranks", "Memory", "finalize", "As two tasks", "Then hotspots", "summary", "imbalance"],
        rows,
    )
