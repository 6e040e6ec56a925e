//! Studies of one known field. It stands once in calibration and once in evaluation, so that an
//! exact prediction has a radius of 0.

use hdf5::H5Type;
use itertools::Itertools;
use ndarray::{Array, ArrayD, Axis, Dimension, stack};

use super::{assert_close, claim, number, write_study};
use crate::support::{Lab, Row};

pub struct Known {
    pub lab: Lab,
    schema: String,
}

pub fn twice<T: Clone, D: Dimension>(values: &Array<T, D>) -> ArrayD<T> {
    let values = values.view().into_dyn();
    stack(Axis(0), &[values.clone(), values]).unwrap()
}

impl Known {
    /// The schema's clauses are separated by semicolons.
    pub fn new(clauses: &str) -> Self {
        let lab = Lab::new();
        lab.write("samples.csv", "sample,role\n0,calibration\n1,evaluation\n");
        write_study(&lab, "");
        Self {
            lab,
            schema: format!(
                "schema s {{\n  {}\n  accuracy nrmse\n}}\n",
                clauses.replace("; ", "\n  ")
            ),
        }
    }

    pub fn field<D: Dimension>(self, name: &str, values: Array<f64, D>) -> Self {
        self.predicted(name, values.clone(), values)
    }

    pub fn predicted<D: Dimension>(
        self,
        name: &str,
        reference: Array<f64, D>,
        prediction: Array<f64, D>,
    ) -> Self {
        self.lab.dataset("reference.h5", name, &twice(&reference));
        self.lab.dataset("artifact.h5", name, &twice(&prediction));
        self
    }

    /// An axis or a map.
    pub fn grid<T: H5Type + Clone, D: Dimension>(self, name: &str, values: Array<T, D>) -> Self {
        self.lab.dataset("reference.h5", name, &values);
        self
    }

    /// Each claim is a coordinate and the clauses of its sets.
    pub fn declare(&self, claims: &[(&str, &str)]) -> &Lab {
        let text = |(i, (coordinate, sets)): (usize, &(&str, &str))| {
            claim(
                &format!("c{i:02}"),
                "s",
                &format!("coordinate {coordinate}; {sets}; evidence conformal(50%)"),
            )
        };
        self.lab
            .write("s.claim", self.schema.clone() + &claims.iter().enumerate().map(text).join(""))
    }

    pub fn verdict(&self, coordinate: &str) -> Row {
        self.declare(&[(coordinate, "focal [0, inf)")]).run();
        self.lab.csv("out/verdicts.csv").remove(0)
    }

    #[track_caller]
    pub fn assert_values(&self, expected: &[(&str, f64)]) {
        let claims = expected.iter().map(|&(coordinate, _)| (coordinate, "focal [0, inf)"));
        self.declare(&claims.collect_vec()).run();
        for (row, (coordinate, value)) in self.lab.csv("out/verdicts.csv").iter().zip_eq(expected) {
            println!("{coordinate}");
            assert_close(number(row, "estimate"), *value);
        }
    }

    /// Each of `cases` is the clauses of some sets, and a verdict followed by any complement.
    #[track_caller]
    pub fn assert_claim(&self, coordinate: &str, value: f64, cases: &[(&str, &str)]) {
        self.declare(&cases.iter().map(|&(sets, _)| (coordinate, sets)).collect_vec()).run();
        for (row, (sets, verdict)) in self.lab.csv("out/verdicts.csv").iter().zip_eq(cases) {
            assert_close(number(row, "estimate"), value);
            assert_eq!(
                format!("{} {}", row["verdict"], row["complement"]).trim(),
                *verdict,
                "{sets}"
            );
        }
    }
}
