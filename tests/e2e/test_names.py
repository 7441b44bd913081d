"""Functions get the names, files and lines that the programmer wrote."""

import json
import re
import shutil

import pytest
from pytest import approx

LIBRARY = ("-shared", "-fPIC")


def address_of(user, binary, symbol):
    listing = user.run("nm", binary).stdout
    return int(re.search(rf"^(\w+) . {re.escape(symbol)}$", listing, re.M)[1], 16)


@pytest.mark.parametrize("layout", ["-pie", "-no-pie", "-static"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_every_linker_and_layout_gives_the_same_profile(user, linker, layout):
    result = user.profile("two_callers.c", f"-fuse-ld={linker}", layout, arguments=["0.5"])
    stacks = result.stacks()
    assert stacks.share("main", "step", "parse") == approx(0.75, abs=0.05)
    assert stacks.share("main", "load", "parse") == approx(0.25, abs=0.05)
    assert result.summary()["whole_stack_share"] == 1


def test_stripped_code_gets_one_row_and_spares_the_export_before_it(user):
    library = user.build("library.c", *LIBRARY, "-fno-toplevel-reorder", name="lib.so")
    start = address_of(user, library, "hidden_work")
    user.run("strip", library)
    times = user.collect(user.build("loader.c"), library, "0.2").times()
    assert times[f"func@{start:#x}"] == approx(0.2, rel=0.1)
    assert "idle_export" not in times


def test_assembly_without_sizes_or_tables_is_named_and_unwound(user):
    stacks = user.profile("calls_assembly.c bare_assembly.S", "-g0").stacks()
    for name in ("labelled", "untabled"):
        assert stacks.seconds("main", "repeat", name) == approx(0.15, rel=0.1)


def test_a_library_loaded_at_anothers_address_gets_its_own_time(user):
    first = user.build("library.c", *LIBRARY, "-DWORK=work_a", name="a.so")
    second = user.build("library.c", *LIBRARY, "-DWORK=work_b", name="b.so")
    result = user.collect(user.build("loader.c"), first, "0.1", second, "0.2")
    assert len(set(result.process.stdout.split())) == 1
    times = result.times()
    assert (times["work_a"], times["work_b"]) == approx((0.1, 0.2), rel=0.1)


@pytest.mark.parametrize(
    "flags",
    ["", "-Wl,-z,ibtplt -fcf-protection", "-Wl,-z,now", "-fuse-ld=lld", "-fuse-ld=mold"],
)
def test_a_plt_stub_is_named_and_has_its_caller(user, flags):
    library = user.build("library.c", *LIBRARY, name="lib.so")
    result = user.profile("through_plt.c", library, *flags.split())
    stacks = result.stacks()
    assert (
        stacks.seconds("main", "hammer", "idle_export@plt") == stacks.seconds("idle_export@plt") > 0
    )
    assert result.summary()["whole_stack_share"] == 1


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", ""),
        ("gcc", "-gdwarf-4 -gz"),
        ("gcc", "-flto"),
        ("gcc", "-gsplit-dwarf"),
        ("gcc", "-gsplit-dwarf -gdwarf-4"),
        ("clang", "-gdwarf-5"),
        ("clang", "-flto -fuse-ld=lld"),
    ],
)
def test_inlined_calls_are_frames(user, compiler, flags):
    result = user.profile("inlined.c", *flags.split(), compiler=compiler)
    assert result.stacks().share("main", "outer", "middle", "inner") > 0.9
    assert result.times("--inline-mode", "off")["outer"] == approx(0.2, rel=0.1)


def split_build(user, compiler, source, *flags):
    user.run(
        compiler,
        "-O2",
        "-g",
        "-gsplit-dwarf",
        *flags,
        "-c",
        user.tools / "programs" / source,
        "-o",
        "unit.o",
    )
    user.run(compiler, "unit.o", "-o", "split")
    return user.folder / "split"


def test_without_its_dwo_a_function_keeps_its_outer_name_until_the_file_is_found(user):
    program = split_build(user, "clang", "inlined.c")
    shutil.move(user.folder / "unit.dwo", user.make_folder("kept"))
    result = user.collect(program)
    assert result.times().most_common(1)[0][0] == "outer"
    assert "unit.dwo" in result.shortfalls()
    result.finalize("--search-dir", "kept")
    assert result.stacks().share("outer", "middle", "inner") > 0.9
    assert "unit.dwo" not in result.shortfalls()


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_dwarf_package_serves_for_the_dwo_files(user, version):
    program = split_build(user, "clang", "inlined.c", version)
    user.run("llvm-dwp", "unit.dwo", "-o", "split.dwp")
    (user.folder / "unit.dwo").unlink()
    assert user.collect(program).stacks().share("outer", "middle", "inner") > 0.9


def test_a_package_of_another_build_does_not_hide_the_right_one(user):
    split_build(user, "clang", "two_callers.c")
    user.run("llvm-dwp", "unit.dwo", "-o", "split.dwp")
    program = split_build(user, "clang", "inlined.c")
    user.run("llvm-dwp", "unit.dwo", "-o", user.make_folder("kept") / "split.dwp")
    (user.folder / "unit.dwo").unlink()
    result = user.collect(program, options=["--search-dir", "kept"])
    assert result.stacks().share("outer", "middle", "inner") > 0.9


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_pieces_and_clones_belong_to_their_source_function(user, debug):
    program = user.build("pieces.c", "-O3", "-fopenmp", debug)
    symbols = user.run("nm", program).stdout
    for piece in ("has_cold_part.cold", "has_clone.constprop", "has_region._omp_fn"):
        assert piece in symbols
    result = user.collect(program)
    times = result.times()
    for name in ("has_cold_part", "has_clone", "has_region"):
        assert times[name] == approx(0.1, rel=0.15)
    if debug == "-g":
        lines = (user.tools / "programs/pieces.c").read_text().split("\n")
        hot = result.times(
            "--group-by=source-line", "--filter=function=has_cold_part", by="Source Line"
        )
        assert "cold line" in lines[int(hot.most_common(1)[0][0]) - 1]


@pytest.mark.parametrize("compiler, debug", [("g++", "-g"), ("g++", "-g0"), ("clang++", "-g")])
def test_overloads_and_statics_of_one_name_stay_apart(user, compiler, debug):
    result = user.profile("same_names.cpp same_names_too.cpp", debug, compiler=compiler)
    full = result.times(by="Function (Full)")
    assert full["physics::solve(int)"] == approx(0.1, rel=0.15)
    assert full["physics::solve(double)"] == approx(0.2, rel=0.15)
    assert result.times()["physics::Grid<float>::relax"] == approx(0.05, rel=0.2)
    helpers = [
        float(row["CPU Time"]) for row in result.rows("hotspots") if row["Function"] == "helper"
    ]
    assert helpers == approx([0.12, 0.06], rel=0.2)

    names = result.stacks().names()
    assert len([name for name in names if name.startswith("helper")]) == 2
    assert {"physics::solve(int)", "physics::solve(double)"} <= names
    assert ("(anonymous namespace)::local_inline" in names) == (debug == "-g")


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_functions_folded_by_the_linker_count_once_and_show_both_names(user, debug):
    flags = ("-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", debug)
    program = user.build("twins.c", *flags)
    assert address_of(user, program, "castor") == address_of(user, program, "pollux")
    result = user.collect(program)
    top = result.rows("hotspots")[0]
    assert {top["Function"], top["Other Names"]} == {"castor", "pollux"}
    assert float(top["CPU Time"]) == approx(0.2, rel=0.1)
    assert re.search("castor.*pollux|pollux.*castor", result.text("hotspots"))


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_fortran_names(user, debug):
    names = user.profile("solver.f90", "-fno-inline", "-fno-ipa-pure-const", debug).stacks().names()
    assert {"heat::diffuse", "old_style", "simulation" if debug == "-g" else "MAIN__"} <= names


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_and_local_overloads_stay_apart(user, compiler):
    result = user.profile("lambdas.cpp", compiler=compiler)
    rows = result.rows("hotspots")
    lambdas = [float(row["CPU Time"]) for row in rows if "operator()" in row["Function"]]
    assert lambdas == approx([0.15, 0.05], rel=0.2)
    callers = result.rows("hotspots", "--inline-mode=off")
    assert [float(row["CPU Time"]) for row in callers if "call<" in row["Function"]] == approx(
        [0.15, 0.05], rel=0.2
    )
    full = result.times(by="Function (Full)")
    assert (full["local(int)"], full["local(char const*)"]) == approx((0.05, 0.1), rel=0.2)


def build_rust(user, *flags):
    user.run("rustc", "-O", *flags, user.tools / "programs/words.rs", "-o", "words")
    return user.folder / "words"


@pytest.mark.parametrize("flags", [[], ["-g"], ["-g", "-Csymbol-mangling-version=v0"]])
def test_rust_names(user, flags):
    stacks = user.collect(build_rust(user, *flags)).stacks()
    counting = [
        name for name in stacks.names() if re.fullmatch(r"words::tally::count((::)?<.*>)?", name)
    ]
    assert stacks.share("words::main", *counting) > 0.8


def test_the_c_library_has_its_public_names_and_its_installed_debug_file(user):
    result = user.profile("containers.cpp")
    libc = [row for row in result.rows("top-down") if row["Module"] == "libc.so.6"]
    assert ("malloc", "malloc.c") in {
        (row["Function Stack"].strip(), row["Source File"]) for row in libc
    }


BUILDS = {
    "gcc": lambda user: user.build("containers.cpp"),
    "gcc-lto": lambda user: user.build("containers.cpp", "-flto"),
    "gcc-split": lambda user: split_build(user, "g++", "containers.cpp"),
    "clang": lambda user: user.build("containers.cpp", compiler="clang++"),
    "clang-split": lambda user: split_build(user, "clang++", "containers.cpp"),
    "gfortran": lambda user: user.build("solver.f90", "-O3"),
    "rustc": lambda user: build_rust(user, "-g"),
}


def bare(name):
    """The last part of a qualified name, without template arguments or a label's suffix."""
    operator = re.search(r"operator ?(\(\)|\[\]|[-+*<>=!&|]+?(?=$| |<[a-z_ .])|new|delete)", name)
    if operator:
        return "operator"
    while re.search(r"<[^<>]*>|\([^()]*\)", name):
        name = re.sub(r"<[^<>]*>|\([^()]*\)", "", name)
    return re.sub(r"\[abi:\w+\]|::$", "", name).split("::")[-1]


@pytest.mark.parametrize("build", BUILDS)
def test_lines_and_inlined_calls_agree_with_llvm_symbolizer(user, build):
    program = BUILDS[build](user)
    result = user.collect(program, options=["--knob", "sampling-interval=0.1"])
    own = ("--group-by=address", f"--filter=module={program.name}")
    innermost = {row["Address"]: row for row in result.rows("hotspots", *own)}
    outermost = {row["Address"]: row for row in result.rows("hotspots", *own, "--inline-mode=off")}
    assert len(innermost) > (5 if build == "gfortran" else 50)

    command = ("llvm-symbolizer", "--output-style=JSON", "--functions=short", f"--obj={program}")
    answers = json.loads(user.run(*command, *innermost).stdout)
    chains = {answer["Address"]: answer["Symbol"] for answer in answers}
    for address, chain in chains.items():
        for row, frame in ((innermost[address], chain[0]), (outermost[address], chain[-1])):
            assert row["Source Line"] == str(frame["Line"] or "[Unknown]"), address
            if frame["Line"]:
                assert row["Source File"] == frame["FileName"].split("/")[-1], address

    for address in sorted(chains, key=lambda address: -len(chains[address]))[:12]:
        frames = result.rows(
            "top-down", f"--filter=address={address}", f"--filter=module={program.name}"
        )
        first_leaf = next(i for i, row in enumerate(frames) if float(row["CPU Time:Self"]))
        ours = [row["Function Stack"].strip() for row in frames[first_leaf::-1]]
        for name, frame in zip(ours, chains[address]):
            if not frame["FunctionName"].startswith("{"):
                assert bare(name) == bare(frame["FunctionName"]), (address, name, frame)
