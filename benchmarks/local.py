"""Local reports beside OpenDP's, blurring beside insecure NumPy, and the density beside a plain histogram."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import hushtable as ht
from benchmarks.harness import Race, Result, Row, peer, seconds, shared

MILLION = 10**6
NEW_YORK = (40.5, -74.3, 41.0, -73.7)


def run() -> Iterator[Result]:
    generator = np.random.default_rng(0)
    points = generator.uniform(40.5, 41, MILLION), generator.uniform(-74.3, -73.7, MILLION)
    yield Race(
        what="A million blurred points",
        ours=[seconds(partial(ht.local.blur, *points, 0.01))],
        plain=("NumPy, insecure and flat", seconds(partial(insecure_blur, *points, 0.01, generator))),
        of_plain=10,
    )
    for levels in [2, 20, 1000]:
        answers = generator.integers(0, levels, MILLION)
        # OpenDP randomizes two levels quickest as one vector of bits.
        way, rival = (["bits"], "OpenDP") if levels == 2 else (["each", levels], "OpenDP, scaled from 20,000")
        yield Race(
            what=f"A million local reports, {levels:,} levels",
            ours=[seconds(partial(ht.local.randomize, answers, levels=range(levels), epsilon=1))],
            peer=(rival, peer("opendp_local.py", *way)),
            of_peer=1 / 20,
        )
    trips = pd.read_csv(shared("data/loc_uber_nyc.csv"))
    for within in [200, 1000]:
        blurred = ht.local.blur(trips["Lat"], trips["Lon"], 1 / within)
        found = ht.local.density(*blurred, 1 / within, region=NEW_YORK)
        true = np.histogram2d(trips["Lat"], trips["Lon"], [found.latitudes, found.longitudes])[0]
        yield Row(
            what=f"Uber trips in the wrong cell, epsilon 1 within {within:,} m",
            ours=np.abs(found.counts - true).sum() / 2 / len(trips),
            unit="share",
            rival="Histogram of the blurred points",
            theirs=np.abs(found.blurred - true).sum() / 2 / len(trips),
            at_most=1,
        )


def insecure_blur(
    latitudes: np.ndarray, longitudes: np.ndarray, epsilon: float, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    degrees = generator.gamma(2, 1 / epsilon / 111_195, latitudes.size)
    bearings = generator.uniform(0, 2 * np.pi, latitudes.size)
    eastward = degrees * np.sin(bearings) / np.cos(np.radians(latitudes))
    return latitudes + degrees * np.cos(bearings), longitudes + eastward
