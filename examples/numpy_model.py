"""From a NumPy model to verdicts: does the middle of a heated rod cool below 310 K?"""

import numpy as np

import claimc

contract = claimc.compile("""
schema rod {
  axis x = cells(0 m, 1 m, 64)
  field T(x): K stored "T[sample, x]"
  accuracy relative_l2
}
claim cooled {
  object     rod
  assume     "All rods are heated alike, and the model saw none that it is judged on."
  coordinate mean(T[x in [40 cm, 60 cm]])
  focal      (-inf, 310 K]
  evidence   conformal(95%)
}""")["cooled"]

# Each rod starts with a mix of eight modes, which the heat equation damps.
rng = np.random.default_rng(0)
k = np.arange(1, 9)
heating = rng.normal(10, 10, size=(400, 8))
modes = np.sin(np.pi * np.outer(k, np.arange(0.5, 64) / 64))
truth = 300 + (heating * np.exp(-0.05 * k**2)) @ modes
fit, calibration, new = slice(0, 100), slice(100, 300), slice(300, 400)

# The model is a linear regression that sees only the first four modes.
features = np.column_stack([np.ones(400), heating[:, :4]])
predicted = features @ np.linalg.lstsq(features[fit], truth[fit], rcond=None)[0]

calibrated = contract.calibrate(predicted[calibration], truth[calibration])
judged = calibrated.judge(predicted[new])
print(f"Radius {calibrated.radius:.2f} K; {judged}")
print(judged.verdicts[["estimate", "lower", "upper", "verdict"]].head())
