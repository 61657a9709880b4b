"""Mangled plans and SQL end in a plan that runs or in a clear error.

To run each for longer: FUZZ_SECONDS=600 pytest -s -o faulthandler_timeout=0 tests/plan/test_fuzz.py
"""

import copy
import itertools
import json
import os
import random
import re
import time
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow as pa
import pytest
from making import exact, plan_text
from sqlglot import exp

import hushtable as ht
from hushtable.curator.curator import RehearsalCurator
from hushtable.curator.tally import Tally, levels
from hushtable.plan.columns import Column
from hushtable.plan.graph import Graph
from hushtable.plan.privacy import Privacy
from hushtable.plan.public import Public
from hushtable.plan.spec import Spec
from hushtable.plan.statistics import Statistic
from hushtable.plan.tables import Tables
from hushtable.rowsql.functions import FUNCTIONS

SEEDS = tomllib.loads(Path(__file__).with_name("fuzz.toml").read_text())
PLANS, FILES = list(SEEDS["plans"].values()), SEEDS["files"]
CELLS = SEEDS["cells"]
ROWS = pa.table(
    {
        "id": [place % 7 for place in range(len(CELLS))],
        "a": CELLS,
        "b": list(
            itertools.islice(itertools.cycle([0.0, -1e308, 1e308, 2.5, float("nan"), None]), len(CELLS))
        ),
        "c": list(itertools.islice(itertools.cycle([-(2**63), 2**63 - 1, 0, -1, None]), len(CELLS))),
        "g": CELLS[::-1],
        "n": CELLS[5:] + CELLS[:5],
    }
)
LINKS = pa.table({"a": ["1", "2", "3", "3"], "b": ["2", "3", "1", "4"]})
ALLOWED = SEEDS["allowed"] + [
    kind(**dict.fromkeys(function.arguments, exp.var("@"))).sql(dialect="duckdb")
    for kind, function in FUNCTIONS.items()
]
ALLOWED_NAMES = re.findall(r"(\w+)\(", " ".join(ALLOWED))
KNOWN_TO_SQLGLOT = sorted(exp.FUNCTION_BY_NAME)


def trials(quick):
    end = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", "0"))
    seeds = itertools.takewhile(lambda seed: seed < quick or time.monotonic() < end, itertools.count())
    return map(random.Random, seeds)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False, default=str)


def text_of(plan):
    return "\n".join(f"{as_toml(key)} = {as_toml(value)}" for key, value in plan.items())


def places(value, kind=()):
    """Every value inside, as its holder, its key there, and the kind of section that holds it."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key, kind
        if isinstance(inner, dict | list):
            is_name = kind in (("columns",), ("statistics",)) or isinstance(key, int)
            yield from places(inner, (*kind, "*" if is_name else key))


FITTING = defaultdict(list)
for holder, key, kind in itertools.chain(*map(places, PLANS)):
    FITTING[kind].append((key, holder[key]))


def mangled_plan(rng):
    """Most changes keep a value's type, or borrow from a like section, to get past the first checks."""
    plan = copy.deepcopy(rng.choice(PLANS))
    for _ in range(rng.choice([1, 1, 2, 3])):
        holder, key, kind = rng.choice(list(places(plan)))
        old, move = holder[key], rng.random()
        if move < 0.15:
            del holder[key]
        elif move < 0.4 and FITTING[kind]:
            other, value = rng.choice(FITTING[kind])
            holder[str(other) if isinstance(holder, dict) else key] = copy.deepcopy(value)
        elif move < 0.8 and type(old) in (int, float):
            holder[key] = rng.choice(SEEDS["numbers"])
        elif move < 0.8 and isinstance(old, str):
            holder[key] = expression(rng, 2) if key in ("where", "from") else rng.choice(SEEDS["words"])
        elif move < 0.8 and isinstance(holder, dict) and kind[-1:] != ("*",):
            holder[rng.choice(SEEDS["words"])] = copy.deepcopy(old)
        else:
            holder[key] = copy.deepcopy(
                rng.choice(SEEDS[rng.choice(["shapes", "shapes", "numbers", "words"])])
            )
    return with_a_slip(rng, text_of(plan))


def with_a_slip(rng, text):
    cut = rng.randrange(len(text) + 1)
    return text[:cut] + rng.choice("\"'[]{}()=,.\\\n-:e ") + text[cut + 1 :] if rng.random() < 0.08 else text


def expression(rng, depth):
    if not depth:
        return rng.choice(SEEDS["atoms"] if rng.random() < 0.5 else "aabcgn")
    if (move := rng.random()) < 0.12:
        name = rng.choice(KNOWN_TO_SQLGLOT if move < 0.05 else ALLOWED_NAMES)
        form = f"{name}({', '.join('@' * rng.randrange(5))})"
    else:
        form = rng.choice(SEEDS["doubtful"] if move < 0.22 else ALLOWED)
    return re.sub("@", lambda _: expression(rng, rng.randrange(depth)), f"({form})" if move > 0.4 else form)


def mangled_sql(rng):
    """The same expression can stand in four places, which see the columns in different ways."""
    text = expression(rng, rng.choice([1, 2, 3, 4]))
    source = as_toml(with_a_slip(rng, text))
    condition = as_toml(with_a_slip(rng, rng.choice(["@", "(@) IS NULL", "(@) > 0"]).replace("@", text)))
    columns = 'g = { values = ["a", 7], missing = [] }\nn = { range = [0, 9], integer = true }\nx = '
    plain, table = f'{columns}{{ from = "a", values = [1] }}', '[tables]\nof = [["x"]]'
    return rng.choice(
        [
            plan_text(f"{columns}{{ from = {source}, values = [1] }}", table),
            plan_text(f"{columns}{{ from = {source}, bins = [0, 1, 9] }}", table),
            plan_text(plain, table, top=f"where = {condition}"),
            plan_text(
                f"{plain}\na = {{ values = [0, 7] }}\nb = {{ bins = [0, 1, 9] }}\nc = {{ range = [0, 1] }}",
                f'[tables]\nof = [["x"], ["g", "n"]]\n[public]\nimpossible = [{condition}]',
            ),
        ]
    )


def is_clear(error):
    return re.fullmatch(r"\S.*?: \S.*", str(error), re.DOTALL) and not re.search(
        "pydantic|Input should|Value error|<class|object at", str(error)
    )


def outcome_of_plan(text, folder):
    try:
        plan = ht.Plan(text, folder)
    except ht.PlanError as error:
        assert is_clear(error), error
        return "refused"
    except ht.DataError:  # from the public graph, which is read with the plan
        return "does not fit the data"
    plan.preview().lines()
    data = LINKS if plan.spec.graph else ROWS
    try:
        with RehearsalCurator(plan.spec, data, seed=0) as curator:
            plan.job.read(curator)
    except ht.DataError:
        return "does not fit the data"
    plan.rehearse(data, folder / "out", seed=0)  # a real release has paid by now, so nothing may be raised
    return "ran"


def outcome_of_sql(text, folder):
    try:
        spec = ht.Plan(text, folder).spec
    except ht.PlanError as error:
        assert is_clear(error), error
        return "refused"
    if not {name.lower() for name in spec.file_columns()} <= set(ROWS.column_names):
        return "does not fit the data"
    tally = Tally(by=levels(("x",)))
    whole, odd, even = (exact(spec, rows, [tally]).counts(("x",)) for rows in (ROWS, ROWS[1::2], ROWS[::2]))
    assert (whole == odd + even).all(), "a row's fate depends on other rows"
    return "ran"


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_the_plans_to_mangle_are_sound_and_hold_every_key(folder):
    for plan in PLANS:
        ht.Plan(text_of(plan), folder)
    sections = {(): Spec, ("privacy",): Privacy, ("graph",): Graph, ("public",): Public, ("tables",): Tables}
    for kind, section in (sections | {("columns", "*"): Column, ("statistics", "*"): Statistic}).items():
        keys = {field.alias or name for name, field in section.model_fields.items()}
        assert keys <= {key for key, _ in FITTING[kind]}


@pytest.mark.parametrize(
    ("mangled", "outcome_of", "quick"),
    [(mangled_plan, outcome_of_plan, 30), (mangled_sql, outcome_of_sql, 50)],
    ids=["plans", "sql"],
)
def test_mangled(folder, mangled, outcome_of, quick):
    outcomes = Counter()
    for rng in trials(quick):
        text = mangled(rng)
        try:
            outcomes[outcome_of(text, folder)] += 1
        except Exception as error:
            error.add_note(text)
            raise
    print(outcomes)
    assert outcomes["ran"] > outcomes.total() / 10
