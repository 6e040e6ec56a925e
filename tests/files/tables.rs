//! Estimates of single numbers, above all in CSV files.

use std::path::Path;

use itertools::Itertools;
use ndarray::Array2;

use super::plate::{
    ERRORS, assert_close, assert_refused, fixture, fixtures, refusal, roles, rows_of,
};
use crate::support::Lab;

const CONTRACT: &str = r#"
schema wing {
  field drag stored "drag[sample]"
  field stalls stored "stalls[sample]"
  accuracy relative_l2
}
claim low {
  object     wing
  assume     "None."
  coordinate drag + 100 * stalls
  focal      (-inf, 25.4]
  evidence   conformal(80%)
}"#;

fn stalls(sample: usize) -> f64 {
    f64::from(sample.is_multiple_of(3))
}

/// The coordinate, for a sample whose drag is off by a quarter of `error`.
fn coordinate(sample: usize, error: f64) -> f64 {
    (10.0 * sample as f64 + 10.0 + error) / 4.0 + 100.0 * stalls(sample)
}

fn lab(reference: &Path, artifact: &Path) -> Lab {
    let lab = Lab::new();
    let study = format!(
        "contracts = ['wing.claim']\nbootstrap.draws = 20\n\
         [[object]]\nname = 'wing'\nsamples = 'roles.csv'\nreference = {reference:?}\n\
         [[method]]\nname = 'model'\nartifacts = {artifact:?}\n"
    );
    lab.write("wing.claim", CONTRACT).write("roles.csv", roles()).write("study.toml", study);
    let rows = (0..12).map(|id| format!("{id},{},{}", 2.5 * (id + 1) as f64, stalls(id)));
    lab.write("truth.csv", format!("sample,drag,stalls\n{}", rows.format("\n")));
    lab
}

fn assert_verdicts(lab: &Lab) {
    lab.run();
    // The radius is 0.75, and the estimates are 14.75, 117.5, 20.75, 21.75, 125.25, 28 and 29.5.
    let rows = rows_of(lab, "verdicts", "model");
    assert_eq!(rows.iter().map(|row| &row["verdict"][..1]).join(""), "srssrrr", "{rows:?}");
    for (row, sample) in rows.iter().zip(5..) {
        assert_close(row, "upper", coordinate(sample, ERRORS[sample]) + 0.75);
    }
}

#[test]
fn every_file_gives_the_same_verdicts_and_serves_as_the_reference() {
    for name in fixtures("scalars") {
        assert_verdicts(&lab("truth.csv".as_ref(), &fixture(&name)));
        let lab = lab(&fixture(&name), "truth.csv".as_ref());
        lab.run();
        let rows = rows_of(&lab, "audit", "model");
        assert_eq!(rows.len(), 7);
        for row in rows {
            let sample: usize = row["sample"].parse().unwrap();
            assert_close(&row, "truth", coordinate(sample, ERRORS[sample]));
        }
    }
}

#[test]
fn a_column_has_its_fields_name_wherever_the_reference_keeps_the_field() {
    let lab = lab("truth.h5".as_ref(), &fixture("scalars/pandas.csv"));
    let packed = CONTRACT.replace("drag[sample]", "p[sample, 0]");
    lab.write("wing.claim", packed.replace("stalls[sample]", "p[sample, 1]"));
    let truth = Array2::from_shape_fn((12, 2), |(id, at)| [2.5 * (id + 1) as f64, stalls(id)][at]);
    assert_verdicts(lab.dataset("truth.h5", "p", &truth));

    // A method that names its own column is not given another.
    lab.write("study.toml", lab.read("study.toml") + "stored.drag = 'estimate[sample]'");
    assert_refused(&lab, "there is no column `estimate`");
}

/// Samples 7 and 8 have these cells as their drag, and the others have whole numbers.
fn with_cells(separator: char, cells: [&str; 2]) -> Lab {
    let row = |id: usize| {
        let cell = cells.get(id.wrapping_sub(7)).unwrap_or(&"1");
        format!("{id}{separator}{cell}{separator}0")
    };
    let header = ["Sample", "drag", "stalls"].join(&separator.to_string());
    let lab = lab("truth.csv".as_ref(), "model.csv".as_ref());
    lab.write(
        "model.csv",
        format!("Run 3, final\n\n{header}\n{}\n\n", (0..12).map(row).join("\n")),
    );
    lab
}

#[test]
fn a_number_is_read_by_the_notation_that_its_column_shows() {
    for (separator, cells, expected) in [
        (';', ["1,234", "0,5"], 1.234),
        (';', ["1.234", "0.5"], 1.234),
        (';', ["1.234", "2.345,5"], 1234.0),
        (';', ["−1\u{202f}234,5", "2"], -1234.5),
        (';', ["1,5E-03", "2"], 0.0015),
        (';', ["(1.234,5)", "2"], -1234.5),
        (',', ["0.25-", "2"], -0.25),
        (',', ["1.234", "2"], 1.234),
        (',', ["\"1,234\"", "0.5"], 1234.0),
        (',', ["\"1,234\"", "\"0,125\""], 1.234),
        ('\t', [" 1,234,567 ", "2"], 1234567.0),
    ] {
        let lab = with_cells(separator, cells);
        lab.run();
        assert_close(&rows_of(&lab, "verdicts", "model")[2], "estimate", expected);
    }
}

#[test]
fn a_number_that_could_mean_two_things_is_refused() {
    for (separator, cells, words) in [
        (';', ["1,234", "2"], "line 11, `1,234` could be 1.234 or 1234"),
        (';', ["2", "1.234"], "line 12, `1.234` could be 1.234 or 1234"),
        (',', ["\"1,234\"", "2.345"], "`1,234` could be 1.234 or 1234"),
        (';', ["0,5", "0.5"], "a decimal point in line 12 (`0.5`), and a decimal comma in line 11"),
        (',', ["0,5", "2"], "line 11 has more cells than the header"),
        (',', ["\"0.5", "2"], "a quote in line 11 is never closed"),
    ] {
        assert_refused(&with_cells(separator, cells), words);
    }
}

#[test]
fn ditto_marks_are_refused_by_line() {
    for cells in [["\"", "\""], ["\",\"", "2"]] {
        assert_refused(&with_cells(',', cells), "a quote in line 11 joins the cells");
    }
}

#[test]
fn a_table_of_savetxt_is_read() {
    for (header, separator) in
        [("sample,drag,stalls", ","), ("sample,drag,stalls", " "), ("sample drag stalls", " ")]
    {
        let row = |id: usize| {
            let drag = coordinate(id, ERRORS[id]) - 100.0 * stalls(id);
            [id as f64, drag, stalls(id)].map(|cell| format!("{cell:.4}e+00")).join(separator)
        };
        let text =
            format!("# Each sample has a row\n# {header}\n{}\n", (0..12).map(row).join("\n"));
        assert_verdicts(lab("truth.csv".as_ref(), "model.csv".as_ref()).write("model.csv", text));
    }
}

#[test]
fn a_cell_with_no_number_spoils_its_sample_alone() {
    let lab = with_cells(',', ["tensor(0.5)", ""]);
    lab.run();
    let rows = rows_of(&lab, "verdicts", "model");
    let invalid = rows.iter().filter(|row| row["verdict"] == "invalid").collect_vec();
    assert_eq!(invalid.iter().map(|row| &row["sample"]).collect_vec(), ["7", "8"]);
    assert!(invalid[0]["reason"].contains("line 11 has `tensor(0.5)`, which is not a number"));
}

#[test]
fn a_table_needs_each_id_once() {
    let lab = lab("truth.csv".as_ref(), "model.csv".as_ref());
    assert_refused(lab.write("model.csv", ",drag,stalls\n0,1,0\n"), "index_label=\"sample\"");
    assert_refused(
        lab.write("model.csv", "sample,drag,stalls\n0,1,0\n,1,0"),
        "line 3 has no `sample`",
    );
    lab.write("truth.csv", lab.read("truth.csv") + "\n07,1,0");
    assert_refused(&lab, "lists the sample 7 twice");
}

/// Letters outside ASCII are never guessed at, whether a table lists samples or holds data.
#[test]
fn a_table_gives_the_same_result_in_any_encoding_or_is_refused_by_line() {
    for name in ["roles.csv", "truth.csv", "model.csv"] {
        let lab = lab("truth.csv".as_ref(), "model.csv".as_ref());
        lab.write("model.csv", std::fs::read(fixture("scalars/pandas.csv")).unwrap());
        let text = format!("Wing\nÉtude at 20 °C\n{}", lab.read(name));
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        assert_verdicts(lab.write(name, &text));
        assert_verdicts(lab.write(name, format!("\u{feff}{text}")));
        assert_verdicts(lab.write(name, utf16.flat_map(u16::to_le_bytes).collect_vec()));

        // These letters have the same numbers in Windows-1252 as in Unicode.
        let windows_1252 = text.chars().map(|letter| u8::try_from(letter).unwrap()).collect_vec();
        let message = refusal(lab.write(name, windows_1252)).to_lowercase();
        for words in [name, "line 2", "is not utf-8 text", "save"] {
            assert!(message.contains(words), "{message}");
        }
    }
}
