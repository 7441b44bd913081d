"""What `make package` gives works with the checkout gone, and on older systems."""

import os
import platform
import re
import shutil
import subprocess

import pytest
from support import PROJECT, Result

pytestmark = pytest.mark.release_only

PACKAGES = PROJECT / "build/packages"
SHARE = PROJECT / "out/release/share"
OTHER_MACHINE = "x86_64" if platform.machine() == "aarch64" else "aarch64"


def package(pattern):
    return next(PACKAGES.glob(pattern), None) or pytest.skip("it needs: make package")


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_tarball_needs_no_library_of_the_system(root):
    home = root.make_folder("bare/my home")
    root.run("tar", "-C", home, "--strip-components=1", "-xzf", package("*.tar.gz"))
    assert (home / "lib/dwell" / OTHER_MACHINE / "dwell-collect").exists()
    os.symlink("my home/bin/dwell", home.parent / "dwell")
    root.build("two_callers.c", "-static", name="bare/app")
    dwell = [root.build("in_bare_root.c"), "bare", "/dwell"]
    if root.run(*dwell, "version", status=None).returncode == 77:
        pytest.skip("this machine forbids a root of our own")
    assert "parse" in root.run(*dwell, "collect", "hotspots", "/app", "0.2").stderr
    listing = ["--source-object", "function=parse", "--group-by", "address"]
    assert " ret" in root.run(*dwell, "report", "hotspots", *listing).stdout

    (home / "lib/dwell/dwell-main").unlink()
    assert "Keep the unpacked folder whole" in root.run(*dwell, "version", status=127).stderr


def test_the_deb_holds_a_working_installation(user):
    user.run("dpkg-deb", "--extract", shutil.copy(package("*.deb"), user.folder), "root")
    usr = user.folder / "root/usr"
    program = user.build("two_callers.c")
    user.run(usr / "bin/dwell", "collect", "hotspots", "-k", "sampling-mode=sw", program, "0.3")
    assert Result(user, "r000hs").stacks().share("main", "step", "parse") > 0.5
    user.run(usr / "bin/dwell", "export", "html", "-o", "page.html")
    assert (user.folder / "page.html").stat().st_size > 50_000
    for path in (
        f"lib/dwell/{OTHER_MACHINE}/libdwell-agent.so",
        "share/man/man1/dwell-report.1",
        "share/zsh/vendor-completions/_dwell",
    ):
        assert (usr / path).exists()


@pytest.mark.parametrize("folder", ["build", f"build/{OTHER_MACHINE}"])
def test_what_goes_into_the_program_loads_on_glibc_2_17(folder):
    """There, the loader also insists that each symbol is in the library that it was linked from."""
    for library in list((PROJECT / folder).glob("libdwell-*.so")) or pytest.skip("make cross"):
        needs = output_of("readelf", "--wide", "--version-info", library).split("needs section")[1]
        homes = {}
        for home, lines in re.findall(r"File: (\S+).*\n((?:.*Name:.*\n)+)", needs):
            for minor, index in re.findall(r"GLIBC_2\.(\d+).*Version: (\d+)", lines):
                assert int(minor) <= 17, library
                homes[index] = home
        symbols = output_of("readelf", "--wide", "--dyn-syms", library)
        imports = re.findall(r" UND (\w+)@\S+ \((\d+)\)", symbols)
        assert imports
        for name, index in imports:
            assert (homes[index] == "libdl.so.2") == bool(re.match("dl[a-z]", name)), name
            assert not re.match("pthread_(?!self|attr_init|attr_destroy)|sem_|timer_", name)


def test_the_manual_pages_have_every_option_of_the_help(user):
    actions = re.findall(r"^  ([a-z-]+)  ", user.dwell("help").stdout, re.M)
    assert "collect" in actions
    for action in actions:
        page = SHARE / f"man/man1/dwell-{action}.1"
        shown = user.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=page.read_text())
        assert not shown.stderr
        for option in re.findall(r"^  (?:-., )?(--\S+)", user.dwell("help", action).stdout, re.M):
            assert option in shown.stdout


@pytest.mark.parametrize(
    "words, offered",
    [
        ("dwell repo", "report"),
        ("dwell report -r x top", "top-down"),
        ("dwell report hotspots --forma", "--format"),
        ("dwell report hotspots --format = j", "json"),
        ("dwell collect hotspots -k a = b --no-fo", "--no-follow-child"),
        ("dwell-collect hotspots -- sha256su", "sha256sum"),
        ("dwell collect hotspots ls --du", None),
    ],
)
def test_bash_completes(words, offered):
    script = f"""source '{SHARE}/bash-completion/completions/dwell'
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _dwell; echo ${{COMPREPLY[*]}}"""
    assert set(output_of("bash", "-c", script).split()) == ({offered} if offered else set())
