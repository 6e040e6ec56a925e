//! The result files that a page is made from. Any of them may be missing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostic;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::analysis::interventions::Interventions;
use crate::analysis::mechanism::Mechanism;
use crate::analysis::prediction::HeldOutPrediction;
use crate::analysis::robustness::Robustness;
use crate::evidence::Verdict;
use crate::folder::Warning;
use crate::results::excerpts::{
    CalibrationScores, Excerpt, Excerpts, RegionCase, Regions, evenly, share_of_points,
};
use crate::results::{Conditions, ContractsFile, ControlsFile, LeaderboardFile};

/// A file that is missing is empty or absent.
pub(crate) struct ResultFiles {
    pub(super) conditions: Conditions,
    pub(super) warnings: Vec<Warning>,
    pub(super) contracts: ContractsFile,
    pub(super) radii: Vec<RadiusRow>,
    pub(super) scores: Vec<Excerpt<CalibrationScores>>,
    pub(super) regions: Vec<Excerpt<Regions>>,
    pub(super) leaderboard: LeaderboardFile,
    pub(super) controls: Option<ControlsFile>,
    pub(super) robustness: Option<Robustness>,
    pub(super) mechanism: Option<Mechanism>,
    pub(super) interventions: Option<Interventions>,
    pub(super) prediction: Option<HeldOutPrediction>,
}

/// A row of `calibration.csv`.
#[derive(Deserialize)]
pub(super) struct RadiusRow {
    pub object: String,
    pub claim: String,
    pub method: String,
    pub seed: String,
    pub stratum: String,
    pub groups: String,
    pub rank: String,
    pub radius: Option<f64>,
    pub evidence: String,
}

impl ResultFiles {
    /// `find` tells where a file is, and is asked only for those that will be used.
    pub fn read(
        conditions: Conditions,
        warnings: Vec<Warning>,
        mut find: impl FnMut(&'static str) -> Option<PathBuf>,
    ) -> Result<Self, Diagnostic> {
        let regions = match find("regions.json") {
            Some(path) => excerpts(&path)?,
            None => if_found(find("verdicts.csv"), unaudited)?,
        };
        Ok(Self {
            conditions,
            warnings,
            regions,
            contracts: if_found(find("contracts.json"), json)?,
            radii: if_found(find("calibration.csv"), |path| rows(path)?.collect())?,
            scores: if_found(find("scores.json"), excerpts)?,
            leaderboard: if_found(find("leaderboard.json"), json)?,
            controls: if_found(find("controls.json"), json)?,
            robustness: if_found(find("robustness.json"), json)?,
            mechanism: if_found(find("mechanism.json"), json)?,
            interventions: if_found(find("interventions.json"), json)?,
            prediction: if_found(find("prediction.json"), json)?,
        })
    }
}

fn if_found<T: Default>(
    path: Option<PathBuf>,
    read: impl FnOnce(&Path) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    path.map_or(Ok(T::default()), |path| read(&path))
}

fn json<T: DeserializeOwned>(path: &Path) -> Result<T, Diagnostic> {
    let bytes = std::fs::read(path).map_err(|cause| Diagnostic::cannot_read(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| Diagnostic::cannot_read(path, cause))
}

fn excerpts<T: DeserializeOwned>(path: &Path) -> Result<Vec<Excerpt<T>>, Diagnostic> {
    Ok(json::<Excerpts<T>>(path)?.excerpts)
}

fn rows<T: DeserializeOwned>(
    path: &Path,
) -> Result<impl Iterator<Item = Result<T, Diagnostic>>, Diagnostic> {
    let fault = move |cause| Diagnostic::cannot_read(path, cause);
    let reader = csv::Reader::from_path(path).map_err(fault)?;
    Ok(reader.into_deserialize().map(move |row| row.map_err(fault)))
}

/// A row of `verdicts.csv`.
#[derive(Deserialize)]
struct UnauditedVerdict {
    object: String,
    claim: String,
    method: String,
    seed: Option<u64>,
    estimate: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    verdict: Verdict,
    evidence: String,
}

/// Until an audit writes `regions.json`, the same excerpts come from the verdicts, with no truths.
fn unaudited(path: &Path) -> Result<Vec<Excerpt<Regions>>, Diagnostic> {
    let mut excerpts: Vec<Excerpt<Regions>> = vec![];
    // A contract's first rows are those of its primary standard.
    let mut firsts = HashMap::new();
    for row in rows(path)? {
        let UnauditedVerdict {
            object,
            claim,
            method,
            seed,
            estimate,
            lower,
            upper,
            verdict,
            evidence,
        } = row?;
        let key = (object.clone(), claim.clone(), method.clone());
        let (place, primary) = firsts.entry(key).or_insert_with(|| {
            excerpts.push(Excerpt { object, claim, method, seed, content: Regions::default() });
            (excerpts.len() - 1, evidence.clone())
        });
        let excerpt = &mut excerpts[*place];
        if evidence != *primary {
            continue;
        }
        excerpt.content.verdicts[verdict as usize] += 1;
        if seed == excerpt.seed {
            let case = RegionCase { verdict, estimate, lower, upper, truth: None, covered: None };
            excerpt.content.cases.push(case);
        }
    }
    let most = share_of_points(excerpts.len());
    for Regions { samples, cases, .. } in excerpts.iter_mut().map(|excerpt| &mut excerpt.content) {
        *samples = cases.len();
        *cases = evenly(cases, most).cloned().collect();
    }
    Ok(excerpts)
}
