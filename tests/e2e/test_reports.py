"""Reports and their options, on a program whose times are known."""

import csv
import io
import json
import re

import pytest
from pytest import approx
from support import on_terminal

KEYS = ["function", "module", "source-file", "source-line", "address", "thread", "process"]


@pytest.fixture(scope="module")
def result(module_user):
    return module_user.profile("two_callers.c", arguments=["2"])


def total(rows, column):
    return sum(float(row[column]) for row in rows)


@pytest.mark.parametrize(
    "kind, heading",
    [
        (
            "hotspots",
            "Function,CPU Time,CPU Time:Effective Time,CPU Time:Spin Time,CPU Time:Overhead Time,"
            "Module,Function (Full),Source File,Start Address",
        ),
        ("top-down", "Function Stack,CPU Time:Total,CPU Time:Self,Module"),
        (
            "callstacks",
            "Function,Function Stack,CPU Time,Module,Function (Full),Source File,Start Address",
        ),
        ("timeline", "timeBin,Bin Start Time,Bin End Time,CPU Time:Self"),
        ("summary", "Hierarchy Level,Metric Name,Metric Value\n0,Elapsed Time,"),
    ],
)
def test_headings_are_vtunes(result, kind, heading):
    assert result.text(kind, "--format", "csv").startswith(heading)


@pytest.mark.parametrize(
    "kind, column, options",
    [
        *[("hotspots", "CPU Time", ["--group-by", key]) for key in KEYS],
        ("hotspots", "CPU Time", ["--group-by", "thread,module,function"]),
        ("hotspots", "CPU Time", ["--call-stack-mode", "user-only"]),
        ("top-down", "CPU Time:Self", []),
        ("callstacks", "CPU Time", []),
        ("timeline", "CPU Time:Self", []),
        ("timeline", "CPU Time:Self", ["--group-by", "function"]),
        ("modules", "CPU Time", []),
    ],
)
def test_rows_add_up_to_the_total(result, kind, column, options):
    seconds = result.summary()["cpu_seconds"]
    assert seconds == approx(0.8, rel=0.04)
    assert total(result.rows(kind, *options), column) == approx(seconds, abs=1e-4)
    assert total(json.loads(result.text(kind, "--format", "json", *options)), column) == approx(
        seconds, abs=1e-4
    )


def test_a_hotspot_has_its_file_and_address(result):
    top = result.rows("hotspots")[0]
    start = re.search(r"0*(\w+) T parse", result.user.run("nm", "two_callers").stdout)[1]
    assert [top[key] for key in ("Function", "Module", "Source File", "Start Address")] == [
        "parse",
        "two_callers",
        "two_callers.c",
        f"0x{start}",
    ]


def test_top_down_is_indented_by_depth(result):
    rows = {
        row["Function Stack"]: float(row["CPU Time:Total"])
        for row in reversed(result.rows("top-down"))
    }
    assert rows["Total"] == 100
    main = next(name for name in rows if name.strip() == "main")
    assert rows[f" {main}".replace("main", "step")] == approx(75, abs=3)


def test_callstacks_part_a_function_by_its_callers(result):
    rows = [row for row in result.rows("callstacks") if row["Function"] == "parse"]
    assert [row["Function Stack"].split(" <- ")[:2] for row in rows] == [
        ["step", "main"],
        ["load", "main"],
    ]
    assert [float(row["CPU Time"]) for row in rows] == approx([0.6, 0.2], rel=0.1)
    assert re.search(
        r"^parse +0\.\d+s.*\n +step +0\.\d+s.*\n +main", result.text("callstacks"), re.M
    )


def test_gprof_cc_gives_callers_and_callees(result):
    rows = result.rows("gprof-cc")
    index = next(
        row["Index"] for row in rows if (row["Relation"], row["Function"]) == ("function", "main")
    )
    block = {
        (row["Relation"], row["Function"]): float(row["CPU Time:Total"])
        for row in rows
        if row["Index"] == index
    }
    assert (block["callee", "step"], block["callee", "load"]) == approx((75, 25), abs=3)


def test_time_filters_part_the_run(result):
    bins = result.rows("timeline", "--report-knob", "bin-count=10")
    assert len(bins) == 10 and float(bins[-1]["Bin End Time"]) == approx(
        result.summary()["elapsed_seconds"], abs=1e-5
    )
    early, late = bins[0]["Bin End Time"], bins[-1]["Bin Start Time"]
    assert result.stacks("--time-filter", f":{early}").share("load") > 0.8
    assert result.stacks("--time-filter", f"{late}:").share("step") > 0.8
    parts = [result.stacks("--time-filter", span).total() for span in (f"0:{late}", f"{late}:")]
    assert sum(parts) == approx(result.stacks().total(), abs=1e-5)


def test_filters(result):
    everything = result.times()
    assert result.times("--filter", "function=parse") == {"parse": everything["parse"]}
    assert "parse" not in result.times("--filter", "Module!=two_callers")
    assert "parse" in result.times("--filter", "function=main", "--filter", "function=parse")
    assert not result.times("--filter", "function=parse", "--filter", "process=other")
    assert (
        "no sample"
        in result.user.dwell("report", "hotspots", "-r", result.path, "--filter", "thread=x").stderr
    )


def test_sorting_limits_and_columns(module_user):
    result = module_user.profile("same_names.cpp same_names_too.cpp")
    own = ["--filter", "module=same_names"]
    names = [row["Function"] for row in result.rows("hotspots", "--sort-asc", "function")]
    assert names == sorted(names)
    times = [float(row["CPU Time"]) for row in result.rows("hotspots", "-s", "CPU Time:Self")]
    assert times == sorted(times)
    assert len(result.rows("hotspots", "--limit", "2")) == 2
    # 0.2 s and 0.12 s of 0.58 s
    assert len(result.rows("hotspots", *own, "--cumulative-threshold-percent", "50%")) == 2
    assert list(result.rows("hotspots", "--column", "spin,module")[0]) == [
        "Function",
        "CPU Time:Spin Time",
        "Module",
    ]

    tree = result.rows("top-down", "--sort-desc", "Function Stack", *own)
    main = next(row["Function Stack"] for row in tree if row["Function Stack"].strip() == "main")
    depth = main.index("main") + 1
    children = [
        row["Function Stack"][depth:]
        for row in tree
        if re.match(rf" {{{depth}}}\S", row["Function Stack"])
    ]
    assert len(children) >= 5 and children == sorted(children, reverse=True)


def test_show_as(result):
    assert total(result.rows("hotspots", "--show-as", "percent"), "CPU Time") == approx(
        100, abs=0.01
    )
    assert (
        total(result.rows("hotspots", "--show-as", "samples"), "CPU Time")
        == result.summary()["samples"]
    )


def test_call_stack_modes_charge_system_time_to_the_caller(module_user):
    result = module_user.profile("stacks.c", arguments=["reads_clock"])
    tops = {
        mode: result.rows("hotspots", "--call-stack-mode", mode)[0]
        for mode in ("all", "user-plus-one", "user-only")
    }
    assert [top["Module"] for top in tops.values()] == ["[vdso]", "libc.so.6", "stacks"]
    assert tops["user-only"]["Function"] == "reads_clock"


@pytest.mark.parametrize(
    "name, delimiter", [("tab", "\t"), ("Semicolon", ";"), ("colon", ":"), ("|", "|")]
)
def test_delimiters(result, name, delimiter):
    text = result.text("hotspots", "--format", "csv", "--csv-delimiter", name)
    assert list(csv.DictReader(io.StringIO(text), delimiter=delimiter)) == result.rows("hotspots")


def test_report_output(result):
    assert result.text("hotspots", "--report-output", "report.txt") == ""
    assert (result.user.folder / "report.txt").read_text() == result.text("hotspots")
    process = result.user.dwell(
        "report", "hotspots", "-r", result.path, "-o", "/dev/full", status=1
    )
    assert "No space left" in process.stderr


@pytest.fixture(scope="module")
def templates(module_user):
    return module_user.profile("containers.cpp")


@pytest.mark.parametrize("columns", [50, 80, 132])
@pytest.mark.parametrize(
    "kind", ["summary", "hotspots", "top-down", "callstacks", "gprof-cc", "modules"]
)
def test_text_fits_a_terminal(templates, kind, columns):
    shown = on_terminal(templates.user, columns, "dwell", "report", kind, "-r", templates.path)
    assert "\033[" in shown
    assert max(map(len, re.sub("\033\\[[0-9]*m", "", shown).split("\n"))) <= columns


def test_bars_and_colour_are_for_terminals_only(result):
    assert "█" in on_terminal(result.user, 80, "dwell", "report", "hotspots", "-r", result.path)
    text = result.text("hotspots")
    assert text.isascii() and "\033" not in text
    heading, rule, *rows = text.splitlines()
    end = heading.index("CPU Time") + len("CPU Time")
    assert rule[end - 1 : end + 1] == "- " and all(row[end - 1] == "s" for row in rows)


def test_hostile_names_stay_text(user):
    program = user.build("two_callers.c", "-g0")
    user.run("objcopy", "--redefine-sym", 'parse==HYPERLINK("x"),y;\033[31m\udcff', program)
    result = user.collect(program, "0.3")
    safe = '=HYPERLINK("x"),y;\\x1b[31m\\xff'
    assert result.rows("hotspots")[0]["Function"] == "'" + safe
    assert json.loads(result.text("hotspots", "--format", "json"))[0]["Function"] == safe
    assert "\033" not in result.text("top-down") + result.process.stderr
    assert safe.replace(";", ":") in result.stacks().names()


def test_a_time_lies_in_its_interval_which_narrows_with_more_samples(user):
    program = user.build("twins.c", "-fno-ipa-icf")
    widths = []
    for interval in ("4", "0.25"):
        result = user.collect(program, options=["-k", f"sampling-interval={interval}"])
        row = next(row for row in result.rows("hotspots") if row["Function"] == "castor")
        low, high = float(row["95% Low"]), float(row["95% High"])
        assert low < float(row["CPU Time"]) < high
        widths.append(high - low)
    assert widths[0] / widths[1] == approx(4, rel=0.15)


@pytest.fixture(scope="module")
def rebuilt(module_user):
    """Two builds with other layouts and names. In the second, castor() takes twice as long."""
    source = (module_user.tools / "programs/twins.c").read_text()
    module_user.write("slower.c", source.replace("castor(0.1)", "castor(0.2)"))
    before = module_user.profile("twins.c", "-fno-ipa-icf")
    return before, module_user.profile("slower.c", "-fno-ipa-icf", "-falign-functions=256")


def test_the_difference_is_by_function_across_rebuilds(rebuilt):
    before, after = rebuilt
    rows = before.rows("hotspots", "-r", after.path)
    assert list(rows[0])[:5] == [
        "Function",
        "Module",
        "Result 1:CPU Time",
        "Result 2:CPU Time",
        "Difference:CPU Time",
    ]
    assert float(rows[0]["Difference:CPU Time"]) == approx(-0.1, rel=0.15)
    significant = {row["Function"]: row["Significant"] for row in rows}
    assert (significant["castor"], significant["pollux"]) == ("yes", "no")


def test_fail_if_slower_does_not_pass_what_it_cannot_judge(rebuilt):
    before, after = rebuilt
    crashed = before.user.collect(before.user.build("lifecycle.c"), "11", status=139)
    for words in (["-r", crashed.path], ["-r", after.path, "--filter", "function=typo"]):
        gate = ("report", "hotspots", "--fail-if-slower", "500", "-r", before.path)
        assert "cannot judge" in before.user.dwell(*gate, *words, status=1).stderr


@pytest.mark.parametrize("order, limit, status", [(1, "20", 3), (1, "80", 0), (-1, "20", 0)])
def test_fail_if_slower(rebuilt, order, limit, status):
    first, second = rebuilt[::order]
    process = first.user.dwell(
        "report",
        "hotspots",
        "-r",
        first.path,
        "-r",
        second.path,
        "--fail-if-slower",
        limit,
        status=status,
    )
    assert ("is slower" in process.stderr) == bool(status)
