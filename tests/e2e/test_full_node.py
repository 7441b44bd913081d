"""A rank on each of 64 emulated CPUs, with no privileges and little locked memory."""

import os

import pytest
from emulator import BUILD, Guest

CPUS = 64
LAUNCHER = f"""#!/bin/sh
# launcher RESULT LOCKED_KB bound|free
ulimit -l $2
export OMPI_COMM_WORLD_SIZE={CPUS} OMPI_COMM_WORLD_LOCAL_SIZE={CPUS} PMIX_NAMESPACE=$1
for rank in $(seq 0 {CPUS - 1}); do
    [ $3 = bound ] && cpus=$rank || cpus=0-{CPUS - 1}
    OMPI_COMM_WORLD_RANK=$rank taskset -c $cpus dwell-collect hotspots -r $1 full_node_rank {CPUS} &
done
wait
"""
CASES = {
    "bound": (64, "bound", "kernel-timer"),
    "roomy": (8192, "bound", "kernel-timer"),
    "free": (64, "free", "in-process"),
}


@pytest.mark.release_only
@pytest.mark.skipif("DWELL_SLOW_TESTS" not in os.environ, reason="it needs: make test-full-node")
def test_every_rank_of_a_full_node_is_sampled(user):
    guest = Guest(user)
    for library in BUILD.glob("libdwell-*.so"):
        guest.add(library)
    guest.build("full_node_rank.c")
    guest.add(user.write("launcher", LAUNCHER)).chmod(0o755)
    guest.add(user.write("passwd", "user::1000:1000::/:/bin/sh\n"), "etc/passwd")
    guest.run("setup", "echo 2 >/proc/sys/kernel/perf_event_paranoid; chmod 777 / /tmp /results")
    for name, (locked, binding, _) in CASES.items():
        guest.run(name, f"su user -c 'launcher {name} {locked} {binding}'")
    guest.boot("cortex-a57", f"-M gic-version=3 -smp {CPUS} -m 4096")

    for name, (_, _, sampler) in CASES.items():
        said = guest.output(name)
        assert said.count(f"has {CPUS} ranks") == 1, said
        assert said.count("using the in-process sampler") == (sampler == "in-process"), said
        result = guest.result(name)
        summary = result.summary()
        assert (summary["status"], summary["sampler"]) == ("complete", sampler)
        # The emulated CPUs take turns, so each collector is slow beside the sampling clock.
        assert summary["lost_samples"] <= summary["samples"] / 4
        assert (
            len(result.rows("hotspots", "--group-by", "rank", "--filter", "function=work")) == CPUS
        )
        assert result.stacks().seconds("main", "work") == pytest.approx(
            result.stacks().seconds("work")
        )
