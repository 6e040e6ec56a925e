import logging
import os
import shutil
import signal

import h5py
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster, WorkerPlugin
from plate import files_of, save

import claimc


@pytest.fixture(scope="module")
def client():
    options = dict(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def assert_like_a_single_run(plate, client, caplog, **options):
    claimc.run(plate.study, plate.folder / "alone")
    with caplog.at_level(logging.INFO, "claimc"):
        caplog.clear()
        claimc.run(plate.study, plate.out, client=client, **options)
    assert "verdicts.csv" in files_of(plate.out)
    assert files_of(plate.out) == files_of(plate.folder / "alone")
    # The ten validation references of the pilot are all that this process read.
    assert "Measured 10 of 370 " in caplog.text


@pytest.mark.parametrize("shares", [None, 1, 60])
def test_workers_do_the_reading_and_the_bytes_are_the_same(plate, client, caplog, shares):
    assert_like_a_single_run(plate, client, caplog, shares=shares)
    assert files_of(plate.out / "measurements") == files_of(plate.folder / "alone/measurements")


class DieOnce(WorkerPlugin):
    """Kills the first worker to start on a third share."""

    def __init__(self, marker):
        self.marker, self.started = marker, 0

    def transition(self, key, start, finish, **_):
        self.started += finish == "executing"
        if self.started == 3:
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_may_be_killed_part_way(plate, client, caplog):
    marker = plate.folder / "killed"
    client.register_plugin(DieOnce(marker), name="die")
    assert_like_a_single_run(plate, client, caplog)
    assert marker.exists()
    client.wait_for_workers(2)
    client.unregister_worker_plugin("die")


def test_rows_from_behind_a_link_are_used_but_not_kept(plate, client, caplog):
    (plate.folder / "sharp.h5").rename(plate.folder / "behind.h5")
    save(plate.folder / "sharp.h5", T=h5py.ExternalLink("behind.h5", "T"))
    assert_like_a_single_run(plate, client, caplog)
    before = claimc.read_results(plate.out).verdicts.query("method == 'sharp' and claim == 'warm'")
    with h5py.File(plate.folder / "behind.h5", "r+") as file:
        file["T"][...] = plate.sharp + 1
    after = claimc.run(plate.study, plate.out).verdicts.loc[before.index]
    np.testing.assert_allclose(after.estimate, before.estimate + 1)


def test_a_workers_error_is_the_callers_exception(plate, client):
    plate.truth[60, 2, 0, 0] = np.nan
    save(plate.folder / "truth.h5", T=plate.truth)
    with pytest.raises(claimc.ClaimError, match="Sample 60") as caught:
        claimc.run(plate.study, plate.out, client=client)
    assert caught.value.diagnostics[0].code == "bad-reference"
    assert not (plate.out / "verdicts.csv").exists()


class Meddler:
    """A client that changes something between the briefing and the tasks."""

    def __init__(self, client, meddle):
        self.client, self.meddle = client, meddle

    def __getattr__(self, name):
        return getattr(self.client, name)

    def map(self, *arguments, **options):
        self.meddle()
        return self.client.map(*arguments, **options)


@pytest.mark.parametrize(
    ("meddle", "words"),
    [
        (lambda own: shutil.copy(own.folder / "blunt0.h5", own.folder / "sharp.h5"), r"sharp\.h5"),
        (lambda own: own.edit("plate.claim", "x < 50", "x > 50"), "claims or samples"),
        (lambda own: own.study.unlink(), "a worker cannot open the study"),
    ],
)
def test_a_worker_that_sees_another_study_says_so(plate, client, meddle, words):
    with pytest.raises(claimc.ClaimError, match=words):
        claimc.run(plate.study, plate.out, client=Meddler(client, lambda: meddle(plate)))


@pytest.mark.filterwarnings("ignore:Consolidated")
def test_workers_read_a_zarr_store_whose_chunks_span_their_shares(lab, client):
    lab.declare('axis x = cells(0, 5, 5)\nfield u(x) stored "u[sample, x]"', "max(u)", samples=12)
    u = np.random.default_rng(0).normal(size=(12, 5))
    for path, values in ((lab.truth, u), (lab.model, u + 1)):
        xr.Dataset({"u": (("sample", "x"), values)}).chunk(sample=5, x=2).to_zarr(path)
    estimates = lab.run(client=client, shares=4).verdicts.estimate
    assert estimates.tolist() == (u + 1).max(1)[6:].tolist()
