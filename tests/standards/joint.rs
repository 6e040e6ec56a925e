//! Claims that share one score and one radius.

use super::*;

/// A negative `h` makes the second claim invalid, and no other.
fn claims(level: &str, more: &str) -> [String; 2] {
    let evidence = |scale| format!("evidence conformal({level}, scale = {scale}, joint = both)");
    [
        claim("on_g", &format!("coordinate g; focal [0 m, 10 m]; {}", evidence("100 cm"))),
        claim(
            "on_h",
            &format!(
                "coordinate sqrt(h * 1 s)^2 / 1 s; focal [0 s, inf); {}; {more}",
                evidence("16 s")
            ),
        ),
    ]
}

fn with_h(h: [f64; 2], sample: Sample) -> Sample {
    Sample { h, ..sample }
}

/// The scores of `g` are 1, 2 and 0.5, and those of `h` are 3, 0 and 1.
fn calibrations() -> Vec<Sample> {
    vec![
        with_h([1.0, 49.0], calibration(5.0, 6.0)),
        with_h([4.0, 4.0], calibration(5.0, 3.0)),
        with_h([20.0, 4.0], calibration(5.0, 5.5)),
    ]
}

#[test]
fn the_radius_comes_from_each_groups_largest_scaled_residual() {
    let new =
        [with_h([64.0, 64.0], evaluation(5.0, 5.0)), with_h([0.0, 36.0], evaluation(5.0, 5.0))];
    let lab = study(&claims("50%", ""), &[&calibrations()[..], &new].concat());
    assert_says(&lab.run().stdout, "for all the claims of `both` at once");
    // Alone, each claim would have the radius 1.
    assert_eq!(cells(&lab, "calibration", "rank,radius"), ["2,2.0"; 2]);
    assert_eq!(
        cells(&lab, "verdicts", "lower,upper"),
        ["3.0,7.0", "3.0,7.0", "32.0,96.0", "4.0,68.0"]
    );
    assert_eq!(
        cells(&lab, "audit", "covered,jointly_covered"),
        ["true,true", "true,false", "true,true", "false,false"]
    );
    let method = &lab.json("out/leaderboard.json")["leaderboards"][0]["methods"][0];
    assert_eq!([&method["coverage"], &method["joint_coverage"]], [0.75, 0.5]);
}

#[test]
fn one_invalid_member_spoils_the_score_but_not_the_others_verdict() {
    let spoilt = [calibration(5.0, 5.0), evaluation(5.0, 5.0)].map(|own| with_h([1.0, -1.0], own));
    let lab = study(&claims("60%", ""), &[&calibrations()[..], &spoilt].concat());
    lab.run();
    // The scores are 1, 2, 3 and infinity.
    assert_eq!(cells(&lab, "calibration", "rank,radius"), ["3,3.0"; 2]);
    assert_eq!(cells(&lab, "verdicts", "verdict"), ["supported", "invalid"]);
    assert_eq!(cells(&lab, "audit", "covered,jointly_covered"), ["true,false", "false,false"]);
}

#[test]
fn a_claim_that_is_not_applicable_is_no_member() {
    let samples = [calibrations(), vec![evaluation(5.0, 5.0)]].concat();
    let lab = study(&claims("50%", "not_applicable \"Not released.\""), &samples);
    lab.run();
    assert_eq!(cells(&lab, "calibration", "claim,radius"), ["on_g,1.0"]);
}

#[test]
fn claims_in_one_unit_need_no_scale_and_other_names_stay_apart() {
    let member = |name, coordinate, joint| {
        let evidence = format!("evidence conformal(75%, joint = {joint})");
        claim(name, &format!("coordinate {coordinate}; focal [0 m, 10 m]; {evidence}"))
    };
    let claims = [
        member("a", "g", "odd"),
        member("b", "2 * g", "even"),
        member("c", "3 * g", "odd"),
        member("d", "4 * g", "even"),
    ];
    let lab = study(&claims, &[calibrations(), vec![evaluation(5.0, 5.0)]].concat());
    lab.run();
    assert_eq!(cells(&lab, "calibration", "radius"), ["6.0", "8.0", "6.0", "8.0"]);
}
