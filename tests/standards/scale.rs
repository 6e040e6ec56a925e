//! Scores that are divided by a scale of the artifact.

use super::*;

fn with_spread(spread: f64, sample: Sample) -> Sample {
    Sample { spread, ..sample }
}

/// Their scores are 0.5, 1 and 2, in the opposite order to their residuals.
fn calibrations() -> Vec<Sample> {
    [(8.0, 4.0), (2.0, 2.0), (0.5, 1.0)]
        .map(|(spread, residual)| with_spread(spread, calibration(5.0, 5.0 + residual)))
        .to_vec()
}

#[test]
fn a_region_is_the_radius_times_its_own_scale() {
    let new = [with_spread(0.25, evaluation(1.75, 1.0)), with_spread(4.0, evaluation(9.0, 1.0))];
    let lab = study_of("conformal(75%, scale = spread)", &[&calibrations()[..], &new].concat());
    lab.run();
    assert_eq!(cells(&lab, "calibration", "rank,radius"), ["3,2.0"]);
    assert_eq!(
        cells(&lab, "verdicts", "lower,upper,verdict,margin"),
        ["0.5,1.5,supported,0.5", "-7.0,9.0,unknown,-7.0"]
    );
    assert_eq!(cells(&lab, "audit", "covered"), ["false", "true"]);
    let method = &lab.json("out/leaderboard.json")["leaderboards"][0]["methods"][0];
    assert_eq!(method["median_width"], (1.0 + 16.0) / 2.0);
}

#[test]
fn a_bad_scale_makes_a_sample_invalid_under_that_standard_alone() {
    let new = [0.0, -1.0, 100.0].map(|spread| with_spread(spread, evaluation(5.0, 5.0)));
    let evidence = "conformal(75%), conformal(75%, scale = spread / (100 m - spread))";
    let lab = study_of(evidence, &[&calibrations()[..], &new].concat());
    assert_says(
        &lab.run().stderr,
        "the scale is not positive, for `c` under `conformal(75%, scale",
    );
    let verdicts = cells(&lab, "verdicts", "verdict,reason");
    assert_eq!(verdicts[..3], ["supported,"; 3]);
    assert_eq!(verdicts[3..5], ["invalid,the scale is not positive"; 2]);
    assert_eq!(verdicts[5], "invalid,the scale is not finite");
}

#[test]
fn a_bad_scale_in_calibration_is_an_infinite_score() {
    let more = [with_spread(0.0, calibration(5.0, 5.0)), evaluation(5.0, 5.0)];
    // On the reference, this scale is infinite.
    let scale = "scale = 1 m^2 / (1 m^2 / spread) + 0 m^2 / spread";
    let evidence = format!("conformal(80%, {scale}), conformal(60%, {scale})");
    let lab = study_of(&evidence, &[&calibrations()[..], &more].concat());
    lab.run();
    assert_eq!(cells(&lab, "calibration", "groups,rank,radius"), ["4,4,", "4,3,2.0"]);
}

#[test]
fn a_scale_is_put_in_the_coordinates_unit_and_may_hold_a_pilot() {
    let more = [Sample { role: "validation", ..calibration(16.0, 0.0) }, evaluation(5.0, 5.0)];
    let evidence = "conformal(75%, scale = 50 cm), conformal(75%, scale = pilot(50%))";
    let lab = study_of(evidence, &[&calibrations()[..], &more].concat());
    lab.run();
    assert_eq!(cells(&lab, "calibration", "radius"), ["8.0", "0.25"]);
    assert_eq!(cells(&lab, "verdicts", "lower,upper"), ["1.0,9.0"; 2]);
}
