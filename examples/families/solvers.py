"""One equation that spans all the families, and three ways to solve it on the unit circle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Modes = NDArray[np.complex128]

HORIZON = 0.5
FRAMES = 5  # after the initial state
STEPS = 20  # for each frame
POINTS = 64  # of the stored grid


@dataclass(frozen=True)
class Equation:
    """u_t + (speed u + steepening u²/2)_x = viscosity u_xx - dispersion u_xxx + reaction(u).

    A coefficient that is a column has one value for each sample.
    """

    speed: float = 0
    steepening: float = 0
    viscosity: float | Array = 0
    dispersion: float = 0
    growth: float | Array = 0
    bistability: float = 0

    def reaction(self, u: Array) -> Array:
        return u * (1 - u) * (self.growth + self.bistability * (u - 0.5))

    def linear_part(self, k: Array) -> Modes:
        """What the linear terms multiply the mode of wavenumber k by."""
        turning = self.dispersion * k**3 - self.speed * k
        return np.asarray(1j * turning - self.viscosity * k**2, dtype=np.complex128)

    def nonlinear_part(self, u: Array) -> Modes:
        modes = np.fft.rfft(self.reaction(u))
        if self.steepening:
            modes -= 0.5j * self.steepening * wavenumbers(u.shape[-1]) * np.fft.rfft(u**2)
        return modes


# From an equation and initial states (sample, x) to the later frames (sample, t, x).
Solver = Callable[[Equation, Array], Array]


def wavenumbers(points: int) -> Array:
    return 2 * np.pi * np.arange(points // 2 + 1, dtype=np.float64)


def resample(u: Array, points: int) -> Array:
    """Fourier interpolation or truncation."""
    shared = min(points, u.shape[-1]) // 2
    return np.fft.irfft(np.fft.rfft(u, norm="forward")[..., :shared], points, norm="forward")


def march(state: Modes, linear: Modes, rate: Callable[[Modes], Modes], steps: int) -> Modes:
    """Fourth-order Runge-Kutta for state' = linear state + rate(state), exact in the first term."""
    dt = HORIZON / FRAMES / steps
    half = np.exp(linear * dt / 2)
    frames = []
    for _ in range(FRAMES):
        for _ in range(steps):
            a = rate(state)
            b = rate(half * (state + dt / 2 * a))
            c = rate(half * state + dt / 2 * b)
            d = rate(half * (half * state + dt * c))
            state = half * (half * (state + dt / 6 * a) + dt / 3 * (b + c)) + dt / 6 * d
        frames.append(state)
    return np.stack(frames, axis=1)


def spectral(equation: Equation, start: Array, points: int, steps: int = STEPS) -> Array:
    """The Fourier pseudo-spectral method on so many points."""
    frames = march(
        np.fft.rfft(resample(start, points)),
        equation.linear_part(wavenumbers(points)),
        lambda modes: equation.nonlinear_part(np.fft.irfft(modes)),
        steps,
    )
    return resample(np.fft.irfft(frames), POINTS)


def low_order(equation: Equation, start: Array) -> Array:
    """Upwind and Euler, with implicit central differences for viscosity and dispersion."""
    dt, dx = HORIZON / FRAMES / STEPS, 1 / POINTS
    angle = wavenumbers(POINTS) * dx
    second = (2 * np.cos(angle) - 2) / dx**2
    third = second * 1j * np.sin(angle) / dx
    implicit = 1 - dt * (equation.viscosity * second - equation.dispersion * third)
    u, frames = start, []
    for _ in range(FRAMES):
        for _ in range(STEPS):
            # Every wave here travels to the right.
            flux = equation.speed * u + equation.steepening * u**2 / 2
            u = u + dt * (equation.reaction(u) - (flux - np.roll(flux, 1, axis=-1)) / dx)
            u = np.fft.irfft(np.fft.rfft(u) / implicit)
        frames.append(u)
    return np.stack(frames, axis=1)


def galerkin(equation: Equation, start: Array, basis: Array) -> Array:
    """The equation projected on the orthonormal rows of `basis`."""
    linear = np.fft.irfft(equation.linear_part(wavenumbers(POINTS)) * np.fft.rfft(basis)) @ basis.T
    # In the eigenvectors of the projected linear part, `march` applies as it does to Fourier modes.
    values, vectors = np.linalg.eig(linear.astype(np.complex128))
    project, expand = basis.T @ vectors, np.linalg.solve(vectors, basis)

    def rate(state: Modes) -> Modes:
        return np.asarray(np.fft.irfft(equation.nonlinear_part((state @ expand).real)) @ project)

    frames = march(np.asarray(start @ project), values, rate, STEPS)
    return np.asarray((frames @ expand).real)
