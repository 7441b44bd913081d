"""The grammar, the results' names, and what bad input gets."""

import pytest
from support import Result


def test_results_are_numbered_and_the_newest_is_read(user):
    user.dwell("collect", "hotspots", "true")
    user.dwell("collect", "hotspots", "echo", "second")
    assert sorted(path.name for path in user.folder.glob("r*")) == ["r000hs", "r001hs"]
    assert "echo second" in user.dwell("report", "summary").stdout


def test_an_existing_result_is_never_overwritten(user):
    first = user.collect("true")
    before = (first.path / "data/0.rec").read_bytes()
    process = user.dwell("collect", "hotspots", "-r", first.path, "echo", "ran", status=1)
    assert "already exists" in process.stderr and process.stdout == ""
    assert (first.path / "data/0.rec").read_bytes() == before


@pytest.mark.parametrize(
    "words",
    [
        "collect hotspots -r out -- true",
        "-collect hotspots -result-dir out true",
        "--collect=hotspots --result-dir=out/ true",
        "-r out -no-auto-finalize -c hotspots true",
        "collect -r out HotSpots -k Sampling_Interval=0,5 true",
        "collect hotspots -res-d out -no-summ -knob=sampling-interval=2ms true",
    ],
)
def test_spellings(user, words):
    user.dwell(*words.split())
    assert Result(user, "out").summary()["command"] == "true"


@pytest.mark.parametrize(
    "words, status, cause, remedy",
    [
        ("collect hotspots no-such-program", 127, "no-such-program", "Check the name"),
        ("collect hotspots my-script", 127, "not on PATH", "./my-script"),
        ("collect hotspots ./my-script", 126, "Permission denied", "chmod +x"),
        ("collect hotspots", 2, "needs a program", "-- PROGRAM"),
        ("collect coldspots true", 2, "coldspots", "hotspots"),
        ("collect hotspots --reslt-dir x true", 2, "--reslt-dir", "--result-dir"),
        ("collect hotspots --limit 3 true", 2, "not an option of collect", "dwell help collect"),
        ("collect hotspots -k sampling-interval=0 true", 2, "'0'", "0.01 to 1000"),
        ("collect hotspots -k sampling-interval=1,000 true", 2, "'1,000'", "a number"),
        ("collect hotspots -k speed=1 true", 2, "speed", "sampling-interval"),
        ("collect hotspots -r /proc/result true", 1, "/proc/result", "-r DIR"),
        ("colect hotspots true", 2, "colect", "Did you mean collect"),
        ("report summary", 1, "no result", "dwell collect"),
        ("report summary -r nowhere", 1, "nowhere", "Check the name"),
        ("report summary -r home", 1, "not a Dwell result", "dwell collect"),
        ("report coldspots", 2, "coldspots", "top-down"),
        ("report hotspots --format xml", 2, "xml", "csv"),
        ("report hotspots --so x", 2, "could be any of", "--sort-asc"),
        ("report hotspots --limit", 2, "needs a value", "--limit ROWS"),
        ("export gif", 2, "gif", "folded"),
    ],
)
def test_bad_input_gets_its_cause_and_remedy_and_leaves_nothing(user, words, status, cause, remedy):
    user.write("my-script", "#!/bin/sh\n")
    process = user.dwell(*words.split(), status=status)
    assert cause in process.stderr and remedy in process.stderr
    assert process.stdout == ""
    assert sorted(path.name for path in user.folder.iterdir()) == ["home", "my-script"]


def test_refused_perf_events_get_the_remedy(user):
    collect = ["dwell", "collect", "hotspots", user.build("two_callers.c", "-static")]
    process = user.run(user.build("no_perf_events.c"), *collect, status=1)
    assert "statically linked" in process.stderr
    assert "refused perf events" in process.stderr and "seccomp" in process.stderr
    assert process.stdout == "" and not list(user.folder.glob("r0*"))


@pytest.mark.parametrize(
    "words", ["help report", "report --help", "-help report", "-h -R hotspots"]
)
def test_help(user, words):
    assert "--group-by" in user.dwell(*words.split()).stdout


def test_a_link_named_vtune_takes_its_defaults(user):
    (user.folder / "vtune").symlink_to(user.tools / "dwell")
    assert "Elapsed Time" in user.run("./vtune", "-collect", "hotspots", "false").stdout
    assert user.run("./vtune", "-R", "hotspots", "-format", "csv").stdout.startswith(
        "Function\tCPU Time\t"
    )


@pytest.mark.release_only
def test_the_programs_need_nothing_but_the_c_library(user):
    assert "NEEDED" not in user.run("readelf", "-d", user.tools / "dwell-collect").stdout
    needed = [
        line
        for line in user.run("readelf", "-d", user.tools / "dwell").stdout.split("\n")
        if "NEEDED" in line
    ]
    assert all(any(name in line for name in ("[libc.", "[libm.", "[ld-")) for line in needed)
