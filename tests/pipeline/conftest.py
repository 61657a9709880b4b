import sys
from contextlib import closing

import pytest
from making import plan_text
from warm_command import WarmCommand

from hushtable.ledger import Ledger

# It is read through a scratch copy, for its encoding, and in two scans, for its private column.
PLAN = plan_text(
    'x = { values = ["a", "b"] }\ntown = { values = "private" }',
    '[tables]\nof = [["x", "town"]]\nsynthetic = true',
    top='data = "data"\nencoding = "latin-1"',
    privacy="epsilon = 1\ndelta = 1e-6",
)
ROWS = "x,town\n" + "a,Tromsø\nb,Rome\n" * 500 + "SECRET,SECRET\n"


class Office:
    """A folder with a plan and its data, where the command runs as a process."""

    WORDS = ("publish", "plan.toml", "--out", "out")

    def __init__(self, folder, command=None):
        self.folder, self.command = folder, command
        self.out, self.ledger, self.tmp = folder / "out", folder / "hushtable.ledger", folder / "tmp"
        self.tmp.mkdir(parents=True)
        (folder / "data").mkdir()
        (folder / "plan.toml").write_text(PLAN)
        for name in ("one.csv", "two.csv"):
            (folder / "data" / name).write_text(ROWS, encoding="latin-1")

    def publish(self, *words, **options):
        return self.command(self.folder, *self.WORDS, *words, **options)

    def states(self):
        """Of each charge, once the account is seen to add up and to keep within its cap."""
        if not self.ledger.exists():
            return []
        with Ledger.open(self.ledger) as ledger:
            statements = ledger.statements()
        for each in statements:
            charged = sum(release.charge.epsilon for release in each.releases)
            assert charged == each.account.spent.epsilon <= each.account.cap.epsilon
        return [release.state for each in statements for release in each.releases]

    def litter(self):
        """Files with something in them, under TMPDIR or a hidden folder."""
        found = [*self.tmp.rglob("*"), *self.folder.glob(".*/**/*")]
        return [path for path in found if path.is_file() and path.stat().st_size]


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs fork, signals and capabilities")
    with closing(WarmCommand(Office(tmp_path_factory.mktemp("warming")).folder, Office.WORDS)) as warm:
        yield warm


@pytest.fixture
def new_office(tmp_path, command):
    return lambda name: Office(tmp_path / name, command)


@pytest.fixture
def office(new_office):
    return new_office("office")
