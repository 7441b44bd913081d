"""The commands in the manual's code blocks run, and its links lead somewhere."""

import re
import shutil

import pytest
from support import PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted(PROJECT.glob("docs/*.md"))]
COMMAND = re.compile(
    r"^(?:    |\w+\$ +)?"
    r"((?:\./)?(?:dwell(?:-collect)?|cc|mpif90|mpiexec|srun|perf record|sqlite3) .*)",
    re.M,
)
# A synopsis, and what serves until it is stopped.
NOT_TO_BE_RUN = re.compile(r"\b(TYPE|FORMAT)\b|^dwell gui")
# What a page takes for granted.
PREPARATIONS = {
    "exports.md": "dwell collect hotspots -- ./app",
    "gui.md": "dwell collect hotspots -- ./app",
    "hardware-events.md": "dwell collect-with runsa -k event-config=page-faults -- ./app"
    " && perf record -o perf.data -e cpu-clock:u ./app",
    "remote.md": 'cp app server; ./server 60 & trap "kill $!" EXIT',
    "reports.md": "for r in before after; do dwell collect hotspots -r $r -- ./app; done",
    "sharing.md": "dwell collect hotspots -- ./app",
    "source-and-loops.md": "dwell collect hotspots -- ./app",
}
# What this machine lacks, and what stands in for it.
STAND_INS = {
    r"--event (cache-misses|cycles)": "--event page-faults",
    r"(mpiexec -n \d+|srun( --ntasks-per-node 1)?) ": "mpiexec --oversubscribe -n 2 ",
    r"-r (/tmp/)?job -- \./app": r"-r job-$((++jobs)) -- ./app",
    r"/opt/app/bin/app": "$PWD/app",
    r"\./dwell-collect": "dwell-collect",
    r"--duration 30": "--duration 0.2",
    r"--fail-if-slower \d+": "--fail-if-slower 500",
}
SSH_TO_HERE = '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n'


def commands_of(page):
    text = page.read_text()
    code = "\n".join(text.split("```")[1::2] + re.findall(r"^    .*", text, re.M))
    for command in COMMAND.findall(code):
        for pattern, stand_in in STAND_INS.items():
            command = re.sub(pattern, stand_in, command)
        if not NOT_TO_BE_RUN.search(command):
            yield command


@pytest.mark.release_only
@pytest.mark.parametrize("page", [p for p in PAGES if any(commands_of(p))], ids=lambda p: p.name)
def test_its_commands_run(user, page):
    shutil.copytree(PROJECT / "examples", user.folder / "examples")
    user.build("manual_app.c", name="app")
    user.write("ssh", SSH_TO_HERE).chmod(0o755)
    folders = "mkdir -p ~/build build/unstripped path/to/staging && cp app path/to/staging"
    lines = ["PATH=$PWD:$PATH", folders, PREPARATIONS.get(page.name, ""), *commands_of(page)]
    user.run("bash", "-exo", "pipefail", "-c", "\n".join(lines))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_its_links_lead_somewhere():
    for page in [*PAGES, PROJECT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {path}#{anchor}"
