"""A file that changes is never half read, and the machine's faults are no method's."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab import repeated

LINE = 'axis x = cells(0, 1, {})\nfield u(x) stored "u[sample, x]"'
CLAIMC = Path(sys.executable).with_name("claimc")


@pytest.fixture
def line(lab):
    return lab.declare(LINE.format(2), "mean(u)").save(repeated([1.0, 2.0]), repeated([2.0, 4.0]))


@pytest.mark.parametrize("points", [2, 100_000])
def test_a_write_through_a_live_memory_map_is_measured_again(lab, points):
    lab.declare(LINE.format(points), "max(u)").save(repeated(np.ones(points)))
    values = np.lib.format.open_memmap(lab.model, "w+", float, (4, points))
    values[:] = 2
    assert lab.estimates() == [2]
    values[3, points // 3] = 7
    assert lab.estimates() == [7]


def link(path, source):
    with h5py.File(path, "w") as file:
        file["u"] = h5py.ExternalLink(source.name, "u")


def virtual(path, *sources):
    layout, rows = h5py.VirtualLayout((4, 2), float), 4 // len(sources)
    for at, source in enumerate(sources):
        layout[at * rows : (at + 1) * rows] = h5py.VirtualSource(source.name, "u", (rows, 2))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("u", layout)


@pytest.mark.parametrize("point_to", [link, virtual])
def test_the_source_of_a_link_is_hashed(line, command, point_to):
    source = line.model.rename(line.folder / "source.h5")
    point_to(line.model, source)
    line.run(hash_data=True)
    assert command("verify", line.out, "--study", line.study).returncode == 0
    with h5py.File(source, "r+") as file:
        file["u"][3] = 9
    verified = command("verify", line.out, "--study", line.study)
    assert verified.returncode == 1
    assert "source.h5" in verified.stderr
    assert line.estimates() == [9]


def refusal(lab, *flags, **options):
    run = subprocess.run(
        [CLAIMC, "run", lab.study, "--out", lab.out, *flags],
        capture_output=True,
        text=True,
        **options,
    )
    assert run.returncode == 1, run.stdout
    return run.stderr


@pytest.fixture
def lenient(line):
    """Even a study that lets a bad file count against its method."""
    line.study.write_text(
        line.study.read_text().replace("accept = [", 'accept = ["invalid-file", ')
    )
    return line


def test_a_file_that_is_open_for_writing_stops_the_run(lenient):
    with h5py.File(lenient.model, "r+"):
        assert "has the file open" in refusal(lenient)
    assert lenient.estimates() == [3]


def test_a_killed_writer_is_named_as_the_cause(lenient):
    script = """
import h5py, os, sys
file = h5py.File(sys.argv[1], "w", libver=("v110", "v110"))
file["u"] = [[1, 2]] * 4
file.flush()
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, lenient.model], check=True)
    assert "h5clear -s" in refusal(lenient)


def test_no_temporary_folder_stops_the_run(lenient):
    with lenient.model.open("wb") as file:
        np.savez_compressed(file, u=np.ones((4, 2)))
    assert "TMPDIR" in refusal(lenient, env={**os.environ, "TMPDIR": str(lenient.folder / "gone")})


def test_a_lack_of_handles_makes_no_sample_invalid(lab):
    layout = h5py.VirtualLayout((200, 2), float)
    for row in range(200):
        with h5py.File(lab.folder / f"{row}.h5", "w") as file:
            file["u"] = [row, 1.0]
        layout[row] = h5py.VirtualSource(f"{row}.h5", "u", (2,))
    for path in (lab.truth, lab.model):
        with h5py.File(path, "w") as file:
            file.create_virtual_dataset("u", layout)
    lab.declare(LINE.format(2), "mean(u)", samples=200)
    # On several threads, a retry may find handles again.
    assert "ulimit -n" in refusal(
        lab, "--threads=1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    )
