//! The library's contracts, for arrays that Python holds.

use std::path::PathBuf;

use common::diagnostic::{Diagnostics, Reported, count};
use itertools::Itertools;
use pyo3::prelude::*;

use super::arrays::{Fields, borrow};
use super::caller::{attend, exception};
use super::schema::Schema;
use crate::api::{self, Judgement, misfit};

/// Keeps the library's errors.
fn keep<T>(result: Result<T, Diagnostics>, diagnostics: &mut Diagnostics) -> Result<T, Reported> {
    result.map_err(|faults| {
        diagnostics.absorb(faults);
        Reported
    })
}

#[pyfunction]
pub(super) fn compile(python: Python, text: &str) -> PyResult<Contracts> {
    attend(python, None, |_, diagnostics| {
        let contracts = keep(api::compile(text), diagnostics)?;
        diagnostics.absorb(contracts.warnings().clone());
        Ok(Contracts(contracts))
    })
}

#[pyfunction]
pub(super) fn contracts(python: Python, study: PathBuf) -> PyResult<Contracts> {
    attend(python, None, |caller, diagnostics| {
        let objects = crate::run::objects(&study, caller, diagnostics)?;
        Ok(Contracts(api::Contracts::new(objects, Diagnostics::default())))
    })
}

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Contracts(api::Contracts);

#[pymethods]
impl Contracts {
    /// The object and the claim of each applicable one.
    fn names(&self) -> Vec<(&str, &str)> {
        let objects = self.0.objects.iter();
        let names = objects.flat_map(|object| {
            object.applicable().map(|own| (object.name.as_str(), own.claim.as_str()))
        });
        names.collect()
    }

    fn get(&self, python: Python, object: &str, claim: &str) -> PyResult<Contract> {
        self.0.get(object, claim).map(Contract).map_err(|faults| exception(python, faults))
    }
}

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Contract(api::Contract);

#[pymethods]
impl Contract {
    #[getter]
    fn schema(&self) -> Schema {
        Schema(self.0.object.clone())
    }

    fn calibrate(
        &self,
        python: Python,
        predictions: Fields,
        references: Fields,
        inputs: Fields,
        groups: Option<Vec<String>>,
    ) -> PyResult<Calibrated> {
        let none = Fields::new();
        let (predictions, references) = (borrow(&predictions, &none), borrow(&references, &inputs));
        attend(python, None, |_, diagnostics| {
            let calibrated = match &groups {
                Some(groups) => self.0.calibrate_groups(&predictions, &references, groups),
                None => self.0.calibrate(&predictions, &references),
            };
            let calibrated = keep(calibrated, diagnostics)?;
            diagnostics.push_all(calibrated.warning());
            Ok(Calibrated(calibrated))
        })
    }
}

/// A sample's estimate, lower and upper end, verdict, complement, margin and reason.
type Row = (f64, f64, f64, &'static str, Option<String>, f64, Option<String>);

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Calibrated(api::Calibrated);

#[pymethods]
impl Calibrated {
    #[getter]
    fn radius(&self) -> Option<f64> {
        self.0.radius()
    }

    /// S, and a row for each sample.
    fn judge(
        &self,
        python: Python,
        predictions: Fields,
        inputs: Fields,
        groups: Option<Vec<String>>,
    ) -> PyResult<(f64, Vec<Row>)> {
        let predictions = borrow(&predictions, &inputs);
        attend(python, None, |_, diagnostics| {
            let judged = keep(self.0.judge(&predictions), diagnostics)?;
            if judged.is_empty() {
                return Err(diagnostics.report(misfit("They hold no sample.")));
            }
            let support = match &groups {
                None => api::support(&judged, &(0..judged.len()).collect_vec()),
                Some(groups) if groups.len() == judged.len() => api::support(&judged, groups),
                Some(groups) => {
                    let (samples, labels) =
                        (count(judged.len(), "prediction"), count(groups.len(), "group label"));
                    let why = format!("There are {samples}, but {labels}.");
                    return Err(diagnostics.report(misfit(why)));
                }
            };
            Ok((support, judged.into_iter().map(row).collect()))
        })
    }
}

fn row(judgement: Judgement) -> Row {
    let Judgement { verdict, estimate, region, margin, complement, reason } = judgement;
    let [lower, upper] = region.unwrap_or([f64::NAN; 2]);
    let [estimate, margin] = [estimate, margin].map(|value| value.unwrap_or(f64::NAN));
    (estimate, lower, upper, verdict.name(), complement, margin, reason)
}
