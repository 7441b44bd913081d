"""dwell gui and export html. The tests of the page itself are in web/drive/views.ts."""

import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from gui_server import Gui, start_of
from pytest import approx
from support import PROJECT, wait_until


@pytest.fixture(scope="module")
def results(module_user):
    program = module_user.build("gui_work.cpp")
    return [module_user.collect(program, seconds) for seconds in ("0.1", "0.3")]


@pytest.fixture(scope="module")
def gui(module_user, results):
    gui = Gui(module_user, "-r", "result1", "-no-browser")
    yield gui
    gui.stop()


def test_it_answers_only_its_own_page_with_the_token(gui):
    query, port = gui.parts.query, gui.parts.port
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{48}", gui.address)
    listening = Path("/proc/net/tcp").read_text()
    assert re.findall(rf"(\w+):{port:04X} \w+:0000 0A", listening) == ["0100007F"]
    question = json.dumps({"ask": "jobs"})
    for path, body in (("/", None), ("/ask", question)):
        assert gui.send(f"{path}?{query}", body)[0] == 200
        for wrong in ("", "token=", query[:-1], query + "0", "token=" + "0" * 48):
            assert gui.send(f"{path}?{wrong}", body)[0] == 403
        for host in (f"other.test:{port}", "localhost.other.test", "127.0.0.1:1@other.test"):
            assert gui.send(f"{path}?{query}", body, Host=host)[0] == 403
        for origin in ("null", "http://other.test", f"http://127.0.0.1:{port + 1}"):
            assert gui.send(f"{path}?{query}", body, Origin=origin)[0] == 403
    forwarded = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert gui.send(f"/ask?{query}", question, **forwarded)[0] == 200
    assert gui.send(f"/result1/names?{query}")[0] == 404


def test_bad_questions_get_errors_and_do_no_harm(gui):
    assert "only collect" in gui.ask("run", words=["export", "folded"])["error"]
    assert "cannot open the result" in gui.ask("summary", "missing")["error"]
    assert "one result, or two" in gui.ask("summary")["error"]
    for question in (
        {"ask": "nothing"},
        {"ask": "table", "report": "summary"},
        {"ask": "table", "report": "hotspots", "keys": [5]},
        {"ask": "table", "report": "source", "function": {"label": "absent"}},
        {"ask": "tree", "path": [-1]},
        {"ask": "function"},
        {"ask": "timeline", "key": "module"},
        {"ask": "summary", "scope": {"filters": [{"key": "colour"}]}},
    ):
        assert "died" not in gui.ask(question.pop("ask"), "result1", **question)["error"]
    odd = {"bins": -1, "from": 1e30, "to": 1, "firstLane": 1e9, "key": "thread"}
    assert gui.ask("timeline", "result1", **odd)["lanes"] == []


@pytest.mark.parametrize(
    "scope, options",
    [
        ({}, []),
        ({"begin": 0.03, "end": 0.25}, ["--time-filter=0.03:0.25"]),
        ({"filters": [{"key": "function", "value": "parse"}]}, ["--filter=function=parse"]),
        (
            {"loopMode": 1, "stackMode": 2},
            ["--loop-mode=loop-and-function", "--call-stack-mode=user-only"],
        ),
    ],
)
def test_trees_and_timelines_are_the_command_lines(gui, results, scope, options):
    stacks = results[0].stacks(*options)
    for way in (1, -1):
        tree = gui.ask("tree", "result1", scope=scope, toCallers=way < 0, leastOpened=0)
        paths, times = [()], {}
        for parent, function, _, _, ending_here in tree["branches"][1:]:
            paths.append(paths[parent] + (tree["functions"][function]["label"],))
            if ending_here:
                times[paths[-1][::way]] = times.get(paths[-1][::way], 0) + ending_here
        assert times == approx(stacks, abs=5e-6)

    timeline = gui.ask("timeline", "result1", scope=scope, key="thread", bins=40)
    whole_run = [each for each in options if "time-filter" not in each]
    threads = results[0].times("--group-by", "thread", *whole_run, by="Thread")
    assert {lane["name"]: lane["time"] for lane in timeline["lanes"]} == approx(threads, abs=2e-6)
    assert sum(map(sum, timeline["loads"])) * timeline["width"] == approx(threads.total(), abs=1e-3)


def test_cancelling_ends_the_work_and_the_next_question_starts_it_again(user, results):
    gui = Gui(user, results[0].path)
    (reader,) = gui.children()
    assert gui.ask("close", results[0].path) == {}
    assert not Path(f"/proc/{reader}").exists()
    assert gui.ask("summary", results[0].path)["status"] == "complete"
    (reader,) = gui.children()
    gui.stop()
    assert not Path(f"/proc/{reader}").exists()


def test_the_browser_gets_a_private_file_and_not_the_token(user):
    browser = user.write("browser", '#!/bin/sh\necho "$@" > draft; mv draft arguments\n')
    browser.chmod(0o755)
    gui = Gui(user, env={"BROWSER": str(browser)})
    wait_until((user.folder / "arguments").exists)
    redirect = Path((user.folder / "arguments").read_text().strip())
    assert gui.parts.query.split("=")[1] not in str(redirect)
    assert f"url={gui.address}" in redirect.read_text()
    assert (redirect.stat().st_mode | redirect.parent.stat().st_mode) & 0o077 == 0
    gui.stop()
    assert not redirect.parent.exists()


def test_over_ssh_it_says_how_to_forward_the_port(user):
    gui = Gui(user, env={"SSH_CONNECTION": "127.0.0.2 50000 127.0.0.1 2222"})
    port = gui.parts.port
    assert "may be in use" in user.dwell("gui", "--port", port, status=1).stderr
    assert re.search(rf"ssh -N -L {port}:127.0.0.1:{port} -p 2222 \S+@127.0.0.1", gui.stop())


@pytest.mark.release_only
def test_a_copied_build_serves_under_vtunes_names(user, results):
    shutil.copytree(PROJECT / "build", user.folder / "copy")
    project = results[0].path.parent
    for name, given, opened in (
        ("vtune-gui", project, []),
        ("amplxe-gui", results[1].path, [str(results[1].path)]),
    ):
        (user.folder / name).symlink_to("copy/dwell")
        gui = Gui(user, given, command=[f"./{name}"])
        assert (gui.start()["project"], gui.start()["results"]) == (str(project), opened)
        assert (
            f"{user.folder}/copy/libcivetweb" in Path(f"/proc/{gui.process.pid}/maps").read_text()
        )
        gui.stop()


def test_html_holds_source_text_only_on_request(module_user, results):
    plain, whole = (
        module_user.dwell("export", "html", "-r", "result1", *options).stdout
        for options in ([], ["--with-sources"])
    )
    for page in (plain, whole):
        answers = gzip.decompress(bytes.fromhex(start_of(page)["answers"])).decode()
        assert ("only a remark" in page + answers) == (page is whole)
        assert "Stock<" in json.dumps(start_of(page)) and "Stock<" not in page
    refusal = module_user.dwell("export", "folded", "--with-sources", status=2).stderr
    assert "no place for sources" in refusal


@pytest.mark.release_only
def test_the_page_in_a_browser(module_user, results, gui):
    if not shutil.which("chromium"):
        pytest.skip("it needs Chromium")
    user = module_user
    user.dwell("export", "html", "-r", "result1", "--with-sources", "-o", "page.html")
    user.dwell("archive", "-r", "result1", "-o", user.make_folder("sent") / "mailed.dwell")
    program = user.build("two_callers.c", name="stripped")
    shutil.copy(program, user.make_folder("unstripped"))
    user.run("strip", program)
    user.dwell("collect", "hotspots", "-r", "nameless", program, "0.3")
    user.dwell("collect", "threading", "-r", "waited", user.build("waits.c"), "holders")
    marks = user.build("marked.c", "-DOWN")
    user.dwell("collect", "hotspots", "-r", "marks", marks)
    user.dwell("collect-with", "runsa", "-k", "event-config=page-faults:sa=1", "-r", "faults", "ls")
    outcome = subprocess.run(
        ["node", "--test-reporter=tap", PROJECT / "web/drive/views.ts"],
        cwd=user.folder,
        env={**os.environ, "ADDRESS": gui.address, "DWELL": str(user.tools / "dwell")},
        capture_output=True,
        text=True,
        timeout=300,
    )
    print(outcome.stdout, outcome.stderr)
    assert outcome.returncode == 0 and "ok 1 " in outcome.stdout
