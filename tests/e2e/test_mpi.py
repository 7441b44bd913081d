"""One result for an MPI job, under real launchers."""

import os
import re
import shutil

import pytest
from hosts import serve_ssh, two_hosts
from pytest import approx
from support import PROGRAMS, PROJECT, Result, wait_until

OPEN_MPI = ["mpiexec.openmpi", "--oversubscribe"]
SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "vader,self",
    "OMPI_MCA_mpi_yield_when_idle": "0",
}
HYDRA = ["mpiexec.hydra"]
COLLECT = ["dwell", "collect", "hotspots"]
STEP = 0.1


@pytest.fixture(scope="module")
def programs(module_user):
    return {
        "openmpi": module_user.build("mpi_uneven.c", name="openmpi", compiler="mpicc.openmpi"),
        "mpich": module_user.build("mpi_uneven.c", name="mpich", compiler="mpicc.mpich"),
    }


@pytest.fixture
def hosts(user):
    with two_hosts(user) as hosts:
        yield hosts


@pytest.fixture
def node(hosts):
    return hosts[0]


def near(seconds):
    return approx(seconds, rel=0.1, abs=0.015)


def by_key(rows, column):
    return {row[column]: row for row in rows}


def uneven_by_rank(result):
    return result.times("--group-by", "rank", "--filter", "function=uneven", by="Rank")


def expected_by_rank(count):
    return {str(rank): near((rank + 1) * STEP) for rank in range(count)}


def as_rank(rank, count, job="1"):
    return {"PMI_RANK": str(rank), "PMI_SIZE": str(count), "PMI_JOBID": job}


def run_ranks(user, ranks, count, *command, job="1"):
    """As a launcher would. Gives their exit statuses, and all that they said."""
    processes = [user.start(*command, env=as_rank(rank, count, job)) for rank in ranks]
    said = "".join(process.communicate()[1] for process in processes)
    assert "Sanitizer" not in said and "runtime error" not in said, said
    return [process.returncode for process in processes], said


@pytest.mark.parametrize(
    "launcher, kind, options, name",
    [
        pytest.param(OPEN_MPI, "openmpi", [], "r000hs", marks=pytest.mark.release_only),
        (HYDRA, "mpich", ["-r", "job"], "job"),
    ],
)
def test_a_job_gives_one_result_with_known_imbalance(node, programs, launcher, kind, options, name):
    run = node.run(
        *launcher, "-n", "3", *COLLECT, *options, "--", programs[kind], STEP, env=SETTINGS
    )
    assert run.stderr.count("Elapsed Time") == 1
    assert [path.parent.name for path in node.folder.glob("*/data")] == [name]
    result = Result(node, name)
    assert uneven_by_rank(result) == expected_by_rank(3)

    first, *rest = result.rows("imbalance")
    assert (first["Function"], first["Slowest Rank"]) == ("uneven", "2")
    figures = [float(first[each]) for each in ("Minimum", "Mean", "Maximum", "Potential Gain")]
    assert figures == [near(STEP), near(2 * STEP), near(3 * STEP), near(STEP)]
    assert float(by_key(rest, "Function")["even"]["Potential Gain"]) < STEP / 5

    lines = (PROGRAMS / "mpi_uneven.c").read_text().split("\n")
    wait = by_key(result.rows("mpi"), "MPI Function")["MPI_Allreduce"]
    assert wait["Function"] == "exchange" and "the wait" in lines[int(wait["Source Line"]) - 1]
    assert float(wait["Spin Time"]) > 0.9 * float(wait["CPU Time"]) > 0

    summary = result.summary()
    assert (summary["status"], summary["ranks"], summary["slowest_rank"]) == ("complete", 3, 2)
    assert summary["effective_seconds"] >= 0.9 * 9 * STEP
    assert summary["spin_seconds"] >= float(wait["Spin Time"]) - 1e-6
    assert summary["potential_gain_seconds"] == approx(STEP, abs=0.03)
    assert sum(float(row["CPU Time"]) for row in result.rows("ranks")) == approx(
        summary["cpu_seconds"], abs=1e-4
    )


@pytest.mark.release_only
def test_a_rerun_does_not_mix_with_the_first_job(node):
    for _ in range(2):
        node.run(*HYDRA, "-n", "4", *COLLECT, "true")
    assert [len(list(data.glob("*.rec"))) for data in node.folder.glob("r*/data")] == [4, 4]
    (node.folder / "r000hs/data/2.rec").unlink()
    rerun = node.run(*HYDRA, "-n", "4", *COLLECT, "-r", "r000hs", "true", status=1)
    assert "already exists" in rerun.stderr
    assert "no recording of rank 2." in Result(node, "r000hs").shortfalls()


def test_jobs_that_start_together_get_a_result_each(user):
    command = [*COLLECT, "--no-auto-finalize", "true"]
    ranks = [user.start(*command, env=as_rank(rank, 4, job)) for rank in range(4) for job in "abc"]
    assert [rank.wait() for rank in ranks] == [0] * 12
    listed = user.dwell("list").stdout
    assert len(re.findall(r"r00[012]hs +hotspots +complete", listed)) == 3
    assert len(list(user.folder.glob("r*/data/*.rec"))) == 12


def test_a_batch_script_is_no_rank(user):
    script = {"SLURM_PROCID": "0", "SLURM_NTASKS": "8", "SLURM_JOB_ID": "5"}
    assert "ranks" not in user.collect("true", env=script).summary()


def test_a_program_that_cannot_run_leaves_no_result(user):
    statuses, said = run_ranks(user, [0], 2, *COLLECT, "-r", "job", "./absent")
    assert statuses == [127] and "cannot run ./absent" in said
    assert not (user.folder / "job").exists()


@pytest.mark.release_only
def test_killed_ranks_are_named(node, programs):
    node.run(*HYDRA, "-n", "2", *COLLECT, "-r", "a", programs["mpich"], STEP, 1, 0, status=None)
    result = Result(node, "a")
    wait_until(lambda: result.summary()["status"] == "interrupted")
    assert re.search(r"recording of ranks? (0-)?1 was interrupted", result.shortfalls())

    script = '[ "$PMI_RANK" != 1 ] || kill -SEGV $$'
    assert run_ranks(node, range(3), 3, *COLLECT, "-r", "b", "sh", "-c", script)[0] == [0, 139, 0]
    assert "SIGSEGV killed rank 1." in Result(node, "b").shortfalls()
    assert [row["End"] for row in Result(node, "b").rows("ranks")] == [
        "exit 0",
        "SIGSEGV",
        "exit 0",
    ]


def test_what_is_left_of_a_job_opens_and_travels(user):
    program = user.build("two_callers.c")
    run_ranks(user, range(4), 4, *COLLECT, "-q", "-r", "job", "-d", "0.1", program)
    run_ranks(user, range(4), 4, *COLLECT, "-q", "-r", "other", "true", job="2")
    data = user.folder / "job/data"
    kept = Result(user, "job").times("--group-by", "rank", by="Rank")
    (data / "0.rec").unlink()
    shutil.copy(user.folder / "other/data/1.rec", data)
    (data / "4.rec").write_bytes(b"")
    user.dwell("archive", "-r", "job")
    assert "interrupted" in user.dwell("list", "job.dwell").stdout
    for result in Result(user, "job"), Result(user, "job.dwell"):
        assert result.times("--group-by", "rank", by="Rank") == {"2": kept["2"], "3": kept["3"]}
        for text in "no recording of rank 0.", "rank 1 is of another job", "rank 4 cannot be read":
            assert text in result.shortfalls()


@pytest.mark.release_only
@pytest.mark.parametrize("binding, sampler", [("hwthread", "kernel-timer"), ("none", "in-process")])
def test_a_rank_on_every_cpu_with_little_locked_memory(node, programs, binding, sampler):
    """The allowance is the account's, so this holds only while no other test collects."""
    if (cpus := os.cpu_count()) < 2:
        pytest.skip("it needs two CPUs")
    launcher = ["prlimit", "--memlock=65536", *HYDRA, "-bind-to", binding, "-n", cpus]
    run = node.run(*launcher, *COLLECT, "-r", "job", programs["mpich"], 0.4 / cpus)
    assert run.stderr.count("using the in-process sampler") == (sampler == "in-process")
    result = Result(node, "job")
    assert result.summary()["sampler"] == sampler
    assert result.stacks().seconds("main", "even") == approx(0.4, rel=0.2)


def test_a_command_reaches_every_rank(user):
    ranks = [
        user.start(*COLLECT, "-q", "-r", "job", "sleep", 60, env=as_rank(r, 2)) for r in (0, 1)
    ]
    wait_until(lambda: "2 of its 2" in user.dwell("command", "status", status=None).stdout)
    assert Result(user, "job").summary()["status"] == "running"
    user.dwell("command", "stop")
    assert [rank.wait() for rank in ranks] == [0, 0]


@pytest.mark.release_only
def test_wrapping_the_launcher_shows_ranks_and_their_threads(node):
    program = node.build("mpi_uneven.c", "-fopenmp", compiler="mpicc.mpich")
    result = node.collect(*HYDRA, "-n", "2", program, STEP, env={"OMP_WAIT_POLICY": "passive"})
    assert uneven_by_rank(result) == {"0": near(1.5 * STEP), "1": near(3 * STEP)}
    slower = result.rows("ranks")[1]
    # Its threads work for 1 + 2 steps and for 1.
    assert (slower["Threads"], float(slower["Thread Imbalance"])) == ("2", approx(STEP, abs=0.03))
    # The ranks' busiest threads spend 1 and 2 steps in it.
    assert float(result.rows("imbalance")[0]["Potential Gain"]) == near(STEP / 2)


@pytest.mark.release_only
def test_each_rank_keeps_its_own_openmp_regions(node):
    program = node.build("mpi_uneven.c", "-fopenmp", compiler="mpicc.mpich")
    node.run(*HYDRA, "-n", "2", "dwell", "collect", "threading", "-r", "job", program, STEP / 2)
    result = Result(node, "job")
    for filters, instances in ([], "2"), (["--filter", "rank=1"], "1"):
        (region,) = [row for row in result.rows("openmp", *filters) if "main" in row["Region"]]
        assert (region["Instances"], region["Threads"]) == (instances, "2")
    assert {row["Rank"] for row in result.rows("waits", "--group-by", "rank")} == {"0", "1"}


@pytest.mark.release_only
def test_fortran_calls_have_their_standard_names(node):
    shutil.copy(PROJECT / "examples/heat.f90", node.folder)
    program = node.build("heat.f90", compiler="mpif90.openmpi")
    node.run(*OPEN_MPI, "-n", "2", *COLLECT, "-q", "-r", "job", program, 100, env=SETTINGS)
    result = Result(node, "job")
    wait = by_key(result.rows("mpi"), "MPI Function")["MPI_Allreduce"]
    assert (wait["Source File"], wait["Source Line"]) == ("heat.f90", "28")
    assert result.summary()["slowest_rank"] == 0


@pytest.fixture
def cluster(user, hosts):
    """Each host has a build of its own in bin/, which no other sees."""
    serve_ssh(user, hosts[1])
    for host in hosts:
        host.add_own_disk("bin")
        flag = f"-frandom-seed={host.name}"
        host.build("mpi_uneven.c", flag, name="bin/app", compiler="mpicc.openmpi")
    for host in hosts:
        wait_until(lambda: "state UP" in host.run("ip", "link", "show", "wire").stdout)
    return hosts


def across(hosts, *command):
    """Ranks 0 and 2 run on the first host, and 1 on the second."""
    layout = "--host alpha:2,beta:1 --map-by node --bind-to none --mca btl tcp,self -x PATH -n 3"
    return hosts[0].run(*OPEN_MPI, *layout.split(), *command, env=SETTINGS)


@pytest.mark.release_only
def test_hosts_name_their_own_binaries_and_their_clocks_are_aligned(user, cluster):
    skew = user.build("skewed_clock.c", "-shared", "-fPIC")
    wrapper = f'[ "$(hostname)" = alpha ] || export LD_PRELOAD={skew}; exec "$@"'
    run = across(cluster, "sh", "-c", wrapper, "sh", *COLLECT, "-r", "job", "bin/app", STEP)
    assert run.stderr.count("Elapsed Time") == 1

    result = Result(user, "job")
    assert uneven_by_rank(result) == expected_by_rank(3)
    by_host = result.times("--group-by", "host", "--filter", "function=uneven", by="Host")
    assert by_host == {"alpha": near(4 * STEP), "beta": near(2 * STEP)}
    assert "SPIN(seconds)" in result.text(
        "hotspots",
        "--source-object",
        "function=uneven",
        "--filter",
        "rank=1",
        "--source-search-dir",
        user.tools / "programs",
    )
    summary = result.summary()
    assert summary["hosts"] == 2 and 0 < summary["clock_uncertainty_seconds"] < 0.1
    # MPI_Finalize ends all ranks together.
    ends = [float(row["Start Time"]) + float(row["Elapsed Time"]) for row in result.rows("ranks")]
    assert max(ends) - min(ends) < 0.5


@pytest.mark.release_only
def test_parts_from_the_hosts_own_disks_merge_by_copying(user, cluster):
    run = across(cluster, *COLLECT, "-r", "bin/job", "bin/app", STEP)
    assert run.stderr.count("Elapsed Time") == 1 and "on beta has 1 of the job's 3" in run.stderr
    cluster[1].run("cp", "-r", "bin/job", "job")
    result = Result(user, "job")
    assert "no recording of ranks 0, 2." in result.shortfalls()
    cluster[0].run("cp", "-r", "bin/job/.", "job")
    assert uneven_by_rank(result) == expected_by_rank(3)
    assert result.summary()["status"] == "complete"


@pytest.mark.release_only
def test_tasks_finalize_the_ranks_of_their_own_hosts(user, cluster):
    across(cluster, *COLLECT, "--no-auto-finalize", "-r", "job", "bin/app", STEP)
    assert not list(user.folder.glob("job/**/names"))
    run = cluster[0].run(
        *HYDRA, "-hosts", "beta,alpha", "-n", "2", "dwell", "finalize", "-r", "job"
    )
    assert run.stderr.count("is finalized") == 1
    assert uneven_by_rank(Result(user, "job")) == expected_by_rank(3)


def test_shared_merging_gives_what_one_process_gives(user):
    """The result is large enough for each task to store its merged share."""
    program = user.build("two_callers.c")
    options = ["--no-auto-finalize", "--knob", "sampling-interval=0.1", "-d", "0.2"]
    run_ranks(user, range(4), 4, *COLLECT, *options, "-r", "job", program)
    data = user.folder / "job/data"
    for rank in range(4, 4 * 600_000 // Result(user, "job").summary()["samples"]):
        os.link(data / f"{rank % 4}.rec", data / f"{rank}.rec")
    user.run("rm", "job/names", "job/code")
    user.run("cp", "-r", "job", "alone")
    statuses, said = run_ranks(user, range(2), 2, "dwell", "finalize", "-r", "job")
    assert statuses == [0, 0] and said.count("is finalized") == 1
    shared, alone = Result(user, "job"), Result(user, "alone")
    assert shared.stacks() == alone.stacks()
    assert shared.rows("ranks") == alone.rows("ranks")
    assert sorted(path.name for path in shared.path.iterdir()) == sorted(
        path.name for path in alone.path.iterdir()
    )


@pytest.mark.release_only
def test_slurm(user, node, programs):
    state = user.make_folder("slurm")
    settings = f"""
        ClusterName=test
        SlurmctldHost=alpha
        SlurmUser=root
        AuthType=auth/none
        CredType=cred/none
        StateSaveLocation={state}
        SlurmdSpoolDir={state}
        SlurmctldPidFile={state}/slurmctld.pid
        SlurmdPidFile={state}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        SlurmdParameters=config_overrides
        ReturnToService=2
        NodeName=alpha CPUs=4
        PartitionName=all Nodes=alpha Default=YES State=UP
    """
    env = {"SLURM_CONF": str(user.write("slurm.conf", re.sub(r"\n +", "\n", settings)))}
    user.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")  # unused, but it would be looked for
    log = open(state / "log", "w")
    for daemon in "slurmctld", "slurmd":
        node.start(f"/usr/sbin/{daemon}", "-D", env=env, as_root=True, stdout=log, stderr=log)
        wait_until(lambda: "UP" in node.run("scontrol", "ping", env=env, status=None).stdout)
    wait_until(lambda: "idle" in node.run("sinfo", env=env).stdout)

    collect = " ".join([*COLLECT, "--no-auto-finalize"])
    script = f"""srun --mpi=pmix {collect} {programs["openmpi"]} {STEP}
                 srun {collect} true
                 srun dwell finalize -r r000hs
                 dwell collect hotspots -r around srun true"""
    run = node.run("salloc", "-n", "3", "sh", "-ec", script, env=env | SETTINGS)
    assert run.stderr.count("has 3 ranks") == 2 and run.stderr.count("is finalized") == 1
    assert uneven_by_rank(Result(user, "r000hs")) == expected_by_rank(3)
    assert "none of its ranks" in Result(user, "around").shortfalls()
    assert Result(user, "r001hs").summary()["status"] == "complete"
