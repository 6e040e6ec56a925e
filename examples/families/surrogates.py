"""The study's methods: cheap solvers, a regression, and inversion by either."""

from collections.abc import Callable
from functools import partial

import numpy as np
from solvers import POINTS, Array, Solver, galerkin, low_order, spectral

COARSE_POINTS = 16
BASIS_SIZE = 10
FEATURES = 200
SEEDS = (0, 1, 2)


def cheap_solvers(trajectories: Array) -> dict[str, Solver]:
    """By method. The reduced basis is the leading principal components of `trajectories`."""
    snapshots = trajectories.reshape(-1, POINTS)
    basis = np.linalg.svd(snapshots, full_matrices=False)[2][:BASIS_SIZE]
    return {
        "coarse-grid": partial(spectral, points=COARSE_POINTS),
        "low-order": low_order,
        "reduced-basis": partial(galerkin, basis=basis),
    }


def random_features(inputs: Array, targets: Array, queries: Array, seed: int) -> Array:
    """Ridge regression on the inputs and a random tanh layer, penalised by leave-one-out error."""
    random = np.random.default_rng(seed)
    centre = inputs.mean(axis=0)
    length = np.sqrt(inputs.var(axis=0).sum())
    weights = random.normal(size=(inputs.shape[1], FEATURES))
    offsets = random.normal(size=FEATURES)

    def features(rows: Array) -> Array:
        scaled = (rows - centre) / length
        return np.hstack([scaled, np.tanh(scaled @ weights + offsets) / np.sqrt(FEATURES)])

    known = features(inputs)
    flat = targets.reshape(len(targets), -1)
    left, singular, right = np.linalg.svd(known - known.mean(axis=0), full_matrices=False)
    centred = flat - flat.mean(axis=0)

    def leave_one_out(penalty: float) -> float:
        hat = (left * singular**2 / (singular**2 + penalty)) @ left.T + 1 / len(flat)
        return float(np.mean(((centred - hat @ centred) / (1 - np.diag(hat))[:, None]) ** 2))

    penalty = min((10.0**power for power in range(-6, 2)), key=leave_one_out)
    slopes = (right.T * singular / (singular**2 + penalty)) @ left.T @ centred
    predicted = flat.mean(axis=0) + (features(queries) - known.mean(axis=0)) @ slopes
    return np.asarray(predicted.reshape(len(queries), *targets.shape[1:]))


def least_squares(simulate: Callable[[float], Array], readings: Array, trials: Array) -> Array:
    """For each row of `readings`, the parameter whose simulated readings fit it best.

    It simulates at the `trials` alone, and interpolates between them in the parameter's logarithm.
    """
    simulated = np.stack([simulate(trial).ravel() for trial in trials])
    curves = np.polynomial.polynomial.polyfit(np.log(trials / trials[0]), simulated, deg=4)
    fine = np.geomspace(trials[0], trials[-1], 600)
    powers = np.vander(np.log(fine / trials[0]), len(curves), increasing=True)
    misfit = ((powers @ curves).reshape(len(fine), *readings.shape) - readings) ** 2
    return np.asarray(fine[misfit.sum(axis=-1).argmin(axis=0)])
