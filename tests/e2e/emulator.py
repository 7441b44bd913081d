"""Boots an AArch64 kernel under QEMU, on a root that holds BusyBox, the collector and no more."""

import base64
import io
import platform
import shutil
import subprocess
import tarfile

import pytest
from support import PROJECT, Result

PACKAGES = PROJECT / "out/guest"
BUILD = PROJECT / ("build" if platform.machine() == "aarch64" else "build/aarch64")
MUSL = PACKAGES / "usr/lib/aarch64-linux-musl"
LIBRARIES = [
    "lib/ld-linux-aarch64.so.1",
    "lib/ld-musl-aarch64.so.1",
    *(f"lib/aarch64-linux-gnu/{name}" for name in ("libc.so.6", "libdl.so.2", "libgcc_s.so.1")),
]
MARK = "--- results ---"
START = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
export PATH=/bin
cd /results
"""
END = f"""echo {MARK}; tar cz . | base64; echo {MARK}
poweroff -f
"""


class Guest:
    """Add programs and commands, then boot it once: that takes seconds.

    Its clock follows the count of instructions, so a busy host changes no time in it.
    """

    def __init__(self, user):
        if not (BUILD / "dwell-collect").exists() or not (PACKAGES / "boot").exists():
            pytest.skip("it needs: make guest")
        self.user, self.script = user, START
        self.root = user.make_folder("guest")
        for name in ("bin", "dev", "proc", "sys", "tmp", "results"):
            user.make_folder(f"guest/{name}")
        for name in ("dwell-collect", "libdwell-agent.so"):
            self.add(BUILD / name)
        for name in ("bin/busybox", *LIBRARIES):
            self.add(PACKAGES / name, name)

    def add(self, file, path=None):
        copy = self.root / (path or f"bin/{file.name}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        return copy

    def build(self, sources, *flags, compiler="aarch64-linux-gnu-gcc", **how):
        """Compiles into the user's folder, and puts a copy in the guest's /bin."""
        program = self.user.build(sources, *flags, compiler=compiler, **how)
        self.add(program)
        return program

    def build_for_musl(self, sources, *flags, **how):
        start = [MUSL / name for name in ("Scrt1.o", "crti.o")]
        return self.build(
            sources,
            *("-nostdinc", "-isystem", PACKAGES / "usr/include/aarch64-linux-musl", "-nostdlib"),
            *(*start, f"-L{PACKAGES}/lib/aarch64-linux-musl", "-lc", "-lgcc", MUSL / "crtn.o"),
            "-Wl,--dynamic-linker=/lib/ld-musl-aarch64.so.1",
            *flags,
            **how,
        )

    def run(self, name, command):
        """The command's output and exit status are kept, under that name."""
        self.script += f"{{ {command}\n}} >{name}.out 2>&1; echo $? >{name}.status\n"

    def collect(self, name, program, options="", analysis="hotspots"):
        self.run(name, f"dwell-collect {analysis} -r {name} {options} -- {program}")

    def boot(self, processor="max,pauth-impdef=on", options=""):
        (self.root / "init").write_text(self.script + END)
        (self.root / "init").chmod(0o755)
        image = self.user.folder / "initrd"
        pack = f"find . | cpio --quiet -o -H newc -R 0:0 >{image}"
        subprocess.run(pack, shell=True, cwd=self.root, check=True)
        machine = f"-M virt -cpu {processor},pmu=on -icount shift=2,sleep=off -m 512 -nographic"
        machine += f" {options}"
        kernel = ["-kernel", max(PACKAGES.glob("boot/vmlinuz-*")), "-initrd", image]
        console = subprocess.run(
            ["qemu-system-aarch64", *machine.split(), "-nic", "none", "-no-reboot", *kernel]
            + ["-append", "console=ttyAMA0 loglevel=0 panic=-1 cryptomgr.notests"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert console.stdout.count(MARK) == 2, console.stdout + console.stderr
        results = self.user.make_folder("results")
        packed = base64.b64decode(console.stdout.split(MARK)[1])
        tarfile.open(fileobj=io.BytesIO(packed)).extractall(results)
        for path in [results, *results.rglob("*")]:
            self.user.own(path)

    def output(self, name, status=0):
        text = (self.user.folder / f"results/{name}.out").read_text()
        assert int((self.user.folder / f"results/{name}.status").read_text()) == status, text
        return text

    def result(self, name, sysroot=None):
        """Finalized on the host."""
        self.output(name)
        result = Result(self.user, f"results/{name}")
        result.finalize("--sysroot", sysroot or self.root)
        return result
