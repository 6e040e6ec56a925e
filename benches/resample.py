"""The hierarchical bootstrap in vectorised NumPy; prints its seconds and the intervals as JSON.

usage: resample.py DIR DRAWS

A batch of draws picks families, lineages within them and groups within those, in three calls to
the generator. One bincount turns the picks into how often each group was drawn, and one matrix
product with the panel then gives every method's and seed's means, so no values are gathered. The
drawn seeds weigh these. Batches are small enough to stay in the processor's cache. Simultaneous
intervals follow, for the methods and for their differences. Only this work is timed.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import scalars
from baseline import Array

BATCH = 200


def draw(panel: Array, draws: int) -> Array:
    """[draw, method, (Q, S)]"""
    families, lineages, groups, methods, seeds, _ = panel.shape
    cells = families * lineages * groups
    values = panel.reshape(cells, -1) / cells
    rng = np.random.default_rng(0)
    means = []
    for start in range(0, draws, BATCH):
        n = min(BATCH, draws - start)
        family = rng.integers(families, size=(n, families, 1, 1))
        lineage = rng.integers(lineages, size=(n, families, lineages, 1))
        picks = rng.integers(groups, size=(n, families, lineages, groups))
        picks += np.arange(n).reshape(n, 1, 1, 1) * cells + (family * lineages + lineage) * groups
        counts = np.bincount(picks.ravel(), minlength=n * cells).reshape(n, cells)
        by_seed = (counts.astype("f8") @ values).reshape(n, methods, seeds, 2)
        weights = rng.multinomial(seeds, np.full(seeds, 1 / seeds), n) / seeds
        means.append((weights[:, None, None] @ by_seed)[:, :, 0])
    return np.concatenate(means)


def half_widths(errors: Array) -> Array:
    """[statistic, (Q, S)], from each draw's departure from the estimate."""
    sd = errors.std(0)
    largest = (np.abs(errors) / np.where(sd > 0, sd, np.inf)).max(1)
    return np.asarray(np.quantile(largest, 0.95, axis=0) * sd)


def main(folder: Path, draws: int) -> None:
    panel = scalars.panel(folder, scalars.LEADERBOARD)
    start = time.perf_counter()
    value = panel.mean((0, 1, 2, 4))
    errors = draw(panel, draws) - value
    width = half_widths(errors)
    lower, upper = (np.clip(end, [-np.inf, 0], [0, 1]) for end in (value - width, value + width))
    a, b = np.triu_indices(len(value), 1)
    lead, doubt = value[a] - value[b], half_widths(errors[:, a] - errors[:, b])
    winners = [
        np.setdiff1d(range(len(value)), np.r_[b[(lead > doubt)[:, k]], a[(-lead > doubt)[:, k]]])
        for k in range(2)
    ]
    seconds = time.perf_counter() - start
    results = {"value": value, "lower": lower, "upper": upper}
    print(
        json.dumps(
            {name: array.tolist() for name, array in results.items()}
            | {"seconds": seconds, "winners": [each.tolist() for each in winners]}
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
