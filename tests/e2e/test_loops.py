import shutil

import pytest
from listings import line_of, objdump
from pytest import approx

BOTH = ("--loop-mode", "loop-and-function")
ONLY = ("--loop-mode", "loop-only")


def loop(comment, function, source="loops_kernels.c"):
    return f"[Loop at line {line_of(source, comment)} in {function}]"


def busiest(result, name, *options):
    return next(row for row in result.rows("hotspots", *BOTH, *options) if name in row["Function"])


def loops_in(result, function):
    rows = result.rows("hotspots", *BOTH)
    return [row for row in rows if row["Function"].endswith(f" in {function}]")]


@pytest.fixture(scope="module", params=["gcc", "clang"])
def kernels(module_user, request):
    binary = module_user.build("loops_kernels.c", "-O3", compiler=request.param)
    result = module_user.collect(binary)
    binary.unlink()
    return result


@pytest.fixture(scope="module")
def shapes(module_user):
    return module_user.profile("loops_shapes.S")


def test_loops_have_their_lines_and_times(kernels):
    times = kernels.times(*BOTH)
    for name in loop("vector", "scale"), loop("scalar", "chain"), loop("inlined", "mix"):
        assert times[name] == approx(0.2, abs=0.04)


def test_an_outer_loop_is_listed_with_its_total_time(kernels):
    outer, inner = (busiest(kernels, loop(name, "scale")) for name in ("passes", "vector"))
    assert (outer["Loop Depth"], inner["Loop Depth"]) == ("1", "2")
    assert float(outer["CPU Time"]) < 0.03
    assert float(outer["Total Time"]) == approx(0.2, abs=0.04)
    assert outer["Source Line"] == str(line_of("loops_kernels.c", "passes"))


def test_loops_are_frames_among_callers_and_inlined_calls(kernels):
    stacks = kernels.stacks(*BOTH)
    calls = ("main", loop("caller", "main"), "chain", loop("scalar", "chain"))
    assert stacks.seconds(*calls) == approx(0.2, abs=0.04)
    assert stacks.seconds("host", "mix", loop("inlined", "mix")) == approx(0.2, abs=0.04)
    folded = kernels.stacks(*BOTH, "--inline-mode", "off")
    assert folded.seconds("host", loop("call of mix", "host")) == approx(0.2, abs=0.04)


def test_loop_only_has_no_functions_and_loses_no_time(kernels):
    stacks = kernels.stacks(*ONLY)
    assert all(name.startswith("[") for name in stacks.names())
    assert stacks.total() == approx(kernels.stacks().total())
    # The C library calls main from no loop, though the code after that call jumps back.
    roots = [seconds for stack, seconds in stacks.items() if " in main]" in stack[0]]
    assert sum(roots) == approx(0.6, abs=0.06)


@pytest.mark.parametrize("kind", ["top-down", "callstacks", "gprof-cc"])
def test_other_reports_show_loops(kernels, kind):
    assert loop("scalar", "chain") in kernels.text(kind, *BOTH)


def test_a_narrow_report_keeps_the_line_of_a_loop(kernels):
    text = kernels.text("hotspots", *ONLY, "--report-width", "66")
    assert loop("scalar", "chain").removesuffix("in chain]") in text and "Vectorization" in text


def test_scalar_sse_is_not_vector(kernels):
    assert busiest(kernels, loop("scalar", "chain"))["Vectorization"] == "scalar"
    assert busiest(kernels, loop("inlined", "mix"))["Vectorization"] == "scalar"
    vector = busiest(kernels, loop("vector", "scale"))
    assert (vector["Vectorization"], vector["Vector Width"]) == ("vector 128", "128")


def test_a_vector_body_and_its_remainder_are_told_apart(user):
    with open("/proc/cpuinfo") as facts:
        if "avx2" not in facts.read():
            pytest.skip("it needs AVX2")
    source = (user.tools / "programs/loops_kernels.c").read_text()
    user.write("short.c", source.replace("length = 4096", "length = 63"))
    result = user.profile("short.c", "-mavx2", "-fno-slp-vectorize", compiler="clang")
    name = loop("vector", "scale")
    rows = [row for row in result.rows("hotspots", *BOTH) if row["Function"] == name]
    assert {row["Vectorization"] for row in rows} == {"vector 256", "scalar"}
    assert {f"{name}@{row['Start Address']}" for row in rows} <= result.stacks(*BOTH).names()


def test_fortran(user):
    result = user.profile("loops_nest.f90", "-fno-inline")
    nest = [loop(name, "relax", "loops_nest.f90") for name in ("columns", "rows")]
    assert result.stacks(*BOTH).share("relax", *nest) > 0.85


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [(), ("-fno-pie", "-no-pie")])
def test_jump_tables_neither_break_a_loop_nor_make_one(user, compiler, flags):
    result = user.profile("loops_switch.c", *flags, compiler=compiler)
    for function in "switches", "interpret":
        (only,) = loops_in(result, function)
        assert float(only["CPU Time"]) == approx(result.times()[function], rel=0.02)
    assert loops_in(result, "switches")[0]["Function"] == loop(
        "switches", "switches", "loops_switch.c"
    )


@pytest.mark.parametrize("function", ["rotated", "irreducible", "huge", "exotic"])
def test_odd_shapes_are_one_loop(shapes, function):
    (only,) = loops_in(shapes, function)
    assert float(only["CPU Time"]) == approx(shapes.times()[function], rel=0.1)


def test_a_backward_jump_alone_is_no_loop(shapes):
    assert shapes.times()["zigzag"] > 0
    assert not loops_in(shapes, "zigzag")


def test_without_lines_a_loop_is_named_by_its_address(user):
    binary = user.build("loops_shapes.S", "-g0")
    (header,) = [at for at, text in objdump(user, binary, "rotated_test").items() if "dec" in text]
    assert user.collect(binary).times(*BOTH)[f"[Loop@{header:#x} in rotated]"] > 0


def swapped_before_finalize(user, change):
    """A result whose code is that of another binary with the same build ID."""
    binary = user.build("loops_shapes.S", "-Wl,--build-id=0x0123456789abcdef")
    result = user.collect(binary, options=["--no-auto-finalize"])
    change(binary)
    for kept in result.path.rglob("*"):
        if kept.is_file() and kept.read_bytes().startswith(b"\x7fELF\x02"):
            if b"rotated_test" in kept.read_bytes():
                shutil.copyfile(binary, kept)
    return result


def test_avx512(user):
    result = swapped_before_finalize(
        user, lambda _: user.build("loops_shapes.S", "-Wl,--build-id=0x0123456789abcdef", "-DWIDE")
    )
    assert loops_in(result, "exotic")[0]["Vectorization"] == "vector 512"


def test_code_of_another_architecture_gets_a_notice(user):
    def make_risc_v(binary):
        image = binary.read_bytes()
        binary.write_bytes(image[:18] + (243).to_bytes(2, "little") + image[20:])

    result = swapped_before_finalize(user, make_risc_v)
    report = user.dwell("report", "hotspots", "-r", result.path, *ONLY)
    assert "loops_shapes is not x86-64 code" in report.stderr
    assert "[Loops unknown]" in report.stdout and " in rotated]" not in report.stdout
    assembly = result.text("hotspots", "--source-object", "function=rotated", "--group-by=address")
    assert "is not x86-64 code" in assembly and "imul" not in assembly
