//! What `design` finds, as `--format json` gives it.

use common::diagnostic::Diagnostics;
use serde::Serialize;
use serde_json::{Value, json};

use super::format::FORMAT;
use crate::design::Forecast;

#[derive(Default, Serialize)]
#[serde(transparent)]
pub(crate) struct DesignResult {
    pub claims: Vec<Forecast>,
}

/// `result` is absent if the study has a fault.
pub(crate) fn design_json(result: Option<&DesignResult>, diagnostics: Diagnostics) -> Value {
    json!({
        "format": FORMAT,
        "ok": result.is_some(),
        "claims": result.unwrap_or(&DesignResult::default()),
        "diagnostics": diagnostics.records(),
    })
}
