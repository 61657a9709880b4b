import gzip
import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from making import SHARED, needs_shared, rehearsals

import hushtable as ht
from hushtable.curator.mechanisms.graphs import GraphCount, LinkLimits
from hushtable.curator.public_graph import public_graph
from hushtable.privacy.costs import Cost

ALL = (
    "e = { edges = true }\nt = { triangles = true }\nk = { degree_above = 2 }\nd = { degrees = [0, 2, 3, 9] }"
)
PAIRS = list(itertools.combinations(range(5), 2))


def plan_of(folder=".", *, protect="node", public="max_degree = 2000", statistics=ALL, graph=""):
    text = f'[privacy]\nepsilon = 1\n[graph]\nprotect = "{protect}"\n{graph}'
    return ht.Plan(f"{text}\n[public]\n{public}\n[statistics]\n{statistics}", folder)


def truths(plan, data):
    return [statistic.true.tolist() for statistic in plan.rehearse(data, seed=0).figures.statistics]


def by_hand(links):
    degrees = Counter(end for link in links for end in link).values()
    triangles = sum({(a, b), (a, c), (b, c)} <= links for a, b, c in itertools.combinations(range(5), 3))
    bins = [sum(low <= degree < high for degree in degrees) for low, high in ((0, 2), (2, 3), (3, 99))]
    return [[len(links)], [triangles], [sum(degree > 2 for degree in degrees)], bins]


def worst_moves(allowed, protect, max_degree):
    """Over every graph inside `allowed`: the greatest L1 and squared L2 move of each statistic."""
    graphs = (
        frozenset(links)
        for size in range(len(allowed) + 1)
        for links in itertools.combinations(allowed, size)
    )
    answers = {
        links: by_hand(links)
        for links in graphs
        if max(Counter(sum(links, ())).values(), default=0) <= max_degree
    }
    worst = np.zeros((4, 2), int)
    for links, answer in answers.items():
        for unit in range(5) if protect == "node" else links:
            fewer = answers[frozenset(link for link in links if unit not in (link, *link))]
            moves = [np.subtract(one, other) for one, other in zip(answer, fewer, strict=True)]
            worst = np.maximum(worst, [[abs(move).sum(), move @ move] for move in moves])
    return worst


def declared(plan):
    limits = LinkLimits(
        protects_node=plan.spec.unit.protects == "node",
        graph=public_graph(plan.spec),
        max_degree=plan.spec.public.max_degree,
    )
    kinds = {"edges": (), "triangles": (), "degree_above": (2,), "degrees": (2, 3)}
    found = (
        GraphCount(kind=kind, edges=edges, limits=limits, cost=Cost()).sensitivity()
        for kind, edges in kinds.items()
    )
    return np.array([[each.l1, each.l2_squared] for each in found])


@pytest.mark.parametrize("protect", ["node", "edge"])
@pytest.mark.parametrize("max_degree", [1, 2, 3, 4])
def test_sensitivities_under_a_degree_limit_on_all_small_graphs(protect, max_degree):
    worst, stated = (
        worst_moves(PAIRS, protect, max_degree),
        declared(plan_of(protect=protect, public=f"max_degree = {max_degree}")),
    )
    assert (worst <= stated).all()
    assert (np.maximum(worst, 1)[:3] == stated[:3]).all()


@pytest.mark.parametrize("protect", ["node", "edge"])
@pytest.mark.parametrize("seed", range(8))
def test_sensitivities_inside_a_public_graph(tmp_path, protect, seed):
    allowed = [pair for pair in PAIRS if np.random.default_rng([seed, *pair]).random() < 0.7]
    (tmp_path / "public.txt").write_text("".join(f"{b} {a}\n" for a, b in allowed))
    limit = [4, 4, 3, 2][seed % 4]
    plan = plan_of(tmp_path, protect=protect, public=f'graph = "public.txt"\nmax_degree = {limit}')
    worst, stated = worst_moves(allowed, protect, limit), declared(plan)
    assert (worst <= stated).all()
    assert limit < 4 or (np.maximum(worst, 1)[:2] == stated[:2]).all()


LINKS = {(0, 1), (0, 2), (1, 2), (2, 3)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "0 1\n0 2\n1 2\n2 3"),
        (
            "g.txt",
            "# From\tTo\r\n0\t1\r\n1\t0\r\n0 2\n 1   2 \r\n2\t3\t0.5\r\n3\t3\r\n\r\n% end\r\n4\r\n",
        ),
        ("g.csv", "\ufeffSource;Target;Weight\n0;1;1,5\n0;2;1\n1;2;1\n2;3;1\n;;\n"),
        ("g.csv", 'node_a,node_b\n"Ann Lee","Lee, Bo"\nAnn Lee, Cy\n"Lee, Bo",Cy\nCy,cy\n'),
        ("g.txt.gz", "0 1\n0 2\n1 2\n2 3\n"),
    ],
)
def test_edge_lists_as_they_are_found(tmp_path, name, content):
    (tmp_path / name).write_bytes(
        gzip.compress(content.encode()) if name.endswith("gz") else content.encode()
    )
    assert truths(plan_of(), tmp_path / name) == by_hand(LINKS)


def test_no_link_decides_whether_another_counts(tmp_path):
    plan, path = plan_of(statistics="e = { edges = true }"), tmp_path / "g.txt"
    for first, links in (("", 10), ("a b\r\n", 11)):
        path.write_bytes((first + "source target\r" + "".join(f"{n} x\r" for n in range(10))).encode())
        assert truths(plan, path) == [[links]]
    path.write_text("user1 user2\nuser3 user4\n")
    with pytest.raises(ht.DataError, match="header = true or false"):
        truths(plan, path)
    assert truths(plan_of(graph="header = false"), path)[0] == [2]


def test_frames_named_columns_and_stated_headers(tmp_path):
    frame = pd.DataFrame(sorted(LINKS), columns=["caller", "called"])
    frame.to_parquet(tmp_path / "g.parquet")
    frame.to_csv(tmp_path / "g.csv", index=False)
    frame.to_csv(tmp_path / "indexed.csv")
    assert truths(plan_of(), frame) == truths(plan_of(), tmp_path / "g.parquet") == by_hand(LINKS)
    assert truths(plan_of(graph="header = true"), tmp_path / "g.csv") == by_hand(LINKS)
    assert truths(plan_of(graph='columns = ["caller", "called"]'), tmp_path / "indexed.csv") == by_hand(LINKS)


def test_links_outside_the_public_graph_are_ignored_but_count_against_the_degree_limit(tmp_path):
    (tmp_path / "public.txt").write_text("0 1\n0 2\n1 2\n2 3\n3 4\n")
    private = pd.DataFrame([*LINKS, (2, 77)])
    assert truths(plan_of(tmp_path, public='graph = "public.txt"'), private) == by_hand(LINKS)
    with pytest.raises(ht.DataError, match="max_degree"):
        plan_of(tmp_path, public='graph = "public.txt"\nmax_degree = 3').publish(private)
    assert not (tmp_path / "hushtable.ledger").exists()


def test_an_empty_graph_is_published_like_any_other(tmp_path):
    (tmp_path / "g.txt").touch()
    assert truths(plan_of(), tmp_path / "g.txt") == by_hand(set())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"public": ""}, "statistics.e: one node could change this without limit"),
        ({"public": "", "protect": "edge"}, "statistics.t: one edge .* max_degree"),
        ({"public": "rows = 5"}, "public.rows: this does not go with"),
        ({"statistics": 's = { sum = "degree" }'}, "a graph has edges"),
        ({"statistics": 's = { edges = true, where = "degree > 1" }'}, "does not go with edges"),
        ({"public": 'graph = "absent.txt"'}, "public.graph: cannot read"),
    ],
)
def test_faults(arguments, expected):
    with pytest.raises(ht.PlanError, match=expected):
        plan_of(**arguments)


@needs_shared
@pytest.mark.parametrize(
    ("name", "triangles", "at_node", "at_edge", "degree"),
    [("facebook", 1_612_010, 30_025, 293, 1_045), ("grqc", 48_260, 1_179, 61, 81)],
)
def test_real_graphs(name, triangles, at_node, at_edge, degree):
    public = f'graph = "graph_{name}.txt"'
    plan = plan_of(SHARED / "data", public=public)
    assert truths(plan, SHARED / "data" / f"graph_{name}.txt")[1] == [triangles]
    assert declared(plan)[:2, 0].tolist() == [degree, at_node]
    assert declared(plan_of(SHARED / "data", protect="edge", public=public))[:3, 0].tolist() == [
        1,
        at_edge,
        2,
    ]


@needs_shared
def test_intervals_cover_on_a_random_half_of_a_public_graph():
    links = pd.read_csv(SHARED / "data" / "graph_facebook.txt", sep=" ", header=None).sample(
        frac=0.5, random_state=0
    )
    found = [
        each
        for release in rehearsals(ht.Plan.load(SHARED / "plans" / "friends.toml"), links, 400)
        for each in release.statistics
    ]
    assert np.mean([each.low <= each.true <= each.high for each in found]) >= 0.935
    assert "Without the public graph there would be no bound" in found[0].notes[0]
