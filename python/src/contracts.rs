//! The library's contracts, for arrays that Python holds.

use std::path::PathBuf;

use claimc::{Judgement, api, commands};
use pyo3::prelude::*;

use super::arrays::{Fields, borrow};
use super::caller::{call, exception};
use super::labels::Schema;

#[pyfunction]
pub(super) fn compile(python: Python, text: &str) -> PyResult<Contracts> {
    call(python, None, |_, log| {
        let contracts = api::compile(text)?;
        log.absorb(contracts.warnings().clone());
        Ok(Contracts(contracts))
    })
}

#[pyfunction]
pub(super) fn contracts(python: Python, study: PathBuf) -> PyResult<Contracts> {
    call(python, None, |_, log| commands::contracts(&study, log).map(Contracts))
}

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Contracts(api::Contracts);

#[pymethods]
impl Contracts {
    fn names(&self) -> Vec<(&str, &str)> {
        self.0.names()
    }

    fn dependent(&self) -> Vec<&str> {
        self.0.dependent()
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
        Schema { object: self.0.object.clone(), reference: Default::default(), units: [].into() }
    }

    #[getter]
    fn digest(&self) -> String {
        self.0.digest()
    }

    fn restore(&self, python: Python, state: api::CalibrationState) -> PyResult<Calibrated> {
        self.0.restore(state).map(Calibrated).map_err(|faults| exception(python, faults))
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
        call(python, None, |_, log| {
            let calibrated = match &groups {
                Some(groups) => self.0.calibrate_groups(&predictions, &references, groups),
                None => self.0.calibrate(&predictions, &references),
            }?;
            log.warn(calibrated.warning());
            Ok(Calibrated(calibrated))
        })
    }
}

/// A sample's estimate, lower and upper end, verdict, complement, margin and reason.
type Row = (f64, f64, f64, String, Option<String>, f64, Option<String>);

#[pyclass(frozen, module = "claimc._core")]
pub(super) struct Calibrated(api::Calibrated);

#[pymethods]
impl Calibrated {
    #[getter]
    fn radius(&self) -> Option<f64> {
        self.0.radius()
    }

    #[getter]
    fn effective_groups(&self) -> Option<f64> {
        self.0.effective_groups()
    }

    fn state(&self) -> api::CalibrationState {
        self.0.state()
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
        call(python, None, |_, _| {
            let judged = self.0.judge(&predictions)?;
            let support = api::support(&judged, groups.as_deref())?;
            Ok((support, judged.into_iter().map(row).collect()))
        })
    }
}

fn row(judgement: Judgement) -> Row {
    let Judgement { verdict, estimate, region, margin, complement, reason, .. } = judgement;
    let [lower, upper] = region.unwrap_or([f64::NAN; 2]);
    let [estimate, margin] = [estimate, margin].map(|value| value.unwrap_or(f64::NAN));
    (estimate, lower, upper, verdict.to_string(), complement, margin, reason)
}
