"""Code that a program makes or moves at run time."""

import os
import re

import pytest
from pytest import approx


def test_a_jitdump_names_code_by_time(user):
    stacks = user.profile("jit.c", arguments=["dump"]).stacks()
    assert (stacks.seconds("first"), stacks.seconds("second")) == approx((0.2, 0.5), rel=0.08)


def check_perf_map(result):
    stacks = result.stacks()
    either = stacks.seconds("first or second")
    assert 0.2 - either - 0.02 < stacks.seconds("first") < 0.21
    assert 0.4 - either - 0.03 < stacks.seconds("second") < 0.42
    assert either < 0.15
    assert stacks.seconds("main", "run", "second") == approx(stacks.seconds("second"), abs=0.003)


def test_a_perf_map_names_code_as_closely_as_it_was_watched(user):
    check_perf_map(user.profile("jit.c", arguments=["map"]))


def test_a_perf_map_in_a_container(user):
    if user.run("unshare", "-rmpf", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed here")
    user.build("jit.c")
    check_perf_map(
        user.collect("unshare", "-rmpf", "sh", "-c", "mount -t tmpfs none /tmp && ./jit map")
    )


def test_code_with_no_map_is_not_guessed(user):
    result = user.profile("moves_text.c", "-fno-toplevel-reorder", arguments=["changed"])
    assert result.times().most_common(1)[0][0] == "[generated code]"
    assert "perf map" in result.shortfalls()


def test_an_anonymous_copy_of_a_files_text_keeps_its_names(user):
    result = user.profile("moves_text.c", "-fno-toplevel-reorder")
    assert result.stacks().seconds("main", "work") == approx(0.3, rel=0.1)


def remove_perf_map(result):
    path = f"/tmp/perf-{result.process.stdout.split()[0]}.map"
    if os.path.exists(path):
        os.unlink(path)


@pytest.mark.parametrize("option", ["--perf-basic-prof", "--perf-prof"])
def test_node(user, option):
    script = """
        function crunch(n) {
            let sum = 0;
            for (let i = 0; i < n; i++) sum += i * i % 7;
            return sum;
        }
        console.log(process.pid);
        while (process.cpuUsage().user < 500000) crunch(3000000);"""
    result = user.collect("node", option, user.write("crunch.js", script))
    remove_perf_map(result)
    assert "crunch" in result.times().most_common(1)[0][0]
    stacks = result.stacks()
    in_crunch = [stack for stack in stacks if re.search(r"crunch /", stack[-1])]
    whole = sum(stacks[stack] for stack in in_crunch if "node::Start" in stack)
    assert whole > 0.9 * sum(stacks[stack] for stack in in_crunch) > 0.2


def test_java(user):
    source = """
        public class Crunch {
            static long crunch(int n) {
                long sum = 0;
                for (int i = 0; i < n; i++) sum += (long) i * i % 7;
                return sum;
            }
            public static void main(String[] words) {
                long total = 0;
                for (int i = 0; i < 30000; i++) total += crunch(10000);
                System.out.println(ProcessHandle.current().pid() + " " + total);
            }
        }"""
    user.run("javac", "-J-XX:-UsePerfData", user.write("Crunch.java", source))
    flags = (
        "-UsePerfData +UnlockDiagnosticVMOptions +DumpPerfMapAtExit +PreserveFramePointer -Inline"
    )
    result = user.collect("java", *[f"-XX:{flag}" for flag in flags.split()], "Crunch")
    remove_perf_map(result)
    assert "Crunch.crunch" in result.times().most_common(1)[0][0]
    assert result.stacks().share("JavaMain") > 0.5
