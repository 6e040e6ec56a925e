import subprocess
import sys
from pathlib import Path

import pytest
from lab import Lab
from plate import Plate


@pytest.fixture
def plate(tmp_path):
    return Plate(tmp_path)


@pytest.fixture
def command():
    """Runs the installed `claimc` command."""

    def run(*arguments):
        script = Path(sys.executable).with_name("claimc")
        return subprocess.run([script, *arguments], capture_output=True, text=True)

    return run


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
