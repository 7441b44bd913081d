"""A folder of results: its settings file, and dwell list."""

import csv
import io
import json
import os
import shlex
import signal
from datetime import datetime, timezone

import pytest
from pytest import approx
from support import IS_ROOT, Result, wait_until


@pytest.fixture(scope="module")
def unresolved(module_user):
    """Not finalized, and its program has moved to symbols/."""
    program = module_user.build("two_callers.c")
    result = module_user.collect(program, "0.5", options=["--no-auto-finalize"])
    program.rename(module_user.make_folder("symbols") / program.name)
    return result


@pytest.fixture
def run(user, unresolved):
    """A copy in project/, with the program in "project/my symbols"."""
    user.make_folder("project")
    user.run("cp", "-r", unresolved.path, "project/run")
    user.run("cp", "-r", unresolved.user.folder / "symbols", "project/my symbols")
    return Result(user, "project/run")


def configure(user, text, folder="project", mode=0o644):
    path = user.folder / folder / "dwell.conf"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    user.own(path).chmod(mode)
    return path


def report(result):
    return result.user.dwell("report", "hotspots", "-r", result.path)


def listing(user, *options):
    return json.loads(user.dwell("list", "--format", "json", *options).stdout)


def by_name(user, *options):
    return {each["name"]: each for each in listing(user, *options)["results"]}


@pytest.mark.parametrize(
    "text",
    [
        "search-dir = my symbols\n",
        "\ufeffsearch-dir=\u00a0my symbols\r\n",
        "# where the build goes\r\r  ; more\r\tSearch_Dir\t=  my symbols/  # today's",
        'SEARCH-DIR = "./my symbols" # quoted\n\n',
        "search dir = 'my symbols'\nsearch-dir = ..\n",
        "search-dir = ..:my symbols\n",
        "search-dir = all:r=.\n",
    ],
)
def test_search_folders_count_from_the_settings_file(user, run, text):
    configure(user, text)
    outcome = report(run)
    assert "parse" in outcome.stdout and not outcome.stderr


def test_settings_apply_only_to_their_own_folder(user, run):
    configure(user, "search-dir = project/my symbols\n", folder=".")
    assert "parse" not in report(run).stdout


def test_settings_apply_to_archives_and_are_not_remembered(user, run):
    user.dwell("archive", "-r", run.path, "-o", "project")
    sent = Result(user, "project/run.dwell")
    settings = configure(user, "search-dir = my symbols\n")
    assert "parse" in sent.times("--source-search-dir", "home")
    settings.unlink()
    assert "parse" not in sent.times()


def test_bad_lines_are_named_and_the_rest_counts(user, run):
    lines = [
        "colour = red",
        "",
        "symbols",
        'search-dir = "open',
        "search-dir =",
        "search-dir = gone",
    ]
    configure(user, "\r\n".join([*lines, "search-dir = my symbols"]))
    outcome = report(run)
    assert "parse" in outcome.stdout
    for expected in (
        "line 1: unknown key 'colour'",
        "line 3: 'symbols' has no '='",
        "line 4: the quotes",
        "line 5: search-dir names no folder",
        f"line 6: the search folder {user.folder}/project/gone does not exist",
    ):
        assert f"project/dwell.conf, {expected}" in outcome.stderr


def assert_ignored(result, reason):
    outcome = report(result)
    assert f"dwell.conf is ignored: {reason}" in outcome.stderr
    assert "parse" not in outcome.stdout


@pytest.mark.parametrize("mode", [0o664, 0o646])
def test_settings_that_others_can_write_are_ignored(user, run, mode):
    configure(user, "search-dir = my symbols\n", mode=mode)
    assert_ignored(run, "others can write")


@pytest.mark.skipif(not IS_ROOT, reason="it needs root")
def test_settings_of_another_user_are_ignored(user, run):
    os.chown(configure(user, "search-dir = my symbols\n"), 0, 0)
    assert_ignored(run, "it belongs to another user")


def test_settings_in_utf16_are_named_as_such(user, run):
    configure(user, "search-dir = my symbols\n".encode("utf-16"))
    assert_ignored(run, "it is not UTF-8")


def test_settings_inside_a_result_are_ignored(user, run, unresolved):
    user.make_folder("project/run/inner")
    user.run("cp", "-r", unresolved.path, "project/run/inner/run")
    for folder in ("project/run", "project/run/inner"):
        configure(user, f"search-dir = {user.folder}/project/my symbols\n", folder)
    assert "parse" not in user.dwell("report", "hotspots", "-r", ".", cwd=run.path).stdout
    assert_ignored(Result(user, "project/run/inner/run"), "it is inside a result")


def test_collect_makes_no_settings_file(user):
    user.collect("true")
    assert sorted(os.listdir(user.folder)) == ["home", "result1"]


def test_collect_records_its_command_and_keeps_other_lines(user):
    mine = "\ufeff# mine\r\nLast-Command = touch ran\r\nsearch-dir = home".encode()
    settings = configure(user, mine, ".", 0o640)
    command = ["dwell", "collect", "hotspots", "--no-summary", "--", "true", "it's #1", "a b"]
    user.run(*command)
    first, recorded, last = settings.read_bytes().split(b"\r\n")
    assert [first, last] == mine.split(b"\r\n")[::2]
    assert shlex.split(recorded.decode()) == ["last-command", "=", *command]
    assert shlex.split(listing(user)["settings"]["last_command"]) == command
    assert settings.stat().st_mode & 0o777 == 0o640
    assert not (user.folder / "ran").exists()


def test_an_argument_cannot_add_a_setting(user):
    settings = configure(user, "# no line end", ".")
    for _ in range(2):
        user.collect("true", "\nsearch-dir = home")
    assert [line.split()[0] for line in settings.read_text().splitlines()] == ["#", "last-command"]


def test_collect_succeeds_where_settings_cannot_be_written(user):
    settings = configure(user, "nonsense\n", user.make_folder("project"))
    user.make_folder("project/run")
    settings.parent.chmod(0o555)
    outcome = user.dwell("collect", "hotspots", "-r", "project/run", "true")
    settings.parent.chmod(0o755)
    assert "not recorded" in outcome.stderr and "Elapsed Time" in outcome.stderr
    assert settings.read_text() == "nonsense\n"


def test_list_gives_the_figures_and_writes_nothing(user, run, unresolved):
    def files():
        return {path: path.stat().st_mtime_ns for path in user.folder.rglob("*")}

    before = files()
    (listed,) = listing(user, "project/")["results"]
    assert files() == before
    original_files = unresolved.path.rglob("*")
    recording = unresolved.path / "data/0.rec"
    started = datetime.strptime(listed.pop("start_time"), "%Y-%m-%d %H:%M:%S UTC")
    assert started.replace(tzinfo=timezone.utc).timestamp() == approx(
        recording.stat().st_mtime - listed["elapsed_seconds"], abs=30
    )
    assert listed == {
        "name": "project/run",
        "form": "folder",
        "analysis": "hotspots",
        "status": "complete",
        "finalized": False,
        "elapsed_seconds": run.summary()["elapsed_seconds"],
        "cpu_seconds": approx(0.2, rel=0.5),
        "samples": run.summary()["samples"],
        "result_bytes": sum(path.stat().st_size for path in original_files if path.is_file()),
        "command": f"{unresolved.user.folder}/two_callers 0.5",
        "problem": None,
    }
    assert by_name(user, "--user-data-dir", "project")["project/run"]["finalized"] is True


def test_list_survives_broken_results(user, unresolved):
    good = (unresolved.path / "data/0.rec").read_bytes()
    recordings = {
        "good": good,
        "empty": b"",
        "flipped": good[:-9] + bytes([good[-9] ^ 1]) + good[-8:],
        "future": good[:8] + (99).to_bytes(4, "little") + good[12:],
        "locked": good,
        "odd\x1b[31m": b"noise",
    }
    for name, contents in recordings.items():
        user.make_folder(name)
        (user.make_folder(f"{name}/data") / "0.rec").write_bytes(contents)
    (user.folder / "locked/data/0.rec").chmod(0)
    user.dwell("archive", "-r", "good")
    (user.folder / "cut.dwell").write_bytes((user.folder / "good.dwell").read_bytes()[:-1])
    user.make_folder("unrelated/data")
    listed = by_name(user)
    assert {name: each["status"] for name, each in listed.items()} == {
        "good": "complete",
        "good.dwell": "complete",
        "cut.dwell": "damaged",
        "empty": "damaged",
        "flipped": "damaged",
        "future": "newer format",
        "locked": "unreadable",
        "odd\\x1b[31m": "damaged",
    }
    assert listed["good.dwell"]["samples"] == listed["good"]["samples"]
    assert listed["good.dwell"]["finalized"] and listed["good.dwell"]["form"] == "archive"
    rows = csv.DictReader(io.StringIO(user.dwell("list", "--format", "csv").stdout))
    assert [row["Result"] for row in rows] == list(listed)
    text = user.dwell("list").stdout
    assert "cut.dwell is cut short" in text and "\x1b" not in text


def test_list_tells_running_from_interrupted(user):
    result = user.start_collecting("sleep", "60")
    wait_until(lambda: by_name(user).get("result1", {}).get("status") == "running")
    os.killpg(result.process.pid, signal.SIGKILL)
    result.process.wait()
    assert by_name(user)["result1"]["status"] == "interrupted"


def test_list_shows_the_settings(user, run):
    configure(user, "search-dir = my symbols\nsource-search-dir = ..\nlast-command = dwell help\n")
    assert listing(user, "project")["settings"] == {
        "path": "project/dwell.conf",
        "applies": True,
        "search_dirs": ["my symbols"],
        "source_search_dirs": [".."],
        "last_command": "dwell help",
    }
    assert "  search-dir = my symbols\n" in user.dwell("list", "project").stdout


def test_list_of_nothing(user):
    assert listing(user) == {"results": [], "settings": None}
    assert "no result in this folder" in user.dwell("list").stderr
    assert "cannot list gone" in user.dwell("list", "gone", status=1).stderr
