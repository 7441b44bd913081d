import os
import shutil
import signal
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import IS_ROOT, NOBODY, PROGRAMS, PROJECT, User


# A shell's background job ignores these, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@contextmanager
def open_folder():
    """Unlike pytest's own temporary folders, any user can enter it."""
    with tempfile.TemporaryDirectory(prefix="dwell-test-") as name:
        os.chmod(name, 0o777)
        yield Path(name).resolve()


@pytest.fixture(scope="session")
def tools():
    """Copies of the programs under test, and of tests/programs."""
    with open_folder() as folder:
        build = PROJECT / os.environ.get("DWELL_BUILD", "build")
        for path in (build / "dwell", build / "dwell-collect", *build.glob("lib*.so*")):
            shutil.copy(path, folder)
        shutil.copytree(PROGRAMS, folder / "programs")
        shutil.copy(PROJECT / "include/dwell.h", folder / "programs")
        yield folder


@contextmanager
def new_user(tools, uid):
    with open_folder() as folder:
        user = User(folder, tools, uid)
        yield user
        for process in user.started:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


ORDINARY = NOBODY if IS_ROOT else None


@pytest.fixture
def user(tools):
    with new_user(tools, ORDINARY) as user:
        yield user


@pytest.fixture
def other_user(tools):
    """The same account with another home and folder, as on another machine."""
    with new_user(tools, ORDINARY) as user:
        yield user


@pytest.fixture(scope="module")
def module_user(tools):
    """For results that the tests of one file share, and only read."""
    with new_user(tools, ORDINARY) as user:
        yield user


@pytest.fixture
def root(tools):
    if not IS_ROOT:
        pytest.skip("it needs root")
    with new_user(tools, None) as user:
        yield user
