//! The public API: what it returns, and what it refuses.

use claimc::ndarray::{Array, Array1, Array2, Array3, Dimension, array, s};
use claimc::{Arrays, Calibrated, Contract, Contracts, Diagnostics, Float, Verdict};

use crate::support::codes::observe_all;
use crate::support::must_raise;

const ROD: &str = r#"
schema rod {
  time t = nodes(0 s, 2 s, 3) given 1
  axis x = cells(0 m, 1 m, 2)
  field T(t, x): K stored "T[sample, t, x]"
  input k stored "k[sample]"
  accuracy nrmse
}"#;

const WARM: &str = "coordinate mean(T[t = last])\nfocal [300 K, 320 K]\ngap 5 K";

fn compile(schema: &str, clauses: &str) -> Result<Contracts, Diagnostics> {
    let common = "object rod\nassume \"A test.\"\nevidence conformal(75%)";
    claimc::compile(&format!("{schema}\nclaim warm {{\n{common}\n{clauses}\n}}"))
}

fn contract(clauses: &str) -> Contract {
    compile(ROD, clauses).unwrap().get("rod", "warm").unwrap()
}

/// One sample for each temperature, which it has throughout.
fn rods(temperatures: &[f64]) -> Array3<f64> {
    Array3::from_shape_fn((temperatures.len(), 3, 2), |(sample, ..)| temperatures[sample])
}

fn arrays<T: Float, D: Dimension>(values: &Array<T, D>) -> Arrays<'_> {
    Arrays::new().field("T", values.view())
}

/// Against references at 300 K.
fn calibrated(predicted: &[f64]) -> Calibrated {
    let references = rods(&vec![300.0; predicted.len()]);
    contract(WARM).calibrate(&arrays(&rods(predicted)), &arrays(&references)).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Diagnostics>, naming: &[&str]) {
    let diagnostics = result.unwrap_err();
    observe_all(&diagnostics);
    let message = diagnostics.to_string();
    assert!(naming.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_judgement_has_the_numbers_behind_its_verdict() {
    let calibrated = calibrated(&[301.0, 298.0, 300.5]);
    assert_eq!(calibrated.radius(), Some(2.0));
    let judged = calibrated.judge(&arrays(&rods(&[305.0, 319.0, 293.0, f64::NAN]))).unwrap();
    let facts = judged.iter().map(|j| {
        (j.verdict, j.estimate, j.region, j.margin, j.complement.as_deref(), j.reason.is_some())
    });
    assert_eq!(
        facts.collect::<Vec<_>>(),
        [
            (Verdict::Supported, Some(305.0), Some([303.0, 307.0]), Some(3.0), None, false),
            (Verdict::Unknown, Some(319.0), Some([317.0, 321.0]), Some(-1.0), None, false),
            (Verdict::Refuted, Some(293.0), Some([291.0, 295.0]), Some(-9.0), Some("below"), false),
            (Verdict::Invalid, None, None, None, None, true),
        ]
    );
}

fn under(evidence: &str) -> Result<Contract, Diagnostics> {
    let claim = format!("claim warm {{\nobject rod\n{WARM}\nevidence {evidence}\n}}");
    claimc::compile(&format!("{ROD}\n{claim}"))?.get("rod", "warm")
}

#[test]
fn a_scale_is_honoured_and_may_read_an_input() {
    let contract = under("conformal(75%, scale = k), selection(fdr = 10%)").unwrap();
    let (predicted, references) = (rods(&[301.0, 298.0, 304.0]), rods(&[300.0; 3]));
    let k = array![0.5, 2.0, 8.0];
    let references = arrays(&references).input("k", k.view());
    let calibrated = contract.calibrate(&arrays(&predicted), &references).unwrap();
    assert_eq!(calibrated.radius(), Some(2.0));
    let (new, k) = (rods(&[310.0; 2]), array![3.0, 0.0]);
    let judged = calibrated.judge(&arrays(&new).input("k", k.view())).unwrap();
    assert_eq!(judged[0].region, Some([304.0, 316.0]));
    assert_eq!(judged[1].verdict, Verdict::Invalid);
}

#[test]
fn a_primary_standard_that_needs_a_study_is_refused() {
    assert_refused(under("selection(fdr = 10%), conformal(75%)"), &["`selection`", "study"]);
    assert_refused(under("conformal(75%, joint = state)"), &["`joint`", "study"]);
}

#[test]
fn no_region_says_why() {
    for (predicted, why) in
        [(&[][..], "few"), (&[300.0, 300.0], "few"), (&[300.0, 300.0, f64::NAN], "invalid")]
    {
        let calibrated = calibrated(predicted);
        let judgement = calibrated.judge(&arrays(&rods(&[310.0]))).unwrap().remove(0);
        assert_eq!((calibrated.radius(), judgement.region), (None, None));
        assert_eq!((judgement.verdict, judgement.estimate), (Verdict::NoRegion, Some(310.0)));
        assert!(judgement.reason.unwrap().contains(why));
    }
}

#[test]
fn groups_count_once_with_their_worst_sample() {
    let (predicted, references) =
        (rods(&[301.0, 302.0, 303.0, 309.0, 301.0, 301.0, 301.0]), rods(&[300.0; 7]));
    let (predicted, references) = (arrays(&predicted), arrays(&references));
    let radius = |groups: &[u8]| {
        contract(WARM).calibrate_groups(&predicted, &references, groups).unwrap().radius()
    };
    assert_eq!(
        [radius(b"abcdefg"), radius(b"abcabca"), radius(b"abababa")],
        [Some(3.0), Some(9.0), None]
    );
}

#[test]
fn any_view_of_either_precision_will_do() {
    let calibrated = calibrated(&[300.0; 3]);
    let estimates = |arrays: Arrays| -> Vec<f64> {
        calibrated
            .judge(&arrays)
            .unwrap()
            .iter()
            .map(|judgement| judgement.estimate.unwrap())
            .collect()
    };
    let whole =
        Array3::from_shape_fn((2, 3, 2), |(sample, t, x)| (100 * sample + 10 * t + x) as f64);
    let transposed = whole.t().as_standard_layout().into_owned();
    for view in
        [whole.view(), whole.slice(s![.., 1.., ..]), whole.slice(s![.., .., ..;-1]), transposed.t()]
    {
        assert_eq!(estimates(Arrays::new().field("T", view)), [20.5, 120.5]);
    }
    let one = array![7.0];
    assert_eq!(estimates(Arrays::new().field("T", one.broadcast((2, 3, 2)).unwrap())), [7.0, 7.0]);
    assert_eq!(estimates(arrays(&Array3::from_elem((1, 3, 2), 0.1f32))), [f64::from(0.1f32)]);
    assert!(estimates(arrays(&rods(&[]))).is_empty());
}

#[test]
fn inputs_never_come_from_a_predictions_fields() {
    let contract = contract("coordinate k * mean(T[t = last] - initial(T))\nfocal [0, inf)");
    let (k, references) = (Array1::from_elem(3, 2.0), rods(&[300.0; 3]));
    let predicted = rods(&[301.0; 3]);
    let calibrated =
        contract.calibrate(&arrays(&predicted), &arrays(&references).input("k", k.view())).unwrap();
    assert_eq!(calibrated.radius(), Some(2.0));

    let with_k = arrays(&predicted).input("k", k.view());
    assert_refused(calibrated.judge(&with_k), &["`T`", "add it to the inputs"]);
    let given = rods(&[290.0; 3]);
    for frames in [given.view(), given.slice(s![.., ..1, ..])] {
        let judged = calibrated.judge(&with_k.clone().input("T", frames)).unwrap();
        assert_eq!(judged[0].estimate, Some(22.0));
    }
    assert_refused(calibrated.judge(&arrays(&predicted).input("T", given.view())), &["`k`"]);
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    let _codes = must_raise(&["arrays"]);
    let (calibrated, good) = (calibrated(&[300.0; 3]), rods(&[300.0; 3]));
    assert_refused(calibrated.judge(&Arrays::new()), &["`T`"]);
    assert_refused(calibrated.judge(&Arrays::new().field("Temp", good.view())), &["`Temp`"]);
    assert_refused(calibrated.judge(&arrays(&Array3::<f64>::zeros((3, 3, 5)))), &["(3, 3, 5)"]);
    assert_refused(calibrated.judge(&arrays(&Array2::<f64>::zeros((3, 2)))), &["(3, 2)"]);
    assert_refused(calibrated.judge(&arrays(&claimc::ndarray::arr0(1.0))), &["`T`"]);
    assert_refused(calibrated.judge(&arrays(&good).input("k", array![1.0].view())), &["samples"]);
}

#[test]
fn calibration_needs_one_sound_reference_for_each_prediction() {
    let (contract, good) = (contract(WARM), rods(&[300.0; 3]));
    let good = arrays(&good);
    assert_refused(
        contract.calibrate(&good, &arrays(&rods(&[300.0; 2]))),
        &["3 predictions", "2 references"],
    );
    assert_refused(contract.calibrate_groups(&good, &good, &[0, 1]), &["2 group"]);
    assert_refused(
        contract.calibrate(&good, &arrays(&rods(&[300.0, f64::NAN, 300.0]))),
        &["1", "`T`"],
    );
}

#[test]
fn compiling_reports_every_fault_and_keeps_warnings() {
    assert_refused(
        compile(ROD, "coordinate mean(Temp[t = last]) + pressure\nfocal [0, inf)"),
        &["`Temp`", "`pressure`"],
    );
    assert!(compile(ROD, WARM).unwrap().warnings().is_empty());
    let doubtful = compile(ROD, "coordinate fraction(T[t = last] > 0)\nfocal [35, inf)").unwrap();
    assert!(doubtful.warnings().to_string().contains("35"));
}

#[test]
fn an_unknown_name_is_answered_with_the_nearest() {
    let _codes = must_raise(&["no-contract"]);
    let contracts = compile(ROD, WARM).unwrap();
    assert_refused(contracts.get("rods", "warm"), &["`rods`", "`rod`"]);
    assert_refused(contracts.get("rod", "worm"), &["`worm`", "`warm`"]);
}

#[test]
fn what_needs_a_study_is_refused() {
    let _codes = must_raise(&["needs-study"]);
    let get = |schema: &str, clauses: &str| compile(schema, clauses).unwrap().get("rod", "warm");
    assert_refused(get(ROD, &format!("{WARM}\nstratum by regime")), &["strata"]);
    assert_refused(get(ROD, &format!("{WARM}\nnot_applicable \"Why.\"")), &["not applicable"]);
    assert_refused(get(ROD, "coordinate mean(T[t = last])\nfocal [pilot(50%), inf)"), &["pilots"]);
    assert_refused(get(&ROD.replace("cells(0 m, 1 m, 2)", "points(\"x\")"), WARM), &["grid"]);
}

#[test]
fn the_types_can_cross_threads() {
    let calibrated = calibrated(&[301.0; 3]);
    let judge = move || calibrated.judge(&arrays(&rods(&[310.0]))).map(|judged| judged[0].verdict);
    assert_eq!(std::thread::spawn(judge).join().unwrap().unwrap(), Verdict::Supported);
}

#[test]
fn a_references_predicted_frame_does_not_pass_for_the_given_one() {
    let text = "schema s {\n time t = nodes(0, 1, 2) given 1\n field T(t) stored \"T[sample, t]\"\n \
                accuracy nrmse\n}\nclaim rises {\n object s\n coordinate T[t = last] / initial(T)\n \
                focal [1, inf)\n evidence conformal(50%)\n}";
    let contract = claimc::compile(text).unwrap().get("s", "rises").unwrap();
    let (predicted, last, whole) = (array![[6.0]], array![[4.0]], array![[1.0, 4.0]]);
    let [predicted, last, whole] =
        [&predicted, &last, &whole].map(|own| Arrays::new().field("T", own.view()));
    assert_eq!(contract.calibrate(&predicted, &whole).unwrap().radius(), Some(2.0));
    assert_refused(contract.calibrate(&predicted, &last), &["`T`", "add it to the inputs"]);
}
