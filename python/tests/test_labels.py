"""pandas and xarray label their samples, and that must never mispair them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import claimc

INVERSE = """
schema pipe {
  input length: m stored "length[sample]"
  field drop: m stored "drop[sample]"
  accuracy relative_l2
}
claim gentle {
  object     pipe
  assume     "Pipes are drawn alike."
  coordinate drop / length
  focal      (-inf, 0.5]
  evidence   conformal(95%)
}
"""

TRUTH = pd.DataFrame({"length": 4.0, "drop": np.arange(40.0)})
PREDICTED = TRUTH[["drop"]] + 1
IDS = np.arange(1, 41)


@pytest.fixture
def gentle():
    return claimc.compile(INVERSE)["pipe", "gentle"]


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def with_ids(table):
    return table.assign(sample=IDS)


def dataset(table):
    return xr.Dataset({name: ("n", table[name]) for name in table}).set_coords("sample")


def test_inputs_never_come_from_the_predictions(gentle):
    calibrated = gentle.calibrate(PREDICTED, TRUTH)
    new = {"drop": [1.0, 1.0], "length": [8.0, 1.0]}
    with pytest.raises(claimc.ClaimError, match="add it to the inputs"):
        calibrated.judge(new)
    assert list(calibrated.judge(new, inputs=[1, 8]).verdicts.verdict) == ["refuted", "supported"]


def test_verdicts_line_up_with_the_table_that_was_judged(gentle):
    calibrated, table = gentle.calibrate(PREDICTED, TRUTH), shuffled(TRUTH)
    table["estimate"] = calibrated.judge(table, inputs=table).verdicts.estimate
    assert list(table.estimate) == list(table["drop"] / 4)
    labelled = dataset(shuffled(with_ids(TRUTH)))
    assert calibrated.judge(labelled, inputs=labelled).verdicts.estimate[9] == 2


@pytest.mark.parametrize(
    ("predicted", "truth"),
    [
        (PREDICTED["drop"].to_numpy(), TRUTH.set_index(IDS)),
        (shuffled(PREDICTED), shuffled(TRUTH)),
        (shuffled(with_ids(PREDICTED)).reset_index(), shuffled(with_ids(TRUTH))),
        (PREDICTED.set_index(IDS), dataset(with_ids(TRUTH))),
        (with_ids(PREDICTED), shuffled(with_ids(TRUTH)).reset_index()),
        (dataset(with_ids(PREDICTED)), dataset(shuffled(with_ids(TRUTH)))),
    ],
)
def test_labels_that_agree_pass(gentle, predicted, truth):
    assert gentle.calibrate(predicted, truth).radius == 0.25


@pytest.mark.parametrize(
    ("predicted", "truth", "groups"),
    [
        (PREDICTED, shuffled(TRUTH), None),
        (PREDICTED[:20], TRUTH[20:], None),
        (PREDICTED, TRUTH, shuffled(TRUTH["drop"])),
        (PREDICTED, TRUTH, xr.DataArray(shuffled(TRUTH["drop"]))),
    ],
)
def test_labels_that_disagree_are_refused(gentle, predicted, truth, groups):
    with pytest.raises(claimc.ClaimError, match="row 0 is labelled"):
        gentle.calibrate(predicted, truth, groups=groups)


@pytest.mark.parametrize("missing", [None, np.nan, " "])
def test_a_sample_without_a_group_is_refused(gentle, missing):
    with pytest.raises(claimc.ClaimError, match="row 39 of `groups` is empty"):
        gentle.calibrate(PREDICTED, TRUTH, groups=[*map(str, range(39)), missing])


@pytest.mark.filterwarnings("ignore:`pipe` has identical samples")
def test_saving_takes_a_tables_word_for_its_ids(tmp_path):
    (tmp_path / "pipe.claim").write_text(INVERSE)
    with_ids(TRUTH).to_csv(tmp_path / "truth.csv", index=False)
    study = tmp_path / "study.toml"
    study.write_text(
        'contracts = ["pipe.claim"]\n[[method]]\nname = "m"\nartifacts = "m.h5"\n[[object]]\n'
        'name = "pipe"\nreference = "truth.csv"\nsplit = { calibration = 20, evaluation = 20 }\n'
    )
    table = shuffled(with_ids(PREDICTED))
    for predictions in (table, table["drop"], pd.Series(table["drop"].to_numpy())):
        ids = table["sample"] if predictions.index.equals(table.index) else list(table["sample"])
        claimc.save_predictions(study, predictions, ids, overwrite=True)
        assert claimc.run(study, tmp_path / "out").calibration.radius.item() == 0.25
    for predictions in (table.reset_index(), table["drop"]):
        with pytest.raises(claimc.ClaimError, match="row 0 is labelled"):
            claimc.save_predictions(study, predictions, pd.Series(IDS), overwrite=True)
