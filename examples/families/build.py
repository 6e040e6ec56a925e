"""Writes the references, the samples table and every method's artifacts to `data/`."""

import os
import zlib
from collections.abc import Callable
from pathlib import Path

# The matrices are so small that threads only slow NumPy down. It reads this on import.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import h5py
import numpy as np
from solvers import POINTS, Array, Equation, Solver, spectral
from surrogates import SEEDS, cheap_solvers, least_squares, random_features

DATA = Path(__file__).parent / "data"

ROLES = {"fit": 200, "validation": 40, "calibration": 60, "evaluation": 60}
SAMPLES = sum(ROLES.values())
FIT, PREDICTED = slice(ROLES["fit"]), slice(ROLES["fit"], SAMPLES)

REFERENCE_POINTS = 128
TOLERANCE = 1e-3  # of the reference, against twice the points and steps

FORWARD = {
    "advection.slow": Equation(speed=0.25, viscosity=0.001),
    "advection.medium": Equation(speed=0.5, viscosity=0.001),
    "advection.fast": Equation(speed=0.75, viscosity=0.001),
    "heat.weak": Equation(viscosity=0.002),
    "heat.medium": Equation(viscosity=0.006),
    "heat.strong": Equation(viscosity=0.02),
    "burgers.sharp": Equation(steepening=1, viscosity=0.004),
    "burgers.medium": Equation(steepening=1, viscosity=0.008),
    "burgers.smooth": Equation(steepening=1, viscosity=0.016),
    "kdv.weak": Equation(steepening=1, dispersion=0.0001),
    "kdv.medium": Equation(steepening=1, dispersion=0.0002),
    "kdv.strong": Equation(steepening=1, dispersion=0.0004),
    "fisher.slow": Equation(viscosity=0.002, growth=2),
    "fisher.medium": Equation(viscosity=0.002, growth=4),
    "fisher.fast": Equation(viscosity=0.002, growth=6),
    "allen_cahn.slow": Equation(viscosity=0.002, bistability=10),
    "allen_cahn.medium": Equation(viscosity=0.002, bistability=20),
    "allen_cahn.fast": Equation(viscosity=0.002, bistability=40),
}

# Each has the range of its unknown, which is log-uniform, and the equation for a value of it.
Family = Callable[[float | Array], Equation]
INVERSE: dict[str, tuple[float, float, Family]] = {
    "viscosity": (0.004, 0.016, lambda value: Equation(steepening=1, viscosity=value)),
    "growth": (2, 6, lambda value: Equation(viscosity=0.002, growth=value)),
}
NOISE = {"quiet": 0.002, "medium": 0.006, "noisy": 0.02}


def main() -> None:
    DATA.mkdir(exist_ok=True)
    roles = [role for role, count in ROLES.items() for _ in range(count)]
    rows = [f"{sample},{role}\n" for sample, role in enumerate(roles)]
    (DATA / "samples.csv").write_text("sample,role\n" + "".join(rows))
    for name, equation in FORWARD.items():
        forward(name, equation)
    for family, (low, high, equation_of) in INVERSE.items():
        for lineage, noise in NOISE.items():
            inverse(f"{family}.{lineage}", low, high, equation_of, noise)


def forward(name: str, equation: Equation) -> None:
    """The task is to predict the later frames from the initial state."""
    start = initial_states(generator(name))
    frames = spectral(equation, start, REFERENCE_POINTS)
    check_converged(name, equation, start[:8])
    whole = np.concatenate([start[:, None], frames], axis=1)
    save(name, "reference", u=whole)
    for method, solve in cheap_solvers(whole[FIT]).items():
        save(name, method, u=solve(equation, start[PREDICTED]))
    for seed in SEEDS:
        predicted = random_features(start[FIT], frames[FIT], start[PREDICTED], seed)
        save(name, f"random-features.seed{seed}", u=predicted)


def inverse(name: str, low: float, high: float, equation_of: Family, noise: float) -> None:
    """The task is to find a coefficient from the initial state and noisy sensors."""
    random = generator(name)
    start = initial_states(random)
    truth = np.exp(random.uniform(np.log(low), np.log(high), SAMPLES))
    frames = spectral(equation_of(truth[:, None]), start, REFERENCE_POINTS)
    for extreme in (low, high):
        check_converged(name, equation_of(extreme), start[:8])
    readings = random.normal(sensors(frames), noise)
    save(name, "reference", coefficient=truth)

    def invert(solve: Solver) -> Array:
        return least_squares(
            lambda value: sensors(solve(equation_of(value), start[PREDICTED])),
            readings[PREDICTED],
            np.geomspace(low / 3, high * 1.5, 6),
        )

    whole = np.concatenate([start[:, None], frames], axis=1)
    for method, solve in cheap_solvers(whole[FIT]).items():
        save(name, method, coefficient=invert(solve))
    seen = np.hstack([start, readings])
    for seed in SEEDS:
        logarithm = random_features(seen[FIT], np.log(truth[FIT]), seen[PREDICTED], seed)
        save(name, f"random-features.seed{seed}", coefficient=np.exp(logarithm))


def generator(name: str) -> np.random.Generator:
    """Each object has its own stream, so adding one changes no other."""
    return np.random.default_rng(zlib.crc32(name.encode()))


def initial_states(random: np.random.Generator) -> Array:
    """A tall bump and a low one, on a floor of 0.1."""
    x = np.arange(POINTS) / POINTS
    u = np.full((SAMPLES, POINTS), 0.1)
    for centres, heights in [((0.2, 0.4), (0.4, 0.8)), ((0.6, 0.8), (0.1, 0.4))]:
        centre, height, width = (
            random.uniform(low, high, (SAMPLES, 1)) for low, high in (centres, heights, (0.05, 0.1))
        )
        u += height * np.exp(-0.5 * (np.sin(np.pi * (x - centre)) / (np.pi * width)) ** 2)
    return u


def sensors(frames: Array) -> Array:
    """Sixteen points of the last frame."""
    return frames[:, -1, :: POINTS // 16]


def check_converged(name: str, equation: Equation, start: Array) -> None:
    reference = spectral(equation, start, REFERENCE_POINTS)
    finer = spectral(equation, start, 2 * REFERENCE_POINTS, steps=40)
    error = np.abs(reference - finer).max()
    if not error < TOLERANCE:
        raise SystemExit(f"{name}: the reference moves by {error:.1e} on a finer grid")


def save(name: str, source: str, **fields: Array) -> None:
    (DATA / name).mkdir(exist_ok=True)
    with h5py.File(DATA / name / f"{source}.h5", "w") as file:
        if source != "reference":
            file["sample"] = np.arange(SAMPLES)[PREDICTED]
        for field, values in fields.items():
            file[field] = values.astype(np.float32)


if __name__ == "__main__":
    main()
