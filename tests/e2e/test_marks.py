"""What a program marks, through Intel's ITT library or dwell.h."""

import shutil

import pytest
from pytest import approx
from support import PROJECT

ITT = PROJECT / "out/ittapi"


def build_with_itt(user):
    if not ITT.exists():
        pytest.skip("ittapi is installed only where there is micromamba")
    for part in ("include", "lib"):
        shutil.copytree(ITT / part, user.folder / part, dirs_exist_ok=True)
    libraries = sorted((user.folder / "lib").glob("lib*.a"))
    return user.build("marked.c", "-Iinclude", *libraries, "-ldl", name="with_itt")


@pytest.fixture(
    scope="module",
    params=[("itt", "hotspots", "auto"), ("itt", "threading", "sw"), ("own", "hotspots", "auto")],
    ids="-".join,
)
def marked(module_user, request):
    interface, analysis, sampler = request.param
    build = build_with_itt if interface == "itt" else lambda user: user.build("marked.c", "-DOWN")
    options = ["--knob", f"sampling-mode={sampler}"]
    return module_user.collect(build(module_user), analysis=analysis, options=options)


def test_time_is_grouped_by_the_innermost_task(marked):
    times = marked.times("--group-by=task", by="Task")
    assert times["parse"] == approx(0.15, rel=0.12) and times["load"] == approx(0.1, rel=0.12)
    assert marked.times("--filter=task=parse").most_common(1)[0][0] == "compute"
    rows = {row["Task"]: row for row in marked.rows("tasks")}
    assert float(rows["load"]["Task Time"]) >= float(rows["parse"]["Task Time"]) + 0.1
    assert (rows["loaded"]["Type"], rows["loaded"]["Task Count"]) == ("Event", "1")


def test_frames_are_classed_and_the_slow_ones_have_hotspots(marked):
    counts = {row["Frame Type"]: int(row["Frame Count"]) for row in marked.rows("frames")}
    assert counts["Slow"] == 2 and sum(counts.values()) == 20
    assert marked.rows("frames", "--group-by=function")[0]["Function"] == "hiccup"
    patient = marked.rows("frames", "--slow-frames-threshold=0.5", "--fast-frames-threshold=1")
    assert [row["Frame Type"] for row in patient] == ["Fast"]


def test_a_pause_leaves_its_work_out(marked):
    assert marked.times()["unwanted"] < 0.01
    assert marked.summary()["paused_seconds"] > 0.09
    assert marked.times()["hiccup"] == approx(0.12, rel=0.15)


def test_the_frame_right_after_each_resume_is_kept(user):
    source = user.write(
        "resumes.c",
        """#include "dwell.h"
        int main(void)
        {
            for (int i = 0; i < 200; i++) {
                dwell_pause();
                dwell_resume();
                dwell_frame_begin("step");
                dwell_frame_end("step");
            }
        }""",
    )
    result = user.collect(user.build(source.name))
    assert sum(int(row["Frame Count"]) for row in result.rows("frames")) == 200


def test_counters_and_thread_names(marked):
    (counter,) = marked.rows("counters")
    assert list(counter.values()) == ["queued", "24", "5", "24"]
    thread = marked.times("--group-by=thread", by="Thread").most_common(1)[0][0]
    assert thread.startswith("a thread with a long given name")


def test_sync_objects_and_generated_code_get_their_given_names(user):
    result = user.collect(build_with_itt(user), analysis="threading")
    assert result.rows("waits")[0]["Sync Object"] == "the scene's lock"
    assert result.times()["shader_7"] == approx(0.05, rel=0.2)


@pytest.mark.parametrize("flags", [[], ["-DDWELL_DISABLE"], ["-xc++"]])
def test_the_header_does_nothing_without_dwell(user, flags):
    source = user.tools / "programs/marked.c"
    user.run("gcc", "-Wall", "-Wextra", "-Werror", "-DOWN", *flags, source, "-o", "plain")
    assert user.run("./plain").stdout == "done\n"
