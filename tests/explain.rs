//! `claimc explain`, against the result files and closed forms.

use std::collections::BTreeSet;

use itertools::Itertools;
use ndarray::{Array1, ArrayD, IxDyn};
use regex_lite::Regex;

use crate::support::{Lab, Output, must_raise};

const SCALARS: &str = r#"schema s {
  field g: m stored "g[sample]"
  field spread: m stored "spread[sample]"
  accuracy relative_l2 of g
}
"#;

const STUDY: &str = "contracts = ['s.claim']\nbootstrap = { draws = 100 }\n\
    [[object]]\nname = 's'\nreference = 'reference.h5'\nsamples = 'samples.csv'\n\
    [[method]]\nname = 'M'\nartifacts = 'artifact.h5'\n";

fn claim(name: &str, clauses: &str) -> String {
    let clauses = clauses.replace("; ", "\n  ");
    format!("claim {name} {{\n  {clauses}\n  object s\n  assume \"A test.\"\n}}\n")
}

/// Role, stratum, truth and estimate. In `wet`, sample i < 19 has the error (i + 1) / 16, so the
/// radius at 90% is 18 / 16. The truths of the first two lie below 0.
fn samples() -> Vec<(&'static str, &'static str, f64, f64)> {
    let wet = (0..19).map(|i| {
        let truth = f64::from(i) / 4.0 - 0.5;
        ("calibration", "wet", truth, truth + f64::from(i + 1) / 16.0)
    });
    let others = [
        ("calibration", "dry", 5.0, 5.5),
        ("evaluation", "wet", 4.5, 5.0), // 20
        ("evaluation", "wet", 1.0, 0.75),
        ("evaluation", "wet", 3.0, -4.0),
        ("evaluation", "wet", 3.0, f64::NAN),
        ("evaluation", "dry", 5.0, 5.0),
        ("evaluation", "wet", 1.0, 1.125), // 25
        ("evaluation", "wet", 1.0, -0.5),
        ("fit", "wet", 1.0, 1.0),
    ];
    wet.chain(others).collect()
}

fn study(claims: &str, samples: &[(&str, &str, f64, f64)]) -> Lab {
    let lab = Lab::new();
    let rows =
        samples.iter().enumerate().map(|(id, sample)| format!("{id},{},{}\n", sample.0, sample.1));
    let [truths, estimates]: [Array1<f64>; 2] = [
        samples.iter().map(|sample| sample.2).collect(),
        samples.iter().map(|sample| sample.3).collect(),
    ];
    let spread = Array1::from_shape_fn(samples.len(), |id| [0.5, 2.0][id % 2]);
    lab.write("s.claim", SCALARS.to_owned() + claims)
        .write("samples.csv", format!("sample,role,regime\n{}", rows.collect::<String>()))
        .write("study.toml", STUDY)
        .dataset("reference.h5", "g", &truths)
        .dataset("reference.h5", "spread", &spread)
        .dataset("artifact.h5", "g", &estimates)
        .dataset("artifact.h5", "spread", &spread)
        .dataset("artifact.h5", "low", &(&estimates - 2.0))
        .dataset("artifact.h5", "high", &(&estimates + 1.0));
    lab
}

fn band(name: &str, evidence: &str) -> String {
    let sets = "focal (0 m, 10 m]; gap 1 m; stratum by regime";
    claim(name, &format!("coordinate g; {sets}; evidence {evidence}"))
}

fn attempt(lab: &Lab, flags: &str) -> Output {
    lab.claimc(&["explain", "study.toml"].into_iter().chain(flags.split_whitespace()).collect_vec())
}

/// On one line, since the text wraps.
fn explain(lab: &Lab, flags: &str) -> String {
    let output = attempt(lab, flags);
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stdout.split_whitespace().join(" ")
}

fn refusal(lab: &Lab, flags: &str) -> String {
    let output = attempt(lab, flags);
    assert_eq!((output.status, output.stdout.as_str()), (1, ""), "{flags}");
    output.stderr.split_whitespace().join(" ")
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

#[track_caller]
fn number_after(text: &str, pattern: &str) -> f64 {
    let found =
        Regex::new(&format!(r"{pattern}(-?\d+(?:\.\d+)?(?:e-?\d+)?)")).unwrap().captures(text);
    found.unwrap_or_else(|| panic!("no `{pattern}` in:\n{text}"))[1].parse().unwrap()
}

#[test]
fn every_verdict_under_every_standard_is_that_of_the_result_files() {
    let standards = "conformal(90%), conformal(80%, confidence = 90%), \
        conformal(90%, scale = spread), conformal(80%, joint = both), selection(fdr = 20%)";
    let other = "coordinate 2 * g; focal [3 m, inf); stratum by regime; \
        evidence conformal(80%, joint = both)";
    let lab = study(&(band("c", standards) + &claim("d", other)), &samples());
    let interval = "interval = { lower = { g = 'low[sample]', spread = 'spread[sample]' }, \
        upper = { g = 'high[sample]', spread = 'spread[sample]' } }";
    lab.write("study.toml", format!("{STUDY}{interval}")).run();

    let rows = lab.csv("out/verdicts.csv").into_iter().zip(lab.csv("out/audit.csv"));
    let by_sample =
        rows.into_group_map_by(|(row, _)| (row["claim"].clone(), row["sample"].clone()));
    let (mut verdicts, mut standards) = (BTreeSet::new(), BTreeSet::new());
    for ((claim, sample), rows) in by_sample {
        let text = explain(&lab, &format!("--claim {claim} --sample {sample}"));
        let parts = text.split("Verdict: ").skip(1).collect_vec();
        assert_eq!(parts.len(), rows.len(), "{text}");
        for (part, (row, audit)) in parts.into_iter().zip(rows) {
            assert!(part.starts_with(&format!("{}, under {}", row["verdict"], row["evidence"])));
            let numbers = [
                (&row["estimate"], "Estimate "),
                (&row["lower"], r"Region \["),
                (&row["upper"], r"Region \[\S+ m, "),
                (&row["margin"], "Margin "),
                (&row["p_value"], "P-value "),
                (&audit["truth"], "Truth "),
                (&audit["clearance"], "the clearance "),
                (&audit["directed_error"], "the directed error "),
            ];
            for (cell, pattern) in numbers.into_iter().filter(|(cell, _)| !cell.is_empty()) {
                let (expected, said) = (cell.parse::<f64>().unwrap(), number_after(part, pattern));
                assert!(
                    (said - expected).abs() <= 5e-6 * expected.abs(),
                    "{pattern}{cell}: {part}"
                );
            }
            if !row["margin"].is_empty() {
                let [margin, clearance, error, reach] =
                    ["Margin ", "clearance ", "error ", "reach "]
                        .map(|words| number_after(part, words));
                assert!((clearance + error - reach - margin).abs() < 1e-4, "{part}");
            }
            assert_eq!(part.contains("The region covers it."), audit["covered"] == "true");
            assert_eq!(part.contains("wrong direction"), audit["wrong_direction"] == "true");
            verdicts.insert(row["verdict"].clone());
            standards.insert(row["evidence"].clone());
        }
    }
    assert_eq!((verdicts.len(), standards.len()), (5, 7));
    // Twice the 16th error is the joint radius.
    let joint = "2 m, the score at rank 16 of 19 calibration groups in the stratum `wet` of \
        `regime`, counted from the least. It was set by the group `15`, on the claim `d`.";
    assert_says(
        &explain(&lab, "--claim c --sample 20"),
        &[joint, "own spread [3 m, 6 m], narrowed"],
    );
}

#[test]
fn what_would_change_a_verdict_follows_the_closed_form() {
    let lab = study(&band("c", "conformal(90%)"), &samples());
    // Eleven scores lie below 12 / 16. Rank 11 of 19 is 55%, and ceil(0.9 (20 + x)) ≤ 11 + x from 70.
    let unknown = [
        "Verdict: unknown",
        "Radius 1.125 m, the score at rank 18 of 19",
        "set by the group `17`.",
        "passes the lower end by 0.375 m and stays 8.125 m inside the upper end",
        "supported in (1.125 m, 8.875 m], after a rise of over 0.375 m",
        "refuted as `below` in (-inf, -2.125 m], after a fall of at least 2.875 m",
        "supported with a radius below 0.75 m, 0.375 m less",
        "supported from 0.1% to 55%; unknown from 55.1% to 95%; no-region from 95.1% to 99.9%",
        "11 would do as the radius. To be supported it takes 70 more calibration groups",
    ];
    assert_says(&explain(&lab, "--sample 21"), &unknown);
    let refuted =
        ["lies in the complement `below` (-inf, -1 m]", "a radius up to 3 m, 1.875 m more"];
    assert_says(&explain(&lab, "--sample 22"), &refuted);
    let no_region =
        ["rank 2 of 1 calibration group in the stratum `dry`", "With 8 more calibration"];
    assert_says(&explain(&lab, "--sample 24"), &no_region);
    let on_the_end = ["Verdict: unknown", "ends on the lower end, which is open"];
    assert_says(&explain(&lab, "--sample 25"), &on_the_end);
    assert_says(
        &explain(&lab, "--sample 26"),
        &["No radius decides it: every region holds -0.5 m"],
    );
}

#[test]
fn invalid_calibration_groups_are_named_and_counted() {
    let mut samples = samples();
    (0..3).for_each(|id| samples[id].3 = f64::NAN);
    // Sixteen are valid, and ceil(0.9 (20 + x)) ≤ 16 + x from 20.
    let phrases = ["in 3 groups: `0`, `1` and `2`", "With 20 more", "for 2 of the invalid groups"];
    assert_says(&explain(&study(&band("c", "conformal(90%)"), &samples), "--sample 20"), &phrases);
}

#[test]
fn a_group_is_as_bad_as_its_worst_sample() {
    let lab = study(&band("c", "conformal(90%), selection(fdr = 20%)"), &samples());
    let row = |(id, (role, regime, ..)): (usize, (&str, &str, f64, f64))| match id {
        3 | 18 => format!("{id},{role},{regime},twins\n"),
        20 | 23 => format!("{id},{role},{regime},spoilt\n"),
        _ => format!("{id},{role},{regime},own{id}\n"),
    };
    let rows = samples().into_iter().enumerate().map(row).join("");
    lab.write("samples.csv", format!("sample,role,regime,group\n{rows}"));
    let phrases = [
        "1.1875 m, the score at rank 18 of 18",
        "the group `twins`, through its sample 18.",
        "Verdict: unknown, under selection",
        "P-value 1, since its group `spoilt` has an invalid sample.",
    ];
    assert_says(&explain(&lab, "--sample 20"), &phrases);
    let twin = ["Its score is 0.25 m. Its group `twins` scores 1.1875 m"];
    assert_says(&explain(&lab, "--sample 3"), &twin);
}

#[test]
fn a_near_miss_gets_the_digits_that_show_it() {
    let mut samples = samples();
    samples[20].3 = 8.875 + 1e-8;
    let text = explain(&study(&band("c", "conformal(90%)"), &samples), "--sample 20");
    assert_says(&text, &["Verdict: unknown", "10.00000001 m]"]);
}

#[test]
fn a_run_bears_out_what_would_change_a_selection() {
    let verdict = |fdr: f64, estimate: f64| {
        let mut samples = samples();
        samples[26].3 = estimate;
        let lab = study(&band("c", &format!("selection(fdr = {fdr:.1}%)")), &samples);
        lab.run();
        let row = lab.csv("out/verdicts.csv").into_iter().find(|row| row["sample"] == "26");
        row.unwrap()["verdict"].clone()
    };
    let text = explain(&study(&band("c", "selection(fdr = 20%)"), &samples()), "--sample 26");
    assert_says(&text, &["0.2 = (1 + 3) / (19 + 1)", "Of 6 evaluation groups"]);
    let (depth, fdr) = (number_after(&text, "depth over "), number_after(&text, "supported is "));
    assert_eq!([verdict(20.0, depth), verdict(20.0, depth + 1e-9)], ["unknown", "supported"]);
    assert_eq!([verdict(fdr - 0.1, -0.5), verdict(fdr, -0.5)], ["unknown", "supported"]);
}

#[test]
fn a_sample_of_another_role_has_no_verdict() {
    let lab = study(&band("c", "conformal(90%)"), &samples());
    let setter = ["No verdict", "role `calibration`", "rank 18 of 19", "That score is the radius."];
    assert_says(&explain(&lab, "--sample 0017"), &setter);
    assert_says(&explain(&lab, "--sample 27"), &["No verdict", "role `fit`"]);
    lab.write("samples.csv", lab.read("samples.csv").replace("27,fit,wet\n", ""));
    assert_says(&explain(&lab, "--sample 27"), &["No verdict", "not in the samples table"]);
}

#[test]
fn a_flag_is_needed_only_where_there_is_a_choice() {
    let _codes = must_raise(&["which-verdict", "cannot-draw"]);
    let idle = claim(
        "idle",
        "not_applicable \"Too dry.\"; coordinate g; focal [0 m, 1 m]; evidence conformal(90%)",
    );
    let claims = band("first", "conformal(90%)") + &band("second", "conformal(50%)") + &idle;
    let lab = study(&claims, &samples());
    for seed in [3, 4] {
        std::fs::copy(lab.path("artifact.h5"), lab.path(&format!("seed{seed}.h5"))).unwrap();
    }
    lab.write("study.toml", STUDY.replace("'artifact.h5'", "'seed{seed}.h5'\nseeds = [3, 4]"));
    let each = explain(&lab, "--claim first --sample 20");
    assert_says(&each, &["Seed 3 supported", "Seed 4 supported"]);
    assert_says(&explain(&lab, "--claim first --sample 20 --seed 4"), &["from seed4.h5"]);
    for (flags, words) in [
        ("--sample 20", "the claims are `first` and `second`"),
        ("--claim frist --sample 20", "did you mean `first`?"),
        ("--claim idle --sample 20", "Too dry."),
        ("--claim first", "the evaluation samples are `20`, `21`"),
        ("--claim first --sample 99", "for the sample `99`"),
        ("--claim first --sample 20 --seed 5", "the seeds are `3` and `4`"),
        ("--claim first --sample 20 --draw a.svg", "say with `--seed`"),
        ("--claim first --sample 20 --seed 3 --draw a.svg", "no predicted field that varies"),
    ] {
        assert_says(&refusal(&lab, flags), &[words]);
    }
}

#[test]
fn it_obeys_the_lock_reads_no_other_evaluation_sample_and_writes_nothing() {
    let mut samples = samples();
    samples[21].2 = f64::NAN;
    let lab = study(&band("c", "conformal(90%)"), &samples);
    assert_eq!(lab.claimc(&["freeze", "study.toml"]).status, 0);
    let files = || lab.path("study.toml").parent().unwrap().read_dir().unwrap().count();
    let before = files();
    assert!(explain(&lab, "--sample 20").starts_with("Frozen"));
    assert_eq!(files(), before);
    assert_says(&refusal(&lab, "--sample 21"), &["reference.h5", "Sample 21"]);
    lab.write("s.claim", lab.read("s.claim").replace("10 m", "11 m"));
    assert_says(&refusal(&lab, "--sample 20"), &["--amend"]);
}

/// Two samples of a field `u` that is 0, but for one value of the prediction of the second.
fn field_study(schema: &str, coordinate: &str, shape: &[usize], spike: (&[usize], f64)) -> Lab {
    let lab = Lab::new();
    let mut values = ArrayD::<f64>::zeros(IxDyn(&[&[2], shape].concat()));
    lab.dataset("reference.h5", "u", &values);
    values[&[&[1], spike.0].concat()[..]] = spike.1;
    let sentence = r#""<script>1 & 2</script>""#;
    let clauses =
        format!("{sentence}; coordinate {coordinate}; focal [0 K, 1 K]; evidence conformal(50%)");
    let schema = format!("schema s {{\n{}\naccuracy relative_l2\n}}\n", schema.replace("; ", "\n"));
    lab.dataset("artifact.h5", "u", &values)
        .write("s.claim", schema + &claim("c", &clauses))
        .write("samples.csv", "sample,role\n0,calibration\n1,evaluation\n")
        .write("study.toml", STUDY);
    lab
}

fn drawing(lab: &Lab) -> String {
    explain(lab, "--draw u.svg");
    lab.read("u.svg")
}

/// The left, top, right and bottom of the first path that has these attributes.
fn bounds(svg: &str, attributes: &str) -> [f64; 4] {
    let element = svg.lines().find(|line| line.contains(attributes)).expect(attributes);
    let (mut xs, mut ys) = (vec![], vec![]);
    let steps = Regex::new(r"[ML]([\d.]+) ([\d.]+)|H([\d.]+)|V([\d.]+)").unwrap();
    for step in steps.captures_iter(element) {
        let number = |at: usize| step.get(at).map(|digits| digits.as_str().parse::<f64>().unwrap());
        xs.extend(number(1).or(number(3)));
        ys.extend(number(2).or(number(4)));
    }
    let [xs, ys] = [xs, ys].map(|places| places.into_iter().minmax().into_option().unwrap());
    [xs.0, ys.0, xs.1, ys.1]
}

/// Where a path lies in the first panel: its shares of the way across, and then of the way up.
#[track_caller]
fn assert_lies(svg: &str, attributes: &str, expected: [f64; 4]) {
    let ([left, top, right, bottom], path) =
        (bounds(svg, "class=\"frame\""), bounds(svg, attributes));
    let (across, up) = (|x| (x - left) / (right - left), |y| (bottom - y) / (bottom - top));
    let found = [across(path[0]), across(path[2]), up(path[3]), up(path[1])];
    // Places are written to a tenth of a pixel.
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3), "{found:?}");
}

const FOOTPRINT: &str = "class=\"footprint\"";
const GREATEST: &str = "fill=\"#fde725\"";

#[test]
fn a_map_puts_values_the_mask_and_the_footprint_in_their_places() {
    let schema = "axis x = cells(0 m, 4 m, 4); axis y = cells(0 m, 8 m, 8); \
        field u(x, y): K stored \"u[sample, y, x]\"; mask drop x > 3 m and y > 6 m";
    let lab =
        field_study(schema, "mean(u[x in [1 m, 2 m], y in [0 m, 4 m]])", &[8, 4], (&[5, 2], 3.0));
    let svg = drawing(&lab);
    assert_lies(&svg, FOOTPRINT, [0.25, 0.5, 0.0, 0.5]);
    assert_lies(&svg, GREATEST, [0.5, 0.75, 0.625, 0.75]);
    assert_lies(&svg, "class=\"masked\"", [0.75, 1.0, 0.75, 1.0]);
    assert_says(&svg, &[">u (K)<", ">y (m)<", "&lt;script&gt;1 &amp; 2"]);
    assert!(!svg.contains("<script"));

    lab.write("u.svg", "precious");
    assert_says(&refusal(&lab, "--draw u.svg"), &["exists already"]);
    assert_eq!(lab.read("u.svg"), "precious");
    assert_eq!(attempt(&lab, "--draw u.png").status, 2);
}

#[test]
fn one_axis_gives_curves_or_a_map_over_time() {
    let schema = "time t = nodes(0 s, 4 s, 5) given 1; axis x = cells(0 m, 4 m, 4); \
        field u(t, x): K stored \"u[sample, t, x]\"";
    let curves =
        drawing(&field_study(schema, "mean(u[t = 2 s, x > 2 m])", &[5, 4], (&[2, 0], f64::NAN)));
    assert_says(&curves, &["u at t = 2 s", "class=\"prediction\"", "Verdict: invalid"]);
    assert_lies(&curves, FOOTPRINT, [0.5, 1.0, 0.0, 1.0]);
    assert_lies(&curves, "class=\"not_finite\"", [0.0, 0.25, 0.0, 1.0]);

    let over_time = "max(u[t > 2 s, x = 0.5 m], over = t)";
    let map = drawing(&field_study(schema, over_time, &[5, 4], (&[1, 3], 1.0)));
    assert_lies(&map, FOOTPRINT, [0.0, 0.25, 0.5, 1.0]);
    assert_lies(&map, GREATEST, [0.75, 1.0, 0.0, 0.25]);
}

#[test]
fn a_volume_is_sliced_where_the_claim_looks_and_thinning_keeps_a_spike() {
    let schema = "axis x = cells(0 m, 3 m, 3); axis y = cells(0 m, 1 m, 512); \
        axis z = cells(0 m, 1 m, 4); field u(x, y, z): K stored \"u[sample, x, y, z]\"";
    let svg =
        drawing(&field_study(schema, "mean(u[x = 2.5 m])", &[3, 512, 4], (&[2, 257, 1], 1.0)));
    assert_says(&svg, &["u at x = 2.5 m", "each block of 4 × 1 points"]);
    assert_lies(&svg, GREATEST, [0.5, 0.5 + 1.0 / 128.0, 0.25, 0.5]);
}
