import csv
import json
import pickle
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from plate import EVALUATION, GROUPS, files_of, radius, save, support, verdicts

import claimc


def test_the_tables_hold_what_numpy_finds(plate):
    results = claimc.run(plate.study, out=plate.out)
    own = "method == 'sharp' and claim == 'warm'"
    assert list(results.verdicts.query(own).verdict) == list(verdicts(plate.sharp, plate.truth))
    assert results.calibration.query(own).radius.item() == pytest.approx(
        radius(plate.sharp, plate.truth), rel=1e-11
    )
    keys = ["object", "claim", "method", "seed", "sample", "evidence"]
    assert len(results.verdicts.merge(results.audit, on=keys)) == 3 * 2 * 51
    assert results.audit.covered.dtype == "boolean"

    usual = results.verdicts.query("method == 'sharp' and claim == 'usual'").verdict.to_numpy()
    expected = (support(verdicts(plate.sharp, plate.truth)) + support(usual)) / 2
    board = results.leaderboard.set_index("method")
    assert board.s["sharp"] == pytest.approx(expected)
    assert board.q_winner.to_dict() == {"sharp": True, "blunt": False}


def test_a_call_writes_and_says_what_the_command_does(plate, command):
    printed = command("run", plate.study, "--out", plate.folder / "other", "--hash-data")
    results = claimc.run(plate.study, plate.out, threads=1, hash_data=True)
    assert files_of(plate.out) == files_of(plate.folder / "other")
    assert repr(results) == printed.stdout.rstrip()


def test_numbers_are_read_to_the_last_bit(plate):
    results = claimc.run(plate.study, plate.out)
    with (plate.out / "verdicts.csv").open() as file:
        assert list(results.verdicts.margin) == [
            float(row["margin"]) for row in csv.DictReader(file)
        ]


def test_names_that_look_like_numbers_or_nothing_stay_text(plate):
    plate.edit("samples.csv", ",g49\n", ",NA\n")
    plate.edit("study.toml", 'name = "sharp"', 'name = "007"')
    first = claimc.run(plate.study, plate.out).verdicts.query("method == '007'").iloc[0]
    assert (first["sample"], first["group"]) == ("49", "NA")
    assert pd.isna(first["seed"])


def test_an_error_carries_what_the_command_prints(plate, command):
    plate.edit("plate.claim", "[300 K, inf)", "[300 m, inf)")
    with pytest.raises(claimc.ClaimError) as caught:
        claimc.check(plate.study)
    assert str(caught.value) in command("check", plate.study).stderr
    assert "[300 m, inf)" in str(caught.value)
    (diagnostic,) = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (diagnostic.severity, diagnostic.labels[0]["line"]) == ("error", 14)


def test_check_lists_the_contracts_and_can_open_the_data(plate):
    checked = claimc.check(plate.study)
    assert sorted(checked.contracts.claim) == ["usual", "warm"]
    assert [own.code for own in checked.diagnostics] == ["waits-for-data"]
    assert repr(checked).endswith("ok: 1 object, 2 contracts")
    (plate.folder / "sharp.h5").unlink()
    with pytest.raises(claimc.ClaimError, match=r"sharp\.h5"):
        claimc.check(plate.study, data=True)


def test_a_lock_is_kept_and_can_be_amended(plate):
    lock = claimc.freeze(plate.study)
    assert lock.digest in lock.path.read_text()
    assert claimc.run(plate.study, plate.out).digest == lock.digest
    plate.edit("plate.claim", "[300 K, inf)", "[301 K, inf)")
    with pytest.raises(claimc.ClaimError) as caught:
        claimc.run(plate.study, plate.out)
    assert {own.code for own in caught.value.diagnostics} == {"drift"}
    with pytest.raises(ValueError, match="why"):
        claimc.freeze(plate.study, amend=" ")
    amended = claimc.freeze(plate.study, amend="A typing error")
    assert amended.digest != lock.digest and "A typing error" in repr(amended)


def test_a_warning_points_at_the_callers_line_and_can_stop_the_run(plate):
    plate.sharp[60, 2, 0, 0] = np.nan
    save(plate.folder / "sharp.h5", T=plate.sharp)
    with warnings.catch_warnings(), pytest.raises(claimc.ClaimWarning):
        warnings.simplefilter("error")
        claimc.run(plate.study, plate.out)
    with pytest.warns(claimc.ClaimWarning, match="1 invalid sample") as record:
        results = claimc.run(plate.study, plate.out)
    assert (record[0].filename, record[0].message.diagnostic.code) == (__file__, "invalid-samples")
    assert np.isnan(results.leaderboard.set_index("method").q["sharp"])


def test_a_later_run_does_not_pass_for_an_earlier_one(plate):
    earlier = claimc.run(plate.study, plate.out)
    plate.edit("plate.claim", "[300 K, inf)", "[301 K, inf)")
    later = claimc.run(plate.study, plate.out)
    with pytest.raises(claimc.ClaimError, match="has changed"):
        _ = earlier.verdicts
    pd.testing.assert_frame_equal(claimc.read_results(plate.out).verdicts, later.verdicts)
    (plate.out / "audit.csv").write_text("edited")
    with pytest.raises(claimc.ClaimError, match=r"audit\.csv"):
        claimc.read_results(plate.out)


def test_results_of_format_1_open(request):
    folder = request.config.rootpath / "tests/fixtures/format-1/published"
    results = claimc.read_results(folder)
    (board,) = json.loads((folder / "leaderboard.json").read_text())["leaderboards"]
    assert list(results.leaderboard.s) == [own["s"]["value"] for own in board["methods"]]
    assert len(results.verdicts) == len((folder / "verdicts.csv").read_text().splitlines()) - 1
    with pytest.warns(claimc.ClaimWarning, match=r"no stage wrote claims\.claim"):
        sealed = claimc.read_results(folder.with_name("sealed"))
    with pytest.raises(claimc.ClaimError, match=r"has no audit\.csv"):
        _ = sealed.audit


def test_a_notebook_gets_html_in_which_a_name_stays_text(plate):
    plate.edit("study.toml", 'name = "sharp"', 'name = "<b>sharp"')
    html = claimc.run(plate.study, plate.out)._repr_html_()
    assert "&lt;b&gt;sharp" in html and "<b>" not in html and "<iframe" in html
    assert "x &lt; 50 cm" in claimc.check(plate.study)._repr_html_()


def test_samples_have_their_roles_and_groups(plate):
    evaluation = claimc.samples(plate.study).query("role == 'evaluation'")
    assert list(evaluation.position) == list(range(100))[EVALUATION]
    assert list(evaluation.group) == list(GROUPS[EVALUATION])


def test_h5py_works_beside_it_on_the_same_file(plate):
    with h5py.File(plate.folder / "truth.h5") as file:
        results = claimc.run(plate.study, plate.out)
        truth = file["T"][EVALUATION, -1, :2].mean(axis=(1, 2))
    audited = results.audit.query("method == 'sharp' and claim == 'warm'")
    np.testing.assert_allclose(audited.truth, truth, rtol=1e-14)


@pytest.mark.parametrize(
    "option", [{"threads": 0}, {"threads": 2.0}, {"shares": 4}, {"client": "a"}]
)
def test_a_wrong_option_is_named(plate, option):
    with pytest.raises(ValueError, match=f"`{next(iter(option))}`"):
        claimc.run(plate.study, plate.out, **option)
