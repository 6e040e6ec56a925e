//! Forecasts by start and lead, against a series whose value is the square of its day's number.
//! `python/tests/test_forecasts.py` holds them against xarray.

use itertools::Itertools;
use ndarray::{Array1, Array2, Array3};

use crate::support::{Lab, must_raise};

const DAYS: [(&str, &str); 1] = [("units", "days since 2001-01-01")];
const SCHEMA: &str = "schema s {\ntime lead = nodes(1 day, 4 day, 4)\nfield u(lead) stored \"u[date]\"\naccuracy rmse\n}\n";
const SPLIT: &str =
    "split = { calibration = ['2001-01', '2001-02'], evaluation = ['2001-03', '2001-04'] }";

fn claim(name: &str, coordinate: &str) -> String {
    format!(
        "claim {name} {{\nobject s\nassume \"A test.\"\n{coordinate}\nevidence conformal(90%)\n}}\n"
    )
}

fn write_truth(lab: &Lab, file: &str, days: &[f64], attributes: &[(&str, &str)]) {
    lab.dataset(file, "u", &Array1::from_iter(days.iter().map(|day| day * day)));
    lab.coordinate(file, "time", days.to_vec(), attributes);
}

/// The forecast is too high by its lead in days.
fn lab(keys: &str) -> Lab {
    let (lab, days) = (Lab::new(), (0..120).map(f64::from).collect_vec());
    write_truth(&lab, "truth.h5", &days, &DAYS);
    let forecast =
        Array2::from_shape_fn((120, 5), |(start, lead)| ((start + lead).pow(2) + lead) as f64);
    lab.dataset("m.h5", "u", &forecast).coordinate("m.h5", "time", days, &DAYS);
    lab.coordinate("m.h5", "step", [0.0, 24.0, 48.0, 72.0, 96.0], &[("units", "hours")]);
    lab.write(
        "s.claim",
        SCHEMA.to_owned()
            + &claim("c", "for L = 1 day, 3 day\ncoordinate u[lead = L]\nfocal [7000, inf)"),
    );
    let object = format!("[[object]]\nname = 's'\nreference = 'truth.h5'\n{keys}\n");
    lab.write(
        "study.toml",
        format!("contracts = ['s.claim']\n{object}[[method]]\nname = 'm'\nartifacts = 'm.h5'\n"),
    );
    lab
}

fn replace(lab: &Lab, file: &str, old: &str, new: &str) {
    lab.write(file, lab.read(file).replace(old, new));
}

#[test]
fn a_start_has_a_role_only_if_all_its_frames_lie_in_the_period() {
    let lab = lab(SPLIT);
    assert!(lab.run().stdout.contains("the guarantee is approximate"));
    let radii = lab.csv("out/calibration.csv");
    let radii =
        radii.iter().map(|row| ["claim", "groups", "radius"].map(|it| &*row[it])).collect_vec();
    assert_eq!(radii, [["c[L = 1 day]", "55", "1.0"], ["c[L = 3 day]", "55", "3.0"]]);
    let audit = lab.csv("out/audit.csv");
    let ends = [&audit[0], &audit[audit.len() - 1]].map(|row| [&*row["sample"], &*row["truth"]]);
    assert_eq!(ends, [["2001-03-01", "3600.0"], ["2001-04-26", "13924.0"]]);
    let page = lab.read("out/report.html");
    assert!(
        page.contains("Radius, against L (day)") && page.contains("the guarantee is approximate")
    );
}

#[test]
fn windows_and_spells_have_their_closed_forms() {
    let lab = lab(SPLIT);
    let cases = [
        ("max(mean(u, window = 2 day), over = lead)", "0", (62.0 * 62.0 + 63.0 * 63.0) / 2.0),
        ("min(sum(u, window = 3 day), over = lead)", "0", f64::from(60 * 60 + 61 * 61 + 62 * 62)),
        (
            "sum(min(u, window = 2 day, every = 2 day), over = lead)",
            "0",
            f64::from(60 * 60 + 62 * 62),
        ),
        ("longest(u > 3650)", "1 day", 3.0),
        ("longest((u > 0)[lead < 2 day or lead > 2 day])", "1 day", 2.0),
        ("longest(max(u, window = 2 day, every = 2 day) > 3650)", "1 day", 4.0),
        (
            "max(sum(max(u, window = 2 day, every = 2 day), window = 4 day), over = lead)",
            "0",
            f64::from(61 * 61 + 63 * 63),
        ),
        ("u[lead = linear(30 h)]", "0", 0.75 * 3600.0 + 0.25 * 3721.0),
    ];
    let claims = cases.iter().enumerate().map(|(at, (coordinate, least, _))| {
        claim(&format!("c{at}"), &format!("coordinate {coordinate}\nfocal [{least}, inf)"))
    });
    lab.write("s.claim", SCHEMA.to_owned() + &claims.collect::<String>()).run();
    let firsts = lab.csv("out/audit.csv").into_iter().filter(|row| row["sample"] == "2001-03-01");
    let truths = firsts.map(|row| row["truth"].parse::<f64>().unwrap()).collect_vec();
    assert_eq!(truths, cases.map(|(.., truth)| truth));
}

#[test]
fn the_stages_give_what_one_run_gives() {
    let lab = lab(SPLIT);
    lab.run();
    for stage in [
        &["freeze"][..],
        &["calibrate", "--out", "staged"],
        &["verdict", "--out", "staged"],
        &["audit", "--out", "staged"],
    ] {
        let output = lab.claimc(&[&stage[..1], &["study.toml"], &stage[1..]].concat());
        assert_eq!(output.status, 0, "{}", output.stderr);
    }
    for file in ["verdicts.csv", "audit.csv"] {
        assert_eq!(lab.read(&format!("out/{file}")), lab.read(&format!("staged/{file}")));
    }
    replace(&lab, "study.toml", "'2001-02'", "'2001-02-20'");
    assert_ne!(lab.claimc(&["run", "study.toml", "--out", "again"]).status, 0);
}

#[test]
fn a_sample_is_explained_by_its_date_in_any_spelling() {
    let lab = lab(SPLIT);
    let explain = |sample| {
        lab.claimc(&["explain", "study.toml", "--claim", "c[L = 3 day]", "--sample", sample])
    };
    insta::assert_snapshot!(explain("2001-03-02 00:00").stdout + &explain("2001-02-27").stderr);
}

#[test]
fn the_mean_of_the_members_is_the_prediction() {
    let lab = lab(SPLIT);
    let members = Array3::from_shape_fn((120, 2, 4), |(start, member, lead)| {
        ((start + lead + 1).pow(2) + 4 * member) as f64
    });
    replace(&lab, "study.toml", "'m.h5'", "'e.h5'\nstored = { u = 'u[sample, member, lead]' }");
    lab.dataset("e.h5", "u", &members).coordinate("e.h5", "time", (0..120).map(f64::from), &DAYS);
    lab.coordinate("e.h5", "lead", [1.0, 2.0, 3.0, 4.0], &[("units", "days")]).run();
    let radii = lab.csv("out/calibration.csv");
    assert!(radii.iter().any(|row| row["evidence"] == "native(90%)"));
    assert!(
        radii
            .iter()
            .filter(|row| row["evidence"] == "conformal(90%)")
            .all(|row| row["radius"] == "2.0")
    );
}

#[test]
fn bad_input_gets_its_cause() {
    let _codes = must_raise(&["period", "block", "left-out-starts", "object-key"]);
    let told = |lab: &Lab| lab.claimc(&["check", "study.toml", "--data"]).stderr;
    let mut text = String::new();
    for keys in [
        SPLIT.replace("2001-03", "2001-02-28"),
        SPLIT.replace("'2001-03', '2001-04'", "'2001-04', '2001-03'"),
        SPLIT.replace("'2001-03', '2001-04'", "'2002', '2003'"),
        SPLIT.replace("2001-02", "2001-02-30"),
        "split = { calibration = ['2001-01', '2001-02'], evaluation = 10 }".into(),
        format!("{SPLIT}\nstarts = '1 month'"),
        format!("{SPLIT}\nblock = '2 day'"),
        format!("{SPLIT}\nblock = {{ column = 'run' }}"),
        format!("{SPLIT}\ngroup = 'index'"),
    ] {
        text += &format!("----- {keys}\n{}", told(&lab(&keys)));
    }
    let days = (0..120).map(f64::from).collect_vec();
    for (name, days, attributes) in [
        ("a repeated stamp", [&days[..50], &days[49..]].concat(), &DAYS[..]),
        ("a gap", [&days[..70], &days[71..]].concat(), &DAYS),
        ("another calendar", days.clone(), &[DAYS[0], ("calendar", "noleap")]),
        ("no dates", days.clone(), &[]),
    ] {
        let lab = lab(SPLIT);
        write_truth(&lab, "other.h5", &days, attributes);
        replace(&lab, "study.toml", "truth.h5", "other.h5");
        text += &format!("----- {name}\n{}", told(&lab));
    }
    for (name, leads) in
        [("no lead coordinate", None), ("an absent lead", Some([1.0, 2.0, 3.0, 5.0]))]
    {
        let lab = lab(SPLIT);
        lab.dataset("bare.h5", "u", &Array2::<f64>::ones((120, 4))).coordinate(
            "bare.h5",
            "time",
            days.clone(),
            &DAYS,
        );
        leads.map(|leads| lab.coordinate("bare.h5", "lead", leads, &[("units", "days")]));
        replace(&lab, "study.toml", "m.h5", "bare.h5");
        text += &format!("----- {name}\n{}", told(&lab));
    }
    insta::assert_snapshot!(text);
}
