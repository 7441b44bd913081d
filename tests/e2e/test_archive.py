"""Archives, held against tar, zstd and Python's tarfile."""

import io
import os
import random
import resource
import shutil
import subprocess
import tarfile

import pytest
from pytest import approx
from support import Result, wait_until


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, capture_output=True).stdout


def entries(path):
    """(header, contents) by path below the top folder."""
    with tarfile.open(fileobj=io.BytesIO(zstd(path.read_bytes(), "-d"))) as tar:
        return {each.name.split("/", 1)[1]: (each, tar.extractfile(each).read()) for each in tar}


def header(name, kind=tarfile.REGTYPE, size=0, target=""):
    entry = tarfile.TarInfo(name)
    entry.type, entry.size, entry.linkname = kind, size, target
    return entry.tobuf(tarfile.GNU_FORMAT)


def archive_with(result, headers):
    recording = (result.path / "data/0.rec").read_bytes()
    first = header("r/data/0.rec", size=len(recording)) + recording + bytes(-len(recording) % 512)
    return zstd(first + headers + bytes(1024))


def give(user, name, contents):
    (user.folder / name).write_bytes(contents)
    user.own(user.folder / name)
    return Result(user, name)


def archive(result, *options):
    outcome = result.user.dwell("archive", "-r", result.path, "-o", "a.dwell", *options)
    return Result(result.user, "a.dwell", outcome)


def own_program(user):
    """Its source is in the user's folder."""
    user.write("two_callers.c", (user.tools / "programs/two_callers.c").read_text())
    return user.build("two_callers.c")


def stripped_run(user):
    """The program with its symbols is in symbols/, where nothing looks by itself."""
    program = user.build("two_callers.c")
    user.run("cp", program, user.make_folder("symbols"))
    user.run("strip", program)
    return user.collect(program, "0.2")


@pytest.fixture(scope="module")
def original(module_user):
    """Its program is gone."""
    program = module_user.build("two_callers.c")
    result = module_user.collect(program, "0.5")
    program.unlink()
    return result


@pytest.fixture(scope="module")
def packed(original):
    return archive(original).path.read_bytes()


@pytest.fixture
def copied(user, original):
    user.run("cp", "-r", original.path, "run")
    return Result(user, "run")


def test_tar_unpacks_an_archive_into_a_result(user, copied):
    user.write("run/cache", "can be rebuilt")
    user.make_folder("run/all")
    user.write("run/all/bibliothèque " + "x" * 120, "for later")
    user.dwell("archive")
    user.run("tar", "--zstd", "-xf", "run.dwell", "-C", user.make_folder("there"))
    assert user.run("diff", "-r", "run", "there/run", status=1).stdout == "Only in run: cache\n"
    user.dwell("import", "run.dwell", "-r", "again")
    user.run("diff", "-r", "again", "there/run")


def test_headers_tell_nothing_of_the_user_or_machine(user, packed):
    found = entries(give(user, "a.dwell", packed).path)
    assert {each.name for each, _ in found.values()} == {f"a/{name}" for name in found}
    assert {name.split("/")[0] for name in found} - {"binaries"} == {"names", "code", "data"}
    assert {(e.uid, e.gid, e.uname, e.gname) for e, _ in found.values()} == {(0, 0, "", "")}


def test_an_archive_reads_as_its_result_and_leaves_nothing(user, original, packed):
    sent = give(user, "a.dwell", packed)
    assert sent.stacks().share("step", "parse") == approx(0.75, abs=0.1)
    assert sent.rows("top-down") == original.rows("top-down")
    temporary = user.make_folder("temporary")
    both = ["-r", "a.dwell", "-r", "a.dwell"]
    assert "parse" in user.dwell("report", "hotspots", *both, env={"TMPDIR": temporary}).stdout
    assert not os.listdir(temporary) and not os.listdir(user.home)
    assert sent.path.read_bytes() == packed


def test_a_killed_reader_leaves_nothing(user, packed):
    give(user, "a.dwell", packed)
    temporary = user.make_folder("temporary")
    user.run("mkfifo", "unread")
    command = ["dwell", "export", "folded", "-r", "a.dwell", "-o", "unread"]
    reader = user.start(*command, env={"TMPDIR": temporary})
    wait_until(lambda: list(temporary.glob("*/code")))
    reader.kill()
    wait_until(lambda: not os.listdir(temporary))


def test_tar_makes_an_archive_too(user, copied):
    user.run("tar", "--zstd", "-cf", "outside.tar.zst", "run")
    user.run("tar", "--zstd", "--format=pax", "-cf", "inside.dwell", "-C", "run", ".")
    for name in ("outside.tar.zst", "inside.dwell"):
        assert Result(user, name).stacks() == copied.stacks()


def test_an_existing_file_is_kept(user, copied):
    notes = user.write("run.dwell", "my notes")
    for options in ([], ["-o", "run.dwell"], ["-o", "."]):
        assert "run.dwell already exists" in user.dwell("archive", *options, status=1).stderr
    assert notes.read_text() == "my notes"


def small_files_only():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


def add_ballast(user, folder):
    for name in "abc":
        (user.make_folder(f"{folder}/all") / name).write_bytes(os.urandom(100_000))


def test_a_failed_write_leaves_no_file(user, copied):
    add_ballast(user, "run")
    before = set(os.listdir(user.folder))
    failure = user.dwell("archive", preexec_fn=small_files_only, status=1)
    assert "cannot write run.dwell: File too large" in failure.stderr
    assert set(os.listdir(user.folder)) == before


def test_links_are_left_out_and_private_files_stay_private(user, copied):
    (copied.path / "link").symlink_to(user.write("secret", "mine"))
    user.write("run/private", "a rescued program").chmod(0o600)
    sent = archive(copied)
    assert "link: it is a link" in sent.process.stderr
    assert "link" not in entries(sent.path)
    assert sent.path.stat().st_mode & 0o777 == 0o600


def test_a_private_result_stays_private_as_an_archive_and_after_it(user, copied):
    copied.path.chmod(0o700)
    sent = archive(copied)
    assert sent.path.stat().st_mode & 0o777 == 0o600
    user.dwell("import", sent.path, "-r", "again")
    assert (user.folder / "again/data/0.rec").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("words", ["export folded", "command stop", "feedback"])
def test_a_second_result_is_refused_where_one_is_taken(user, copied, words):
    refused = user.dwell(*words.split(), "-r", "other", "-r", copied.path, status=None)
    assert refused.returncode and "takes one result" in refused.stderr


@pytest.mark.parametrize("mode", [0o755, 0o555])
def test_archiving_finalizes_first(user, mode):
    program = user.build("two_callers.c")
    result = user.collect(program, "0.2", options=["--no-auto-finalize"])
    result.path.chmod(mode)
    sent = archive(result)
    result.path.chmod(0o755)
    program.unlink()
    assert sent.stacks().share("parse") > 0.7


def test_a_running_result_is_archived_as_far_as_it_got(user):
    program = user.build("two_callers.c")
    result = user.start_collecting(program, "200")
    wait_until(lambda: "parse" in user.dwell("report", "hotspots", status=None).stdout)
    sent = archive(result)
    assert "is running" in sent.process.stderr
    program.unlink()
    assert sent.summary()["status"] == "interrupted"
    assert sent.stacks().share("load", "parse") > 0.7


def test_finalize_keeps_what_it_finds_in_the_archive(user, other_user):
    sent = archive(stripped_run(user))
    sent.path.chmod(0o640)
    assert "dwell finalize -r a.dwell --search-dir" in user.dwell("report", "-r", "a.dwell").stdout
    assert "parse" not in sent.times()
    sent.finalize("--search-dir", "symbols")
    shutil.rmtree(user.folder / "symbols")
    assert sent.path.stat().st_mode & 0o777 == 0o640
    assert "parse" in give(other_user, "b.dwell", sent.path.read_bytes()).times()


def test_a_report_remembers_search_folders_without_changing_the_archive(user):
    sent = archive(stripped_run(user))
    before = sent.path.read_bytes()
    assert "parse" in sent.times("--search-dir", "symbols")
    assert "parse" in sent.times()
    assert sent.path.read_bytes() == before


def test_an_archive_that_cannot_be_updated_is_unchanged(user, copied):
    add_ballast(user, "run")
    sent = archive(copied)
    before = sent.path.read_bytes(), set(os.listdir(user.folder))
    assert "dwell import" in sent.finalize(preexec_fn=small_files_only, status=1).stderr
    sent.path.chmod(0o444)
    assert "Permission denied" in sent.finalize(status=1).stderr
    assert (sent.path.read_bytes(), set(os.listdir(user.folder))) == before


def test_sampled_sources_travel_on_request(user, other_user):
    user.write("idle.c", "int idle(int x) { return x + 1; }\n")
    source = user.write("busy.c", (user.tools / "programs/two_callers.c").read_text())
    result = user.collect(user.build("busy.c idle.c"), "0.2")
    user.dwell("archive", "-o", "plain.dwell")
    assert not [name for name in entries(user.folder / "plain.dwell") if "sources" in name]

    sent = archive(result, "--with-sources")
    text = source.read_bytes()
    assert entries(sent.path)[f"sources{source}"][1] == text
    assert not [name for name in entries(sent.path) if name.endswith("idle.c")]

    source.unlink()
    give(other_user, "b.dwell", sent.path.read_bytes())
    again = other_user.dwell("archive", "-r", "b.dwell", "-o", "c.dwell", "--with-sources")
    assert "busy.c" not in again.stderr
    assert entries(other_user.folder / "c.dwell")[f"sources{source}"][1] == text


def test_a_changed_source_is_left_out(user):
    result = user.collect(own_program(user), "0.2")
    source = user.write("two_callers.c", "/* rewritten */\n")
    sent = archive(result, "--with-sources")
    assert f"changed since the build or impossible to check:\n  {source}" in sent.process.stderr
    assert f"sources{source}" not in entries(sent.path)


def test_a_link_named_sources_opens_no_folder(user):
    result = user.collect(own_program(user), "0.2", options=["--no-auto-finalize"])
    (result.path / "sources").symlink_to(user.folder)
    assert not [name for name in entries(archive(result, "--with-sources").path) if ".c" in name]


def test_import_never_overwrites(user, original, packed):
    give(user, "sent.dwell", packed)
    for _ in range(2):
        user.dwell("import", "sent.dwell")
    for name in ("sent", "r000hs"):
        user.run("diff", "-r", name, original.path)
    assert "already exists" in user.dwell("import", "sent.dwell", "-r", "sent", status=1).stderr
    assert "needs no import" in user.dwell("import", "sent", status=1).stderr
    assert "cannot read gone" in user.dwell("import", "gone", status=1).stderr
    assert "needs a file" in user.dwell("import", status=2).stderr


def test_import_takes_search_folders(user):
    archive(stripped_run(user))
    user.dwell("import", "a.dwell", "--user-data-dir", "project", "--search-dir", "symbols")
    shutil.rmtree(user.folder / "symbols")
    assert "parse" in Result(user, "project/a").times()


def assert_refused(user, contents, *phrases):
    give(user, "bad.dwell", contents)
    temporary = user.make_folder("temporary")
    before = set(user.folder.rglob("*"))
    for command in (["import"], ["report", "-r"]):
        message = user.dwell(*command, "bad.dwell", env={"TMPDIR": temporary}, status=1).stderr
        assert all(phrase in message for phrase in ("dwell: bad.dwell", *phrases)), message
        assert set(user.folder.rglob("*")) == before


BAD_ENTRIES = {
    "climbing": (header("r/../../escaped"), "leads out"),
    "symbolic link": (header("r/all", tarfile.SYMTYPE, target=".."), "is a link"),
    "hard link": (header("r/names", tarfile.LNKTYPE, target="r/data/0.rec"), "is a link"),
    "device": (header("r/names", tarfile.CHRTYPE), "is a device"),
    "pipe": (header("r/names", tarfile.FIFOTYPE), "is a device or a pipe"),
    "second top": (header("other/names"), "outside the result"),
    "repeated": (header("r/data/./0.rec"), "twice"),
    "huge": (header("r/all/zeros", size=2**31), "MiB unpacked"),
    "deep": (header("r/" + "d/" * 64 + "file"), "64 levels"),
    "many": (header("r/all", tarfile.DIRTYPE) * 20_000, "20000 files"),
}


@pytest.mark.parametrize("case", BAD_ENTRIES)
def test_bad_entries_are_refused(user, original, case):
    headers, phrase = BAD_ENTRIES[case]
    assert_refused(user, archive_with(original, headers), phrase)


def test_an_absolute_path_is_refused(user, original):
    assert_refused(user, archive_with(original, header(f"{user.folder}/escaped")), "leads out")


def test_other_files_are_named_for_what_they_are(user, packed):
    assert_refused(user, b"", "is empty", "dwell archive")
    assert_refused(user, b"PERFILE2" + bytes(200), "perf.data")
    assert_refused(user, b"some notes\n", "not a Dwell result or archive")
    assert_refused(user, zstd(b"some notes\n"), "not a Dwell archive")
    assert_refused(user, zstd(header("r/notes") + bytes(1024)), "has no data/0.rec")
    for size in (5, len(packed) // 2, len(packed) - 1):
        assert_refused(user, packed[:size], "cut short", "Copy it again")


def test_a_vtune_result_is_named_as_such(user):
    user.make_folder("r000hs")
    user.write("r000hs/r000hs.vtune", "<root/>")
    for command in (["import", "r000hs"], ["report", "-r", "r000hs/r000hs.vtune"]):
        message = user.dwell(*command, status=1).stderr
        assert "r000hs is a VTune result, which this version of Dwell does not import" in message


def test_one_changed_bit_is_noticed(user, copied):
    add_ballast(user, "run")
    good = archive(copied).path.read_bytes()
    for place in random.Random(1).sample(range(len(good) // 4, len(good)), 4):
        bad = bytearray(good)
        bad[place] ^= 4
        assert_refused(user, bad, "damaged")


def test_an_error_inside_names_the_archive(user, copied):
    (copied.path / "data/0.rec").write_bytes(b"DWELLREC" + (99).to_bytes(4, "little"))
    assert_refused(user, archive_with(copied, b""), "newer format")
