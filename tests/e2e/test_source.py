import json
import os
import re
import shutil

import pytest
from listings import line_of, objdump
from pytest import approx
from support import PROGRAMS

SOURCE = "source_lines.c"
TEXT = (PROGRAMS / SOURCE).read_text()
ASSEMBLY = ("--group-by", "address")
SECRET = "".join(f"secret {number}\n" for number in range(40))


def of(function):
    return "--source-object", f"function={function}"


def listing(result, function, *options):
    return result.rows("hotspots", *of(function), *options)


def report(result, function, *options, **how):
    return result.user.dwell(
        "report", "hotspots", "-r", result.path, *of(function), *options, **how
    )


def seconds(rows, comment, column="CPU Time"):
    (row,) = [row for row in rows if row["Source Line"] == str(line_of(SOURCE, comment))]
    return float(row[column])


def total(rows):
    return sum(float(row["CPU Time"]) for row in rows)


def profile_copy(user, text=TEXT, *flags, options=(), compiler=None):
    """Profiles a brief run of a copy of the program, which the test may then change."""
    user.make_folder("src")
    path = user.folder / "src/own.c"
    path.write_bytes(re.sub(r"SPIN\(0\.\d\)", "SPIN(0.03)", text).encode("latin-1"))
    return path, user.collect(user.build("src/own.c", *flags, compiler=compiler), options=options)


@pytest.fixture(scope="module", params=["gcc", "clang"])
def lines(module_user, request):
    """The binary is no longer where it ran."""
    binary = module_user.build(SOURCE, compiler=request.param)
    result = module_user.collect(binary)
    result.binary = binary.rename(module_user.folder / f"moved-{request.param}")
    return result


def test_source_has_every_line_of_the_function_with_its_time(lines):
    rows = listing(lines, "work")
    text = TEXT.splitlines()
    first, last = text.index("KEEP void work(int is_odd)") + 1, line_of(SOURCE, "end of work")
    known = [row for row in rows if row["Source Line"] != "[Unknown]"]
    assert list(rows[0])[:3] == ["Source Line", "Source", "CPU Time"]
    assert [(int(row["Source Line"]), row["Source"]) for row in known] == [
        (number, text[number - 1]) for number in range(first, last + 1)
    ]
    assert seconds(rows, "light") == approx(0.1, abs=0.025)
    assert seconds(rows, "heavy") == approx(0.3, abs=0.04)
    assert seconds(rows, "no code") == seconds(rows, "call of helper") == 0
    assert seconds(rows, "call of helper", "Total Time") == approx(0.1, abs=0.025)
    assert {row["Source Status"] for row in known} == {"matches"}


@pytest.mark.parametrize("form", [(), ASSEMBLY])
@pytest.mark.parametrize("function, mode", [("work", "on"), ("work", "off"), ("helper", "on")])
def test_rows_add_up_to_the_function(lines, function, mode, form):
    expected = lines.times("--inline-mode", mode)[function]
    assert expected > 0.07
    rows = listing(lines, function, "--inline-mode", mode, *form)
    assert total(rows) == approx(expected, abs=1e-4)


def test_inlined_time_is_at_its_own_line_or_at_the_call(lines):
    assert seconds(listing(lines, "helper"), "in helper") == approx(0.1, abs=0.025)
    folded = listing(lines, "work", "--inline-mode", "off")
    assert seconds(folded, "call of helper") == approx(0.1, abs=0.025)


def test_assembly_agrees_with_objdump_and_llvm_symbolizer(lines):
    rows = listing(lines, "work", *ASSEMBLY)
    assert list(rows[0])[:4] == ["Address", "Source Line", "Assembly", "CPU Time"]
    expected = objdump(lines.user, lines.binary, "work", "work.cold")
    assert [int(row["Address"], 16) for row in rows] == sorted(expected)
    places = lines.user.run(
        "llvm-symbolizer", "--output-style=JSON", "-e", lines.binary, *(r["Address"] for r in rows)
    )
    assert [row["Source Line"] for row in rows] == [
        str(place["Symbol"][0]["Line"] or "[Unknown]") for place in json.loads(places.stdout)
    ]
    (call,) = [row for row in rows if "<rarely>" in expected[int(row["Address"], 16)]]
    assert re.fullmatch(r"call 0x\w+ <rarely>", call["Assembly"])
    assert float(call["Total Time"]) == approx(0.02, abs=0.01)


def test_new_and_broken_instructions_derail_nothing(user):
    binary = user.build("loops_shapes.S")
    rows = listing(user.collect(binary), "exotic", *ASSEMBLY)
    expected = objdump(user, binary, "exotic")
    assert [int(row["Address"], 16) for row in rows] == list(expected)
    for row, text in zip(rows, expected.values()):
        if "zmm" in text or text.startswith(("kmov", "imul")):
            assert row["Assembly"].split()[0] == text.split()[0]
    assert "(unknown: 06)" in [row["Assembly"] for row in rows]


def test_text_fits_the_width_and_json_has_the_same_rows(lines):
    for form in (), ASSEMBLY:
        text = report(lines, "work", "--report-width", "60", *form).stdout
        assert max(map(len, text.splitlines())) <= 60 and "CPU Time" in text
    rows = json.loads(report(lines, "work", "--format", "json").stdout)
    assert [row["CPU Time"] for row in rows] == approx(
        [float(row["CPU Time"]) for row in listing(lines, "work")], abs=2e-6
    )


def test_mistakes_are_explained(lines):
    assert "function=helper" in report(lines, "hleper", status=1).stderr
    assert "--group-by address" in report(lines, "work", "--group-by", "thread", status=2).stderr
    wrong = lines.user.dwell("report", "hotspots", "--source-object", "work", status=2)
    assert "function=NAME" in wrong.stderr


def choices(result, name):
    """Runs each of the commands that the error for an ambiguous name suggests."""
    error = report(result, name, status=1).stderr
    command = f"dwell report hotspots -r {result.path}"
    return [
        result.user.run("sh", "-c", f"{command} {options}").stdout
        for options in re.findall("--source-object.*", error)
    ]


def test_overloads_can_be_picked(user):
    texts = choices(user.profile("source_overloads.cpp"), "solver::step")
    found = sorted(re.findall("of int|of double", text) for text in texts)
    assert found == [["of double"], ["of int"]]


def test_static_functions_of_one_name_can_be_picked(user):
    for name, calls in ("one", "void two(void); two();"), ("two", ""):
        own = f"static KEEP void step(void) {{ SPIN(0.03); }} // {name}"
        entry = "int main" if calls else "void two"
        user.write(f"{name}.c", f'#include "spin.h"\n{own}\n{entry}(void) {{ step(); {calls} }}\n')
    texts = choices(user.profile("one.c two.c"), "step")
    assert sorted(re.findall(r"// \w+", text) for text in texts) == [["// one"], ["// two"]]


def test_a_recursive_call_counts_once_in_the_total(user):
    body = "if (depth)\n dive(depth - 1);\nelse\n SPIN(0.05);\nNOT_A_TAIL_CALL();"
    main = "int main(int count, char **words) { dive(5 * count); }"
    user.write("dive.c", f'#include "spin.h"\nKEEP void dive(int depth) {{ {body} }}\n{main}\n')
    (call,) = [
        row for row in listing(user.profile("dive.c", "-O0"), "dive") if "- 1" in row["Source"]
    ]
    assert float(call["Total Time"]) == approx(0.05, abs=0.02)


def test_functions_of_two_modules_can_be_picked(user):
    for name in "one", "two":
        user.write(f"{name}.c", f'#include "spin.h"\nint main(void) {{ SPIN(0.03); }} // {name}\n')
        user.build(f"{name}.c")
    texts = choices(user.collect("sh", "-c", "./one; ./two"), "main")
    assert {"// one", "// two"} <= set(re.findall(r"// \w+", "".join(texts)))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_changed_file_is_flagged_in_every_format(user, compiler):
    path, result = profile_copy(user, compiler=compiler)
    before = total(listing(result, "work"))
    shutil.copy(path, user.make_folder("old"))
    path.write_text("/* a new line */\n" + TEXT)
    for options in (), ("--source-search-dir", path.parent):
        assert "has changed since the build" in report(result, "work", *options).stdout
        for form in "csv", "json":
            assert "has changed" in report(result, "work", "--format", form, *options).stderr
        rows = listing(result, "work", *options)
        assert total(rows) == approx(before, abs=1e-4)
        assert {row["Source Status"] for row in rows} == {"changed"}
        assert all(row["Source"].startswith(("[changed]", "[Unknown]")) for row in rows)
    assert "[changed]" in rows[-1]["Source"]
    rows = listing(result, "work", "--source-search-dir", "old")
    assert {row["Source Status"] for row in rows} == {"matches"}


def test_a_file_edited_between_build_and_run_is_flagged(user):
    path = user.write("own.c", TEXT)
    binary = user.build("own.c")
    path.write_text("\n" + TEXT)
    os.utime(path, (0, binary.stat().st_mtime + 5))
    assert {row["Source Status"] for row in listing(user.collect(binary), "work")} == {"changed"}


def test_a_missing_file_still_gives_times_and_can_be_supplied(user):
    path, result = profile_copy(user)
    moved = path.rename(user.make_folder("elsewhere/deep") / "own.c")
    moved.write_bytes(moved.read_bytes().replace(b"\n", b"\r\n"))
    assert "--source-search-dir" in report(result, "work").stdout
    rows = listing(result, "work")
    assert seconds(rows, "heavy") > 0.015
    assert {(row["Source"], row["Source Status"]) for row in rows} == {("[Unknown]", "not found")}
    rows = listing(result, "work", "--search-dir", "src:r=elsewhere")
    assert (rows[1]["Source"], rows[1]["Source Status"]) == ("{", "matches")


def test_a_function_without_lines_says_so(user):
    _, result = profile_copy(user, TEXT, "-g0")
    assert "no line information" in report(result, "work").stdout
    assert total(listing(result, "work")) == approx(result.times()["work"], abs=1e-4)


def test_source_text_cannot_act_on_a_terminal_or_a_spreadsheet(user):
    odd = "/*\n=cmd|'x'\n\tx\ty \x1b[2J \xff \0 \"z\"\r\n*/"
    _, result = profile_copy(user, TEXT.replace("/* no code */", odd))
    texts = [row["Source"] for row in listing(result, "work")]
    assert "'=cmd|'x'" in texts
    assert r'        x       y \x1b[2J \xff \x00 "z"' in texts
    for form in "text", "json":
        assert not re.search("[\0\t\r\x1b]", report(result, "work", "--format", form).stdout)


def naming(user, path):
    """A result with no checksums, whose author chose the path of its source."""
    return profile_copy(user, f'#line 1 "{path}"\n{TEXT}', options=["--no-auto-finalize"])[1]


def test_a_result_cannot_choose_a_file_to_show(user):
    private = user.make_folder("private")
    secret = user.write("private/notes", SECRET)
    result = naming(user, secret)
    assert "secret" not in report(result, "work").stdout
    assert "secret" not in report(result, "work", "--source-search-dir", "src").stdout
    assert "secret 15" in report(result, "work", "--source-search-dir", private).stdout


def test_a_result_cannot_climb_or_link_out_of_a_named_folder(user):
    secret = user.write("notes", SECRET)
    inbox = user.make_folder("inbox")
    (inbox / "link").symlink_to(secret)
    for path in "../notes", "/../../notes", "link":
        assert (
            "secret" not in report(naming(user, path), "work", "--source-search-dir", inbox).stdout
        )


def test_a_wrong_checksum_shows_nothing_of_my_file(user):
    path, result = profile_copy(user)
    path.write_text(SECRET)
    assert "secret" not in report(result, "work").stdout
