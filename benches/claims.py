"""Three other kinds of claim on the data of workload.py, each with a careful NumPy version.

usage: claims.py {flux,event,masked} DIR [PROCESSES [LEVEL-IN-PERCENT]]

Reading, validity, accuracy and calibration are those of baseline.py. Thresholds on h are exact in
float32, so that both sides compare with the same number.
"""

import sys
from dataclasses import dataclass

import baseline
import numpy as np
from baseline import Array

SPACING = 5 / 128
CENTRES = (np.arange(128) + 0.5) * SPACING - 2.5
DISC = (CENTRES[:, None] ** 2 + CENTRES**2 < 2.25).ravel()
DISC_WEIGHTS = DISC.astype("f4")
DISC_CELLS = np.count_nonzero(DISC)
# A few frames at a time keep the temporaries in the processor's cache.
BLOCK = 4
SLOPES = np.empty((2, BLOCK, 128, 128), "f4")


def flux(h: Array) -> tuple[float]:
    peak = 0.0
    for start in range(0, len(h), BLOCK):
        block = h[start : start + BLOCK]
        dx, dy = SLOPES[:, : len(block)]
        # Differences of the flat array are the fastest. They are wrong only at the edges.
        flat = block.ravel()
        np.subtract(flat[256:], flat[:-256], out=dx.ravel()[128:-128])
        np.subtract(flat[2:], flat[:-2], out=dy.ravel()[1:-1])
        dx[:, 0] = 2 * (block[:, 1] - block[:, 0])
        dx[:, -1] = 2 * (block[:, -1] - block[:, -2])
        dy[..., 0] = 2 * (block[..., 1] - block[..., 0])
        dy[..., -1] = 2 * (block[..., -1] - block[..., -2])
        dx *= dx
        dy *= dy
        dx += dy
        peak = max(peak, float(np.einsum("txy,txy->t", block, np.sqrt(dx, out=dx)).max()))
    return (peak / (2 * SPACING * h[0].size),)


def event(h: Array) -> tuple[float]:
    for number, frame in enumerate(h, baseline.GIVEN):
        if np.count_nonzero(frame > 1.0625) > 0.375 * frame.size:
            return (number / 100,)
    return (2.0,)


def masked(h: Array) -> tuple[float]:
    return (float((h.reshape(len(h), -1) @ DISC_WEIGHTS).max() / DISC_CELLS),)


@dataclass(frozen=True)
class Claim:
    coordinate: str
    focal: tuple[float, float]
    in_numpy: baseline.Coordinates

    def text(self, name: str) -> str:
        return (
            f"claim {name} {{\n  object water\n  coordinate {self.coordinate}\n"
            f"  focal {list(self.focal)}\n  evidence conformal(95%)\n}}\n"
        )


CLAIMS = {
    "flux": Claim("max(mean(h * sqrt(d(h, x)^2 + d(h, y)^2)), over = t)", (0.3, 0.5), flux),
    # Times are hundredths, so a limit halfway between two leaves no ties to rounding.
    "event": Claim("first(fraction(h > 1.0625) > 0.375, else = 2)", (-np.inf, 0.805), event),
    "masked": Claim("max(mean(h[x^2 + y^2 < 2.25]), over = t)", (1.03, 1.09), masked),
}

if __name__ == "__main__":
    claim = CLAIMS[sys.argv[1]]
    baseline.main(claim.in_numpy, np.array([claim.focal]), *sys.argv[2:])
