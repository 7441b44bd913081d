"""Names come from the build that ran, wherever that is now, and from no other."""

import re
import shutil
import socket
import threading
import urllib.request
from contextlib import suppress

import pytest
from pytest import approx
from support import Result, on_terminal, wait_until

LATER = ["--no-auto-finalize"]


def build_id(user, binary):
    return re.search(r"Build ID: (\w+)", user.run("readelf", "-n", binary).stdout)[1]


def has_inlined_names(result):
    return result.stacks().share("outer", "middle", "inner") > 0.9


def split_off_debug(user, program, debug):
    user.make_folder(debug.parent)
    user.run("objcopy", "--only-keep-debug", program, debug)
    user.run("strip", program)


@pytest.fixture
def away(user):
    """A result from a stripped program that is no longer there; its full build is `full`."""
    program = user.build("inlined.c")
    user.run("cp", program, "full")
    user.run("strip", program)
    result = user.collect(program, options=LATER)
    program.unlink()
    return result


def test_a_plain_copy_opens_whole_with_no_binaries(user, other_user):
    result = user.profile("inlined.c")
    reports = [result.text(kind) for kind in ("hotspots", "top-down", "callstacks")]
    shutil.copytree(result.path, other_user.folder / "moved")
    (user.folder / "inlined").unlink()
    moved = Result(other_user, "moved")
    assert [moved.text(kind) for kind in ("hotspots", "top-down", "callstacks")] == reports
    assert has_inlined_names(moved)


@pytest.mark.parametrize(
    "place, option",
    [
        ("dir/inlined", "dir"),
        ("dir/any-other-name", "dir"),
        ("dir/x", "empty:dir"),
        ("dir/x", "absent:dir"),
        ("dir/x", "all=dir"),
        ("dir/x", "bin=empty:dir"),
        ("dir/deep/below/x", "sym:pr=dir"),
        ("dir/deep/below/x", "ALL:r:p=dir/"),
        ("dir{path}", "dir"),
        ("dir/.build-id/{id}.debug", "dir"),
        ("dir/usr/lib/debug/.build-id/{id}.debug", "dir"),
    ],
)
def test_search_folders(user, away, place, option):
    identity = build_id(user, "full")
    place = user.folder / place.format(
        path=user.folder / "inlined", id=f"{identity[:2]}/{identity[2:]}"
    )
    place.parent.mkdir(parents=True)
    user.make_folder("empty")
    shutil.move(user.folder / "full", place)
    assert away.times().most_common(1)[0][0] == "[inlined]"
    assert "--search-dir" in away.shortfalls()
    away.finalize("-search-dir", option)
    assert has_inlined_names(away)


def test_a_search_with_no_real_folder_is_an_error(away):
    assert "absent does not exist" in away.finalize("--search-dir", "absent", status=1).stderr


def test_the_folder_all_in_the_result_is_searched(user, away):
    shutil.move(user.folder / "full", user.make_folder(away.path / "all"))
    assert has_inlined_names(away)


def test_a_later_finalize_never_loses_names(user, away):
    user.run("cp", "full", user.make_folder("good"))
    user.run("strip", "full", "-o", user.make_folder("poor") / "inlined")
    away.finalize("--search-dir", "good")
    shutil.rmtree(user.folder / "good")
    (away.path / "code").unlink()
    away.finalize("--search-dir", "poor")
    assert has_inlined_names(away)


def test_search_folders_are_remembered_for_their_user_only(user, other_user, away):
    away.finalize("--search-dir", user.make_folder("later"))
    shutil.move(user.folder / "full", user.folder / "later")
    other_user.run("cp", "-r", away.path, "theirs")
    theirs = Result(other_user, "theirs")
    theirs.finalize()
    assert not has_inlined_names(theirs)
    away.finalize()
    assert has_inlined_names(away)


def test_the_modules_report_tells_each_place_tried(user, away):
    user.make_folder("wrong")
    wrong = user.build("inlined.c", "-O1", name="wrong/inlined")
    away.finalize("--search-dir", "wrong")
    row = away.rows("modules")[0]
    assert (row["Module"], row["Build ID"]) == ("inlined", build_id(user, "full"))
    assert float(row["% of CPU Time(%)"]) > 90
    for text in (row["Places Tried"], away.text("modules")):
        assert f"{user.folder}/inlined does not exist" in text
        assert f"{wrong} is a different build ({build_id(user, wrong)[:8]}" in text
    assert "outer" not in away.stacks().names()


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("place", ["inlined.debug", ".debug/inlined.debug"])
def test_a_debug_link_is_followed_unless_its_file_is_stale(user, identity, place):
    program = user.build("inlined.c", identity)
    split_off_debug(user, program, user.folder / place)
    user.run("objcopy", f"--add-gnu-debuglink={place}", program)
    assert has_inlined_names(user.collect(program))

    stale = user.build("inlined.c", identity, "-Douter=impostor", name="stale")
    split_off_debug(user, stale, user.folder / place)
    result = user.collect(program)
    assert result.times().most_common(1)[0][0].startswith("func@0x")
    assert "different build" in result.shortfalls()


def test_without_a_build_id_the_unstripped_original_is_known_by_its_code(user):
    for folder, level in ("right", "-O2"), ("wrong", "-O1"):
        user.make_folder(folder)
        user.build("inlined.c", "-Wl,--build-id=none", level, name=f"{folder}/inlined")
    user.run("strip", "right/inlined", "-o", "inlined")
    result = user.collect("./inlined", options=["--search-dir", "wrong"])
    assert "outer" not in result.stacks().names()
    result.finalize("--search-dir", "right")
    assert has_inlined_names(result)


def test_dwz(user):
    programs = [user.build("containers.cpp", level, name=level[1:]) for level in ("-O2", "-O3")]
    user.run("dwz", "-m", "common.debug", "-M", "/nowhere/common.debug", *programs)
    shutil.move(user.folder / "common.debug", user.make_folder("kept") / "renamed")
    result = user.collect(programs[0])
    assert "common.debug" in result.shortfalls() and "main" in result.times()
    result.finalize("--search-dir", "kept")
    assert any(name.endswith("::operator[]") for name in result.stacks().names())
    assert "stl_tree.h" in result.times(by="Source File")


def test_mini_debug_info(user):
    program = user.build("two_callers.c", "-g0")
    split_off_debug(user, program, user.folder / "mini")
    user.run("xz", "mini")
    user.run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", program)
    assert user.collect(program, "0.3").stacks().share("main", "step", "parse") > 0.6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def serves(url):
    with suppress(OSError):
        return (
            urllib.request.build_opener(urllib.request.ProxyHandler({}))
            .open(url, timeout=5)
            .read(1)
        )


@pytest.mark.release_only
def test_debuginfod_is_asked_only_on_request(user, away):
    shutil.move(user.folder / "full", user.make_folder("served"))
    port = free_port()
    user.start("debuginfod", "-F", "-p", port, "-d", ":memory:", "served")
    url = f"http://127.0.0.1:{port}"
    wait_until(lambda: serves(f"{url}/buildid/{build_id(user, 'served/full')}/debuginfo"))
    away.finalize(env={"DEBUGINFOD_URLS": url})
    assert not has_inlined_names(away)
    away.finalize("--debuginfod", env={"DEBUGINFOD_URLS": url})
    assert has_inlined_names(away)


@pytest.mark.release_only
def test_long_work_shows_progress_on_a_terminal(user, away):
    with socket.create_server(("127.0.0.1", 0)) as slow_server:
        threading.Timer(0.6, slow_server.close).start()
        servers = f"DEBUGINFOD_URLS=http://127.0.0.1:{slow_server.getsockname()[1]}"
        shown = on_terminal(user, 80, "env", servers, "dwell", "finalize", "--debuginfod")
    assert re.search(r"\rdwell: finalizing \[#* *\] \d+%.*\r\033\[K", shown)


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("change", ["rm program", "mv impostor program"])
def test_a_binary_that_goes_during_the_run_is_rescued(user, identity, change):
    user.build("two_callers.c", identity, name="program")
    user.build("two_callers.c", identity, "-Dparse=impostor", name="impostor")
    result = user.collect("sh", "-c", f"./program & sleep 0.1; {change}; wait", options=LATER)
    assert result.stacks().seconds("step", "parse") == approx(0.3, rel=0.1)


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_binary_rebuilt_after_the_run_is_not_used(user, identity):
    result = user.collect(user.build("two_callers.c", identity), "0.3", options=LATER)
    user.build("two_callers.c", identity, "-Dparse=impostor")
    assert result.times().most_common(1)[0][0] == "[two_callers]"
    assert "different build" in result.shortfalls()


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_two_builds_at_one_path_in_one_run_each_keep_their_names(user, identity):
    for name in ("first", "second"):
        user.build("two_callers.c", identity, f"-Dparse={name}", name=name)
    script = "cp first program; ./program 0.5; cp second program; ./program 0.75"
    times = user.collect("sh", "-c", script).times()
    assert (times["first"], times["second"]) == approx((0.2, 0.3), rel=0.1)


def test_a_program_in_a_container_is_named_from_its_own_file(user):
    if user.run("unshare", "-rmpf", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed here")
    user.make_folder("app")
    user.build("two_callers.c", "-Dparse=outer_file", name="app/program")
    user.build("two_callers.c", "-Dparse=inner_file", name="inner")
    script = "mount -t tmpfs none app && cp inner app/program && app/program"
    result = user.collect("unshare", "-rmpf", "sh", "-c", script, options=LATER)
    assert result.stacks().seconds("step", "inner_file") == approx(0.3, rel=0.1)
