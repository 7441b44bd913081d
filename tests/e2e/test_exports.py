"""Each export is read back into stacks, and held against what the program is known to do."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from collections import Counter, defaultdict
from contextlib import closing
from xml.etree import ElementTree

import pytest
from pytest import approx
from support import IS_ROOT, PROGRAMS, Stacks

HOSTILE_SYMBOL = "]]></title><script>window.ran=1</script>&amp;\"'\\--%s\uffff"
HOSTILE_THREAD = "<b>\"');--\\&é"
SVG = "{http://www.w3.org/2000/svg}"


def known(seconds):
    return approx(seconds, abs=0.02)


@pytest.fixture(scope="module")
def mix(module_user):
    user = module_user
    library = user.build("export_library.c", "-shared", "-fPIC", "-g0", name="libtwin.so")
    user.run("objcopy", f"--redefine-sym=renamed={HOSTILE_SYMBOL}", library)
    return user.profile("export_mix.cpp export_other_file.cpp", library, arguments=[HOSTILE_THREAD])


@pytest.fixture(scope="module")
def deep(module_user):
    return module_user.profile("export_deep.c")


def export(result, form, *options):
    path = result.user.folder / ("export.svg" if form == "flamegraph" else f"export.{form}")
    result.user.dwell("export", form, "-r", result.path, "-o", path, *options)
    return path


def flame_frames(path):
    frames = ElementTree.parse(path).find(f"{SVG}svg[@id='frames']")
    return [(frame.findtext(f"{SVG}title").split("\n")[0], frame) for frame in frames]


def read_flamegraph(path):
    (_, root), *frames = flame_frames(path)
    nanoseconds, callers = Counter({(): int(root.get("data-time"))}), []
    for name, frame in frames:
        row, time = int(frame.get("y")), int(frame.get("data-time"))
        while callers and callers[-1][0] >= row:
            callers.pop()
        above = callers[-1][1] if callers else ()
        stack = (*above, name.replace("\\xef\\xbf\\xbf", "\uffff"))
        callers.append((row, stack))
        nanoseconds[above] -= time
        nanoseconds[stack] += time
        if not nanoseconds[above]:
            del nanoseconds[above]
    assert not nanoseconds[()] and min(nanoseconds.values(), default=0) >= 0
    return {None: Stacks({stack: time / 1e9 for stack, time in nanoseconds.items() if time})}


def pprof(path, *options):
    command = ["go", "tool", "pprof", *options, path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def read_pprof(path):
    threads = defaultdict(Stacks)
    for trace in re.split(r"-+\+-+\n", pprof(path, "-traces", "-unit=ns"))[1:-1]:
        thread = re.search(r"^ +thread:  (.*)", trace, re.M)[1]
        time, names = re.search(r"^ *(\d+)ns   (.*)", trace, re.M | re.S).groups()
        stack = [name.strip().removesuffix(" (inline)") for name in names.splitlines()]
        threads[thread][tuple(reversed(stack))] += int(time) / 1e9
    return threads


def read_firefox(path):
    profile = json.loads(path.read_text())
    shared = profile["shared"]
    samples = [thread["samples"] for thread in profile["threads"]]
    for table in [*samples, *(each for each in shared.values() if isinstance(each, dict))]:
        assert {len(each) for each in table.values() if isinstance(each, list)} == {table["length"]}
    assert samples and all(table["time"] == sorted(table["time"]) for table in samples)

    def names(stack):
        while True:
            function = shared["frameTable"]["func"][shared["stackTable"]["frame"][stack]]
            yield shared["stringArray"][shared["funcTable"]["name"][function]]
            if not (offset := shared["stackTable"]["prefixOffset"][stack]):
                return
            stack -= offset

    threads = defaultdict(Stacks)
    for thread, table in zip(profile["threads"], samples):
        for stack, milliseconds in zip(table["stack"], table["weight"]):
            threads[thread["name"]][tuple(names(stack))[::-1]] += milliseconds / 1e3
    return threads


def read_trace(path):
    threads, names, calls, clocks = defaultdict(Stacks), {}, defaultdict(list), Counter()
    for event in json.loads(path.read_text())["traceEvents"]:
        tid = event["tid"]
        if event["ph"] == "M":
            names[event["name"], tid] = event["args"]["name"]
            continue
        assert event["ts"] >= clocks[tid]
        if calls[tid] and event["ts"] > clocks[tid]:
            threads[names["thread_name", tid]][tuple(calls[tid])] += (
                event["ts"] - clocks[tid]
            ) / 1e6
        clocks[tid] = event["ts"]
        if event["ph"] == "B":
            calls[tid].append(event["name"])
        else:
            assert (event["ph"], event["name"]) == ("E", calls[tid].pop())
    assert not any(calls.values())
    return threads


def query(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement, parameters).fetchall()


def read_sqlite(path):
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert query(path, "PRAGMA foreign_key_check") == []
    threads = defaultdict(Stacks)
    for thread, stack, time in query(
        path,
        """SELECT name, path, sum(cpu_ns) FROM samples JOIN stack_paths USING (stack_id)
           JOIN threads ON threads.id = thread_id GROUP BY thread_id, stack_id""",
    ):
        threads[thread][tuple(stack.split(" > "))] += time / 1e9
    return threads


READERS = {
    "flamegraph": read_flamegraph,
    "pprof": read_pprof,
    "firefox": read_firefox,
    "trace": read_trace,
    "sqlite": read_sqlite,
}
each_format = pytest.mark.parametrize("form", READERS)


def exported(result, form, *options):
    threads = READERS[form](export(result, form, *options))
    return Stacks(sum(threads.values(), Counter()))


def without_modules(stacks):
    """Some formats add the module to a name that two share: `_start`, if the loader was sampled."""
    module = re.compile(r" \[(export_mix|\S+\.so[.\d]*|\[vdso\])\]$")
    plain = Stacks()
    for stack, seconds in stacks.items():
        plain[tuple(module.sub("", name) for name in stack)] += seconds
    return plain


@each_format
def test_functions_keep_their_names_and_times(mix, form):
    stacks = exported(mix, form)
    assert stacks.seconds("main", "overloaded(int)") == known(0.05)
    assert stacks.seconds("main", "overloaded(double)") == known(0.15)
    assert stacks.seconds("worker", "host", "inlined") == known(0.2)
    assert stacks.seconds("library", HOSTILE_SYMBOL) == known(0.08)
    helpers = [name for name in stacks.names() if name.startswith("helper")]
    assert sorted(map(stacks.seconds, helpers)) == known([0.05, 0.1])


@each_format
@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--filter", "module=libtwin.so"],
        ["--filter", "function!=inlined", "--time-filter", "0.1:"],
        ["--inline-mode", "off", "--call-stack-mode", "user-only"],
        ["--call-stack-mode", "user-plus-one"],
        ["--loop-mode", "loop-and-function"],
        ["--loop-mode", "loop-only"],
    ],
    ids=" ".join,
)
def test_it_agrees_with_the_reports(mix, form, options):
    stacks, reported = without_modules(exported(mix, form, *options)), mix.times(*options)
    assert stacks.total() == approx(reported.total(), abs=1e-6 * len(reported))
    assert stacks.total() > 0.1
    for stack, seconds in mix.stacks(*options).items():
        if seconds > 0.005 and not any(re.search("twin|script", name) for name in stack):
            assert stacks[stack] == approx(seconds, abs=3e-4)


@pytest.mark.parametrize("form", [form for form in READERS if form != "flamegraph"])
def test_threads_keep_their_names_and_times(mix, form):
    threads = READERS[form](export(mix, form))
    assert threads[HOSTILE_THREAD].total() == known(0.2)
    assert threads["export_mix"].total() == approx(0.63, abs=0.04)
    assert "host" not in threads["export_mix"].names()


@pytest.mark.parametrize("form", ["pprof", "trace"])
def test_tools_that_merge_by_name_are_told_the_module(mix, form):
    stacks = exported(mix, form)
    assert stacks.seconds("twin [export_mix]") == known(0.05)
    assert stacks.seconds("twin [libtwin.so]") == known(0.1)


@each_format
def test_names_that_are_filtered_out_are_not_in_the_file(mix, form):
    path = export(mix, form, "--filter", "function=inlined")
    text = pprof(path, "-raw").encode() if form == "pprof" else path.read_bytes()
    assert b"inlined" in text and b"overloaded" not in text and b"libtwin" not in text


@each_format
def test_no_samples_make_a_valid_file(mix, form):
    assert exported(mix, form, "--filter", "function=absent") == {}


@each_format
def test_a_stack_5000_deep_is_whole(deep, form):
    stack, seconds = exported(deep, form).most_common(1)[0]
    levels = ("descend", "first", "second", "third", "fourth") * 1000
    assert stack[stack.index("main") + 1 :] == (*levels, "bottom")
    assert seconds == known(0.1)


@each_format
def test_a_pipe_gets_what_a_file_gets(mix, form):
    piped = mix.user.dwell("export", form, "-r", mix.path, text=False).stdout
    assert piped == export(mix, form).read_bytes()


@each_format
def test_a_full_disk_is_an_error(mix, form):
    failure = mix.user.dwell("export", form, "-r", mix.path, "-o", "/dev/full", status=None)
    assert failure.returncode and "No space left" in failure.stderr


def line_of(text):
    lines = (PROGRAMS / "export_mix.cpp").read_text().splitlines()
    return 1 + next(at for at, line in enumerate(lines) if text in line)


def test_pprof_has_lines_inlining_mappings_and_labels(mix):
    path = export(mix, "pprof")
    place = rf"inlined \S*export_mix.cpp:{line_of('SPIN(0.2)')} \(inline\)"
    assert re.search(place, pprof(path, "-top", "-lines"))
    program = mix.user.folder / "export_mix"
    build_id = re.search(r"Build ID: (\w+)", mix.user.run("readelf", "-n", program).stdout)[1]
    assert pprof(path, "-top").startswith(f"File: export_mix\nBuild ID: {build_id}\n")
    samples = pprof(path, "-top", "-sample_index=samples")
    assert f" of {mix.summary()['samples']} total" in samples
    tid = next(
        row["TID"] for row in mix.rows("hotspots", "--group-by", "thread") if "<" in str(row)
    )
    focused = pprof(path, "-top", f"-tagfocus=tid={tid}")
    assert "inlined" in focused and "overloaded" not in focused


def test_firefox_marks_inlined_frames_with_their_host_and_line(mix):
    shared = json.loads(export(mix, "firefox").read_text())["shared"]
    frames, strings = shared["frameTable"], shared["stringArray"]
    places = {
        (strings[shared["funcTable"]["name"][function]], line): (
            strings[shared["nativeSymbols"]["name"][symbol]],
            depth,
        )
        for function, line, symbol, depth in zip(
            frames["func"], frames["line"], frames["nativeSymbol"], frames["inlineDepth"]
        )
    }
    assert places["inlined", line_of("SPIN(0.2)")] == ("host", 1)
    assert places["host", line_of("    inlined();")] == ("host", 0)


def test_a_trace_shows_calls_in_the_order_that_they_ran(mix):
    times = defaultdict(list)
    for event in json.loads(export(mix, "trace").read_text())["traceEvents"]:
        times[event["name"]].append(event["ts"])
    order = ["overloaded(int)", "overloaded(double)", "host", "other_file", "library"]
    assert sorted(order, key=lambda name: times[name][0]) == order
    # The main thread waits for host(), and has no call open meanwhile.
    assert times["other_file"][0] - times["overloaded(double)"][-1] > 200_000
    assert len(times["overloaded(double)"]) < 250, "its 150 samples should join into calls"


def test_a_trace_parts_a_call_from_the_next_of_that_name(user):
    """speedscope would take them in the wrong order."""
    user.write(
        "shortcut.c",
        """#include "spin.h"
        KEEP void inner(void) { SPIN(0.005); }
        KEEP void outer(void) { inner(); NOT_A_TAIL_CALL(); }
        int main(void) { for (int i = 0; i < 20; i++) { outer(); inner(); } }""",
    )
    result = user.profile("shortcut.c")
    events = json.loads(export(result, "trace").read_text())["traceEvents"]
    first_begun = {event["ts"]: event["name"] for event in events[::-1] if event["ph"] == "B"}
    ends = [event for event in events if event["ph"] == "E"]
    assert len(ends) > 40 and all(first_begun.get(end["ts"]) != end["name"] for end in ends)
    assert exported(result, "trace").total() == approx(result.summary()["cpu_seconds"], abs=2e-6)


def test_sqlite_views_answer_the_usual_questions(mix, deep):
    path = export(mix, "sqlite")
    times = "SELECT self_seconds, total_seconds FROM hotspots WHERE function = ?"
    assert query(path, times, "host") == [known((0, 0.2))]
    assert sorted(query(path, times, "twin")) == [known((0.05, 0.05)), known((0.1, 0.1))]
    assert query(path, "SELECT * FROM hot_lines LIMIT 1") == [
        (
            "inlined",
            str(mix.user.tools / "programs/export_mix.cpp"),
            line_of("SPIN(0.2)"),
            known(0.2),
        )
    ]
    assert query(path, "SELECT caller, seconds FROM calls WHERE callee = 'inlined'") == [
        ("host", known(0.2))
    ]
    assert query(path, "SELECT sum(samples) FROM thread_times") == [(mix.summary()["samples"],)]
    assert query(export(deep, "sqlite"), times, "descend") == [known((0, 0.1))]


def test_a_flame_graph_merges_tiny_frames(user):
    count = 1500
    functions = "".join(f"KEEP void tiny{i}(void) {{ BRIEFLY; }}\n" for i in range(count))
    calls = "".join(f"tiny{i}();" for i in range(count))
    user.write(
        "wide.c",
        '#include "spin.h"\n#define BRIEFLY for (int i = 0; i < 50000; i++) __asm__ volatile("")\n'
        f"{functions} int main(void) {{ {calls} SPIN(1.5); }}",
    )
    result = user.collect(user.build("wide.c", "-O1"), options=["-knob", "sampling-interval=0.1"])
    sampled = [name for name in result.times() if name.startswith("tiny")]
    stacks = exported(result, "flamegraph")
    assert len(sampled) > 50 and len(stacks) < len(sampled) / 2
    assert any(re.fullmatch(r"\[\d+ small calls\]", name) for name in stacks.names())
    assert stacks.total() == approx(result.summary()["cpu_seconds"], abs=1e-5)


class Browser:
    """Chromium, driven through its DevTools pipe: descriptor 3 takes commands and 4 answers."""

    def __init__(self, folder):
        flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
                   --disable-background-networking --disable-component-update
                   --remote-debugging-pipe --window-size=1200,800""".split()
        flags += [f"--user-data-dir={folder}", *["--no-sandbox"] * IS_ROOT]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.session, self.unread, self.events = {}, b"", []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")
        self.send("Runtime.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert "error" not in message and "exceptionDetails" not in str(message), message
        self.events.append(message.get("method"))
        return message

    def send(self, method, **parameters):
        command = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while "Page.loadEventFired" not in self.events:
            self.receive()

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector('{selector}').textContent")

    def box(self, name):
        """Of a frame, by its name, or of a control, by its id."""
        return self.evaluate(
            f"""((name) => document.getElementById(name) ?? [...document.querySelectorAll("title")]
                    .find((title) => title.textContent.startsWith(name + "\\n")).nextSibling
                )({json.dumps(name)}).getBoundingClientRect().toJSON()"""
        )

    def point_at(self, name, *actions):
        box = self.box(name)
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for action in actions:
            self.send("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **place)

    def click(self, name):
        self.point_at(name, "mousePressed", "mouseReleased")

    def press(self, key):
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key)

    def close(self):
        self.process.stdin.close()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with closing(Browser(tmp_path_factory.mktemp("chromium"))) as browser:
        yield browser


def test_a_flame_graph_zooms_and_resets(mix, browser):
    browser.open(export(mix, "flamegraph"))

    def share(name):
        return browser.box(name)["width"] / browser.box("all")["width"]

    at_first = share("library")
    assert at_first == approx(0.18 / 0.83, abs=0.03)
    browser.click("library")
    assert [share(name) for name in ("main", "library", "host")] == approx([1, 1, 0])
    assert share(HOSTILE_SYMBOL.replace("\uffff", "\\xef\\xbf\\xbf")) == approx(8 / 18, abs=0.06)
    browser.click("reset")
    assert share("library") == approx(at_first)
    browser.click("host")
    browser.press("Escape")
    assert share("library") == approx(at_first)
    assert browser.evaluate("window.ran") is None


def test_a_flame_graph_describes_the_frame_under_the_pointer(mix, browser):
    browser.open(export(mix, "flamegraph"))
    browser.point_at("overloaded(double)")
    seconds, rest = browser.text("#details").split("s ", 1)
    assert float(seconds) == known(0.15)
    assert re.search(r"in export_mix, export_mix.cpp:\d+: overloaded\(double\)$", rest)


@pytest.mark.parametrize(
    "run, wanted, share", [("mix", "OVERLOADED(", 0.2 / 0.83), ("deep", "descend", 1)]
)
def test_a_flame_graph_search_counts_each_moment_once(request, browser, run, wanted, share):
    options = ["--filter", "function=bottom"] if run == "deep" else []
    browser.open(export(request.getfixturevalue(run), "flamegraph", *options))
    browser.press("/")
    browser.send("Input.insertText", text=wanted)
    percent = re.match(r"Matched: ([\d.]+)%", browser.text("#matched"))[1]
    assert float(percent) / 100 == approx(share, abs=0.03)
    assert browser.text(".match title").lower().startswith(wanted.lower())
