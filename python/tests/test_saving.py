import h5py
import numpy as np
import pytest
import xarray as xr
from plate import save

import claimc

JUDGED = np.arange(10, 100)


def save_sharp(plate, predictions, ids=JUDGED, **options):
    options = {"method": "sharp", "overwrite": True} | options
    return claimc.save_predictions(plate.study, predictions, ids, **options)


@pytest.mark.parametrize(
    "layout", ["T[sample, t, x, y]", "out/u[y, t, sample, 1, x]", "case_{sample}/T[y, x, t]"]
)
@pytest.mark.parametrize("batches", [None, 7])
def test_a_run_reads_what_was_saved_in_any_order_and_layout(plate, layout, batches):
    expected = claimc.run(plate.study, plate.folder / "plain").verdicts
    plate.edit("study.toml", '"sharp.h5"', f'"runs/{{object}}.h5"\nstored = {{ T = "{layout}" }}')
    ids = np.random.default_rng(0).permutation(JUDGED)
    values = plate.sharp[ids, 1:]
    path = save_sharp(plate, iter(np.array_split(values, batches)) if batches else values, ids)
    assert path == plate.folder / "runs/plate.h5"
    found = claimc.run(plate.study, plate.out).verdicts
    np.testing.assert_allclose(found.estimate, expected.estimate, rtol=1e-14)


def test_fields_that_share_a_dataset_become_its_channels(plate):
    plate.edit(
        "plate.claim",
        "  accuracy",
        '  field v(x): m/s components(a, b) stored "v[sample, x, component]"\n  accuracy',
    )
    a, b = np.random.default_rng(0).normal(size=(2, 100, 4)).astype(np.float32)
    save(plate.folder / "truth.h5", T=plate.truth, v=np.zeros((100, 4, 2)))
    fields = {"v.b": b, "T": plate.sharp, "v.a": a}
    with h5py.File(save_sharp(plate, fields, range(100))) as file:
        np.testing.assert_array_equal(file["v"], np.stack([a, b], axis=-1), strict=True)
    with pytest.raises(claimc.ClaimError, match="does not say which field"):
        save_sharp(plate, plate.sharp, range(100))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda values: {"overwrite": False}, "exists already"),
        (lambda values: {"method": None}, "`method=`"),
        (lambda values: {"method": "blunt"}, "`seed=`"),
        (lambda values: {"method": "shrap"}, "sharp"),
        (lambda values: {"ids": JUDGED + 1}, "no sample `100`"),
        (lambda values: {"ids": [*JUDGED, "010"]}, "`10` is listed twice"),
        (lambda values: {"predictions": values[1:]}, "90 ids, but 89"),
        (lambda values: {"predictions": iter([values, values])}, "90 ids, but at least 180"),
        (lambda values: {"predictions": values[..., :3]}, "has the shape"),
        (lambda values: {"predictions": iter([values[:9], values[9:, 1:]])}, "another shape"),
        (
            lambda values: {
                "predictions": xr.DataArray(values, {"n": JUDGED[::-1]}, ["n", "t", "x", "y"])
            },
            "row 0 is labelled `10`",
        ),
    ],
)
def test_a_slip_is_named_and_leaves_every_file_as_it_was(plate, change, words):
    before = {path: path.read_bytes() for path in plate.folder.iterdir()}
    with pytest.raises(claimc.ClaimError, match=words):
        save_sharp(plate, **{"predictions": plate.sharp[10:]} | change(plate.sharp[10:]))
    assert {path: path.read_bytes() for path in plate.folder.iterdir()} == before


@pytest.mark.parametrize(
    ("path", "words"),
    [("./truth.h5", "references"), ("blunt0.h5", "same file"), ("sharp.npy", "HDF5")],
)
def test_a_file_that_is_not_the_runs_own_is_left_alone(plate, path, words):
    plate.edit("study.toml", '"sharp.h5"', f'"{path}"')
    with pytest.raises(claimc.ClaimError, match=words):
        save_sharp(plate, plate.sharp[10:])


def test_judged_samples_that_are_left_out_are_warned_of(plate):
    with pytest.warns(claimc.ClaimWarning, match="will lack 39 calibration samples"):
        save_sharp(plate, plate.sharp[49:], range(49, 100))
    with (
        pytest.warns(claimc.ClaimWarning),
        pytest.raises(claimc.ClaimError, match="not been written"),
    ):
        save_sharp(plate, plate.sharp[:10], range(10))


def test_only_the_objects_own_reference_is_needed(plate):
    plate.edit("plate.claim", "  accuracy", "  lineage here\n  lineage elsewhere\n  accuracy")
    other = 'name = "plate.elsewhere"\nreference = "absent.h5"\nsamples = "samples.csv"'
    plate.edit("study.toml", 'name = "plate"', f'{other}\n[[object]]\nname = "plate.here"')
    plate.edit("study.toml", 'artifacts = "', 'artifacts = "{object}/')
    assert save_sharp(plate, plate.sharp[10:], object="plate.here").exists()
    with pytest.raises(claimc.ClaimError, match=r"absent\.h5"):
        save_sharp(plate, plate.sharp[10:], object="plate.elsewhere")
