//! The samples table's other columns, as inputs and in the verdicts.

use super::*;
use crate::support::must_raise;

/// The claim is on `g` less a limit of the table. Its rows are not in the reference's order.
fn lab(table: &str) -> Lab {
    let samples = [calibration(5.0, 5.5), evaluation(5.0, 6.0), evaluation(5.0, 7.0)];
    let lab = study(
        &[claim("c", "coordinate g - w; focal [0 m, inf); evidence conformal(50%)")],
        &samples,
    );
    replace(&lab, "s.claim", "input w from table \"w\"", "input w: m from table \"Limit\"");
    lab.write("samples.csv", table);
    lab
}

const TABLE: &str = "sample,role,limit\n2,test,0.25\n0,calibration,1\n1,test,4.5\n";

#[test]
fn an_input_is_the_number_in_its_samples_row() {
    let european = "Sample;Role;LIMIT\r\n2;test;0,25\r\n0;calibration;1\r\n1;test;4,5\r\n";
    for table in [TABLE, european] {
        let lab = lab(table);
        lab.run();
        assert_eq!(cells(&lab, "verdicts", "estimate"), ["1.5", "6.75"]);
        assert_eq!(cells(&lab, "audit", "truth"), ["0.5", "4.75"]);
        assert!(lab.read("out/verdicts.csv").ends_with(",0.25\n"));
    }
}

#[test]
fn a_rerun_sees_another_number_or_unit() {
    let lab = lab(TABLE);
    lab.run();
    replace(&lab, "samples.csv", "4.5", "50").run();
    assert_eq!(cells(&lab, "verdicts", "estimate")[0], "-44.0");
    with_key(&lab, "units = { w = 'cm' }").run();
    assert_eq!(cells(&lab, "verdicts", "estimate")[0], "5.5");
}

#[test]
fn a_cell_that_is_no_number_is_named() {
    let _codes = must_raise(&["table-number"]);
    for cell in ["", "NaN", "4.5 m", "inf"] {
        assert_refused(&lab(&TABLE.replace("4.5", cell)), "has no finite number for sample 1");
    }
    assert_refused(
        &lab("sample,role,limit\n0,calibration,1\n1,test,\"1,234\"\n"),
        "could be 1.234 or 1234",
    );
    assert_refused(&lab(&TABLE.replace("limit", "limits")), "did you mean `limits`?");
    assert_refused(
        replace(&lab(TABLE), "study.toml", "samples = 'samples.csv'", ""),
        "with a column `Limit`",
    );
    lab(&TABLE.replace("2,test,0.25", "2,fit,")).run();
}

#[test]
fn the_other_columns_follow_those_of_the_verdicts() {
    let lab = lab(
        ",sample,role,limit,Verdict,note,note,=1\n0,2,test,0.25,good,\"a, b\",c,@x\n1,0,calibration,1\n2,1,test,4.5\n",
    );
    lab.run();
    let text = lab.read("out/verdicts.csv");
    let ends = text.lines().map(|line| line.rsplit("conformal(50%)").next().unwrap()).collect_vec();
    assert!(ends[0].ends_with(",evidence,limit,table.Verdict,note,table.note,'=1"), "{text}");
    assert_eq!(ends[1..], [",4.5,,,,", ",0.25,good,\"a, b\",c,'@x"]);
}

#[test]
fn beside_windows_an_inputs_file_lists_trajectories_or_windows() {
    let lab = study(
        &[claim("c", "coordinate u[t = 1] - k; focal [0, inf); evidence conformal(50%)")],
        &[],
    );
    let schema = "schema s {\ntime t = nodes(0, 1, 2)\nfield u(t) stored \"u[sample, t]\"\n\
                  input k stored \"k[sample]\"\nwindows(every = 2)\naccuracy rmse\n}\n";
    replace(&lab, "s.claim", SCHEMA, schema);
    let u = ndarray::array![[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 9.0]];
    lab.dataset("reference.h5", "u", &u).dataset(
        "artifact.h5",
        "u",
        &(u + 0.5).into_shape_with_order((4, 2)).unwrap(),
    );
    with_key(&lab, "inputs = 'k.csv'").write("samples.csv", "sample,role\n0,calibration\n1,test\n");
    for (table, estimates) in
        [("1,2\n0,1\n", ["4.5", "7.5"]), ("0/0,1\n0/1,1\n1/1,4\n1/0,3\n", ["3.5", "5.5"])]
    {
        lab.write("k.csv", format!("sample,k\n{table}")).run();
        assert_eq!(cells(&lab, "verdicts", "estimate"), estimates);
    }
}
