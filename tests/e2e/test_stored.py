"""Results that earlier versions stored open with the same figures.

Beside each result in tests/stored is a folder of what it gave then: NAME.figures/REPORT.csv, and
its stacks. Neither is ever written again. A report may gain columns.
"""

import csv
import shutil

import pytest
from support import PROJECT, Result

STORED = PROJECT / "tests/stored"


def restored(user, name):
    shutil.copytree(STORED / name, user.folder / name)
    return Result(user, user.own(user.folder / name))


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.figures")))
def test_a_stored_result_gives_the_same_figures(user, name):
    result, figures = restored(user, name), STORED / f"{name}.figures"
    assert result.summary()["status"] == "complete"
    assert user.dwell("export", "folded", "-r", name).stdout == (figures / "folded").read_text()
    for path in figures.glob("*.csv"):
        expected = csv.DictReader(path.read_text().splitlines())
        found = [{key: row[key] for key in expected.fieldnames} for row in result.rows(path.stem)]
        assert found == list(expected), path.stem
