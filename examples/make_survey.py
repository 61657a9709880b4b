"""Write the example plan, and the made-up files that the manual uses: python make_survey.py FOLDER"""

import csv
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

PEOPLE = 20_000
FRIENDS = 2_000
TRIPS = 2_000
ZONES = {"north": "inland", "south": "coast", "east": "coast", "west": "inland"}
HUBS = [(40.75, -73.99), (40.69, -73.94), (40.64, -73.78)]


def person(rng: random.Random) -> list[object]:
    region = rng.choices(["north", "south", "east", "west"], [2, 4, 3, 1])[0]
    age = int(rng.triangular(0, 98, 45 if region == "west" else 28))
    odds = [0, 8, 0, 3] if age < 18 else [7, 2 * (age < 30), 0, 1] if age < 65 else [1, 0, 9, 0]
    work = rng.choices(["employed", "studying", "retired", "none"], odds)[0]
    income = rng.lognormvariate({"employed": 10.5, "retired": 9.9}.get(work, 8), 0.5) * (age >= 18)
    return [region, rng.choice([1, 2]), age, work if rng.random() > 0.02 else "?", round(income)]


def friendships(rng: random.Random) -> list[tuple[int, int]]:
    """People stand in a ring, and know some of their nearest 40."""
    return [
        (one, (one + step) % FRIENDS) for one in range(FRIENDS) for step in range(1, 21) if rng.random() < 0.4
    ]


def trip(rng: random.Random) -> list[float]:
    return [round(rng.gauss(degrees, 0.01), 5) for degrees in rng.choice(HUBS)]


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("plan.toml"), folder)
    rng = random.Random(2025)
    people = [person(rng) for _ in range(PEOPLE)]
    write(folder / "survey.csv", ["region", "sex", "age", "work", "income"], people)
    write(folder / "region_sizes.csv", ["region", "count"], Counter(row[0] for row in people).items())
    write(folder / "zones.csv", ["region", "zone"], ZONES.items())
    write(folder / "friends.txt", ["source", "target"], friendships(rng))
    write(folder / "trips.csv", ["lat", "lon"], [trip(rng) for _ in range(TRIPS)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
