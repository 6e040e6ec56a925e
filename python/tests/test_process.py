"""The package in a process of its own: as a command, and under Ctrl-C."""

import subprocess
import sys

import numpy as np
import pytest
from plate import files_of

import claimc

# A Python thread sends the signal, so it arrives only if the call has let go of the GIL.
UNDER_CTRL_C = """
import os, signal, sys, threading
import numpy as np
import claimc

signal.signal(signal.SIGINT, signal.default_int_handler)
{prepare}
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
"""

HUGE = """
schema sheet {
  axis x = cells(0, 1, 100000)
  axis y = cells(0, 1, 100000)
  field u(x, y) stored "u[sample, x, y]"
  accuracy relative_l2
}
claim high {
  object     sheet
  assume     "Alike."
  coordinate mean(u)
  focal      [0, inf)
  evidence   conformal(95%)
}
"""


def python(script):
    # Each call would run for hours. The limit is for a test that has failed.
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    return done.stdout + done.stderr


def test_ctrl_c_stops_a_calibration():
    prepare = f"contract = claimc.compile({HUGE!r})['high']\n"
    prepare += "ones = np.broadcast_to(1.0, (1000, 100000, 100000))"
    script = UNDER_CTRL_C.format(prepare=prepare, call="contract.calibrate(ones, ones)")
    assert python(script) == "stopped\n"


def test_ctrl_c_stops_a_run_and_leaves_the_earlier_results(plate):
    claimc.run(plate.study, plate.out)
    before = files_of(plate.out)
    # Sparse files: each sample has 10^10 zeros, which take no room.
    for name in ("truth", "sharp", "blunt0", "blunt1"):
        np.lib.format.open_memmap(plate.folder / f"{name}.h5", "w+", np.int8, (100, 10**5, 10**5))
    (plate.folder / "plate.claim").write_text(HUGE.replace("sheet", "plate"))
    call = f"run({str(plate.study)!r}, {str(plate.out)!r})"
    assert python(UNDER_CTRL_C.format(prepare="run = claimc.run", call=call)) == "stopped\n"
    assert files_of(plate.out) == before
    assert [own.name for own in plate.out.iterdir() if own.is_dir()] == ["measurements"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--version"], 0, f"claimc {claimc.__version__}"),
        (["check", "absent.claim"], 1, "cannot read absent.claim"),
        (["rnu"], 2, "Usage: claimc"),
    ],
)
def test_the_command_has_its_exit_status(command, arguments, status, words):
    done = command(*arguments)
    assert done.returncode == status and words in done.stdout + done.stderr


def test_the_command_does_not_wait_for_numpy():
    assert python("import sys, claimc.__main__; print('numpy' in sys.modules)") == "False\n"
