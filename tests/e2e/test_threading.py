"""The threading analysis, on programs that time their own waits."""

import os
import shutil
import signal
import time
from collections import Counter

import pytest
from pytest import approx
from support import PROJECT

SAMPLERS = pytest.mark.parametrize("sampler", ["auto", "sw"])
STATES = "Running Spinning Preempted Lock Condition Barrier Join I/O Sleep Other Paused".split()


@pytest.fixture(scope="module")
def program(module_user):
    return module_user.build("waits.c")


@pytest.fixture(scope="module")
def run_case(module_user, program):
    return lambda case, sampler="auto": threading(module_user, program, case, sampler=sampler)


def threading(user, *program, sampler="auto", options=(), **how):
    options = ["--knob", f"sampling-mode={sampler}", *options]
    return user.collect(*program, analysis="threading", options=options, **how)


def measured(result, column=1):
    """What the program printed, summed by name."""
    sums = Counter()
    for words in map(str.split, result.process.stdout.splitlines()):
        sums[words[0]] += float(words[column])
    return sums


def sums(rows, by, of="Wait Time"):
    totals = Counter()
    for row in rows:
        totals[row[by]] += float(row[of])
    return totals


def findings(result):
    return result.summary()["findings"]


@SAMPLERS
def test_a_lock_is_named_with_its_holders_ahead_of_an_idle_pool(run_case, sampler):
    result = run_case("holders", sampler)
    rows = result.rows("waits")
    assert (rows[0]["Sync Object"], rows[0]["Function"]) == ("table_lock", "look_up")
    assert rows[0]["Holder Stack"].startswith("hold_long <- owner <- ")
    assert rows[0]["Function Stack"].startswith("look_up <- ")
    by_holder = result.rows("waits", "--group-by=holder", "--filter=sync-object=table_lock")
    for holder, seconds in measured(result).items():
        assert sums(by_holder, "Holder")[holder] == approx(seconds, rel=0.05, abs=0.003)
    (pool,) = (row for row in rows if row["Sync Object"] == "pool_wakeup")
    assert (pool["Function"], pool["Wait Count"]) == ("idle_worker", "8")
    assert float(pool["Wait Time"]) > 7 * sum(measured(result).values())
    texts = [each["text"] for each in findings(result)]
    assert any("table_lock" in text and "hold_long" in text for text in texts)
    assert not any("pool_wakeup" in text for text in texts)


@SAMPLERS
def test_every_kind_of_wait_has_its_time_and_its_waker(run_case, sampler):
    result = run_case("kinds", sampler)
    truth = measured(result)
    rows = result.rows("waits", "--filter=function=every_kind")
    # Only switch records show the C library's own call.
    truth["[I/O]"] = truth.pop("read") + truth.pop("fgets") * (sampler == "auto")
    for name, seconds in truth.items():
        (row,) = (row for row in rows if name in row["Sync Object"])
        assert float(row["Wait Time"]) == approx(seconds, rel=0.05, abs=0.006), name
        assert row["Holder"] == ("" if name == "[I/O]" else "waker")


@SAMPLERS
def test_a_program_that_switches_often_is_told_of_the_cheaper_sampler(user, sampler):
    shutil.copy(PROJECT / "bench/programs/locks.c", user.folder)
    result = threading(user, user.build("locks.c"), "pair", 1, sampler=sampler)
    assert int(result.process.stdout.split()[1]) > 10_000
    assert ("between waits" in result.shortfalls()) == (sampler == "auto")


def test_brief_waits_in_their_thousands_are_all_counted(run_case):
    result = run_case("rapid")
    rows = result.rows("waits", "--group-by=sync-object")
    name = measured(result).most_common(1)[0][0]
    assert measured(result, 2)[name] > 3000
    assert sums(rows, "Sync Object")[name] == approx(measured(result)[name], rel=0.05)
    assert sums(rows, "Sync Object", "Wait Count")[name] == approx(measured(result, 2)[name], 0.05)


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_the_standard_librarys_locks_show_the_users_functions(user, optimization):
    result = threading(user, user.build("waits.cpp", optimization))
    rows = result.rows("waits", "--filter=function=query")
    long_waits = {row["Sync Object"].split(" (")[0]: row["Holder"] for row in rows}
    assert long_waits == {
        "store::index_lock": "rebuild",
        "store::cache_lock": "rebuild",
        "futex first used in query": "rebuild",
        "mutex first used in query": "rebuild",
    }


def test_a_waker_in_another_process(run_case):
    result = run_case("processes")
    (row,) = result.rows("waits", "--filter=wait-type=semaphore")
    assert row["Holder"] == "in_child"
    assert float(row["Wait Time"]) == approx(measured(result)["shared"], rel=0.05)


@SAMPLERS
def test_states_add_up_to_the_lives_that_threads_measure(module_user, program, sampler):
    result = threading(module_user, "taskset", "-c", "0", program, "crowd", sampler=sampler)
    truth = measured(result)
    workers = [row for row in result.rows("threads") if row["TID"] != row["PID"]]
    total = {state: sum(float(row[state]) for row in workers) for state in [*STATES, "Lifetime"]}
    assert len(workers) == 4
    assert sum(total[state] for state in STATES) == approx(total["Lifetime"], rel=0.02)
    assert total["Running"] == approx(truth["running"], rel=0.05)
    assert total["Sleep"] == approx(truth["sleep"], rel=0.08)
    preempted = truth["life"] - truth["running"] - truth["sleep"]
    assert total["Preempted"] == approx(preempted, rel=0.1)
    assert total["Other"] < 0.02 * total["Lifetime"]


@SAMPLERS
def test_the_critical_path_runs_through_the_slowest_stage(run_case, sampler):
    result = run_case("pipeline", sampler)
    assert result.times().most_common(1)[0][0] == "decode"
    path = sums(result.rows("critical-path"), "Function", "Critical Time")
    assert path.total() == approx(result.summary()["elapsed_seconds"], rel=0.05)
    assert path["store"] > 40 * 0.0145 and path["decode"] + path["pipeline"] < 0.05


def test_the_critical_path_passes_by_a_helper_that_only_waits_to_be_ended(run_case):
    path = sums(run_case("helper").rows("critical-path"), "Function", "Critical Time")
    assert path["work_beside_helper"] > 0.25 and path["await_order"] < 0.05


def test_a_wait_for_a_pipe_is_an_unknown_link(user):
    result = threading(user, "sh", "-c", "sleep 0.3 | { cat; sleep 0.05; }")
    assert sums(result.rows("critical-path"), "State", "Critical Time")["unknown link"] > 0.25


def test_readers_wait_for_the_writer_and_not_for_each_other(run_case):
    rows = run_case("readers").rows("waits", "--filter=sync-object=shelf_lock")
    assert [(row["Holder"], row["Wait Count"]) for row in rows] == [("write_shelf", "8")]


def check_deadlock(result):
    deadlock = findings(result)[0]
    assert deadlock["text"].startswith("Deadlock: 2 threads")
    for words in ("for pool_lock", "for table_lock", "lock_forward <- main", "lock_backward <- "):
        assert words in deadlock["details"]


@SAMPLERS
def test_a_run_that_is_stopped_in_a_deadlock_shows_the_cycle(module_user, program, sampler):
    stop = ["--duration=0.3"]
    check_deadlock(threading(module_user, program, "deadlock", sampler=sampler, options=stop))


@pytest.mark.parametrize("number, pause", [(signal.SIGINT, 0.2), (signal.SIGKILL, 1)])
def test_so_does_one_that_is_interrupted_or_killed(module_user, program, number, pause):
    result = module_user.start_collecting(program, "deadlock", analysis="threading")
    result.process.stdout.readline()
    time.sleep(pause)
    os.killpg(result.process.pid, number)
    result.process.wait()
    check_deadlock(result)


def test_a_static_program_still_has_the_durations_of_its_waits(user):
    result = threading(user, user.build("waits.c", "-static"), "kinds")
    assert "no holders" in result.process.stderr
    truth = measured(result)
    (main,) = (row for row in result.rows("threads") if row["TID"] == row["PID"] != "[Unknown]")
    rows = result.rows("waits", "--filter", f"thread={main['TID']}", "--group-by=wait-type")
    blocked = truth.total() - truth["the_spinlock"]
    assert sums(rows, "Wait Type").total() == approx(blocked, rel=0.1)
    assert sums(rows, "Wait Type")["I/O"] == approx(truth["read"] + truth["fgets"], rel=0.2)


def test_with_tracepoints_those_have_stacks_and_wakers_too(root):
    if "tracefs" not in open("/proc/filesystems").read():
        pytest.skip("this kernel has no tracepoints")
    result = threading(root, root.build("waits.c", "-static"), "holders")
    rows = result.rows("waits", "--group-by=callstack,holder-stack")
    ours = [row for row in rows if "look_up <- " in row["Function Stack"]]
    held = sum(float(row["Wait Time"]) for row in ours if "owner <- " in row["Holder Stack"])
    assert held == approx(measured(result).total(), rel=0.05)


@pytest.mark.parametrize("mode", ["waits", "locks", "forks", "sigprof", "blocks", "closes"])
def test_nothing_is_disturbed(user, mode):
    result = threading(user, user.build("sensitive.c"), mode)
    assert result.stacks().seconds("busy") == approx(0.3, rel=0.1)


def test_threads_can_be_cancelled_in_their_waits(user):
    assert threading(user, user.build("agent_cancels.c")).summary()["exit_status"] == 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp_regions(user, compiler):
    result = threading(user, user.build("regions.c", "-fopenmp", compiler=compiler))
    elapsed, waited = measured(result), measured(result, 2)
    rows = {row["Region"].split("$")[0]: row for row in result.rows("openmp")}
    uneven, guarded = rows["uneven"], rows["guarded"]
    assert (uneven["Instances"], uneven["Source File"]) == ("10", "regions.c")
    assert float(uneven["Elapsed Time"]) == approx(elapsed["uneven"], rel=0.05)
    assert float(uneven["Imbalance"]) == approx(waited["uneven"], rel=0.07)
    assert float(uneven["Potential Gain"]) == approx(waited["uneven"] / 2, rel=0.07)
    assert float(guarded["Elapsed Time"]) > 0.11
    assert float(guarded["Lock Time"]) == approx(waited["guarded"], rel=0.05, abs=0.001)
    assert float(rows["in_tasks"]["Imbalance"]) < 0.5 * float(rows["in_tasks"]["Elapsed Time"])
    assert 0.1 <= float(rows["[Serial - outside parallel regions]"]["Elapsed Time"]) < 0.2
    stacks = result.stacks()
    assert all("main" in stack for stack in stacks if "work" in stack)
    assert stacks.seconds("main", "in_tasks") > 0


def test_openmp_in_fortran(user):
    region = threading(user, user.build("regions.f90", "-fopenmp")).rows("openmp")[0]
    assert region["Region"].startswith("smooth$") and region["Instances"] == "4"
    assert float(region["Imbalance"]) == approx(0.2, rel=0.3)


def test_a_runtime_that_was_loaded_for_one_library_alone(user):
    library = user.build("regions.c", "-fopenmp", "-shared", "-fPIC", name="regions.so")
    script = f"import ctypes; ctypes.CDLL('{library}').uneven()"
    region = threading(user, "python3", "-c", script).rows("openmp")
    assert [row["Instances"] for row in region if row["Region"].startswith("uneven$")] == ["1"]


def test_serial_code_is_what_runs_beside_idle_cpus(user):
    if os.cpu_count() < 2:
        pytest.skip("it needs two CPUs")
    result = user.profile("two_callers.c")
    levels = {row["Busy Threads"]: row for row in result.rows("concurrency")}
    assert float(levels["1"]["Elapsed Time"]) == approx(0.4, rel=0.2)
    assert levels["1"]["Utilization"] == "Poor" and set(levels) == {"0", "1"}
    top = result.rows("concurrency", "--group-by=function")[0]
    assert top["Function"] == "parse"
    assert float(top["Idle CPU Time"]) == approx(0.4 * (os.cpu_count() - 1), rel=0.1)


def test_reports_of_waits_name_the_analysis_that_they_need(user):
    result = user.collect("true")
    assert "collect threading" in user.dwell("report", "waits", "-r", result.path, status=1).stderr
    wrong = user.dwell("report", "hotspots", "-r", result.path, "--group-by=holder", status=1)
    assert "dwell report waits" in wrong.stderr
