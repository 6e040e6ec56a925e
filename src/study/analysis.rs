//! The study's `[analysis]` table and its contrasts.

use std::collections::BTreeMap;

use common::diagnostic::Diagnostic;
use itertools::Itertools;
use lang::contract::{Level, Number};
use serde::Deserialize;

use super::board::{Board, unknown_name};
use super::file::{SpannedText, StudyFile};
use super::{Budget, Method};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Analysis {
    /// Accuracies that differ by less than this are equivalent.
    pub q_band: Positive,
    /// The least difference in support that matters.
    pub least_s: Positive,
    /// How far a claim's boundary is moved, in standard deviations of its validation truths.
    pub boundary_shift: Positive,
    /// The other levels that are tried.
    pub levels: Vec<OtherLevel>,
    /// Each is a frontier: the most that a method may cost in some parts of its budget.
    pub budgets: Vec<Frontier>,
    /// By what factor the evidence is widened.
    pub widening: Positive,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            q_band: Positive(0.003),
            least_s: Positive(0.05),
            boundary_shift: Positive(0.1),
            levels: OtherLevel::try_from(0.9).into_iter().collect(),
            budgets: vec![],
            widening: Positive(1.5),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Positive(pub f64);

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (value > 0.0 && value.is_finite()).then_some(Self(value)).ok_or("not positive")
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct OtherLevel(pub Level);

impl TryFrom<f64> for OtherLevel {
    type Error = &'static str;

    /// By way of its decimals, so that 0.9 is nine tenths.
    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let exact = Number::parse(&value.to_string()).and_then(|number| number.exact().cloned());
        exact.and_then(Level::new).map(Self).ok_or("not a level")
    }
}

/// By the part of a budget.
#[derive(Clone, Deserialize)]
#[serde(try_from = "BTreeMap<String, f64>")]
pub(crate) struct Frontier(pub BTreeMap<String, f64>);

impl TryFrom<BTreeMap<String, f64>> for Frontier {
    type Error = &'static str;

    fn try_from(caps: BTreeMap<String, f64>) -> Result<Self, Self::Error> {
        let is_sound =
            |(part, cap): (&String, &f64)| Budget::PARTS.contains(&&**part) && *cap >= 0.0;
        (!caps.is_empty() && caps.iter().all(is_sound))
            .then_some(Self(caps))
            .ok_or("not a frontier")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ContrastEntry {
    methods: Vec<SpannedText>,
    leaderboard: Option<SpannedText>,
    q_band: Option<Positive>,
    least_s: Option<Positive>,
}

/// The lead of one method over another, on a leaderboard's support.
#[derive(Clone)]
pub(crate) struct Contrast {
    pub methods: [usize; 2],
    pub leaderboard: String,
    pub q_band: f64,
    pub least_s: f64,
}

impl ContrastEntry {
    pub fn resolve(
        entry: &toml::Spanned<Self>,
        file: &StudyFile,
        methods: &[Method],
        boards: &[Board],
    ) -> Result<Contrast, Diagnostic> {
        let own = entry.get_ref();
        let names = methods.iter().map(|method| method.name.as_str()).collect_vec();
        let find = |name: &SpannedText| {
            let found = names.iter().position(|known| known == name.get_ref());
            found.ok_or_else(|| unknown_name(file, name, "method", &names))
        };
        let fault = |title: &str| Diagnostic::error("contrast", title).at(&file.span(entry), "");
        let pair: Vec<_> = own.methods.iter().map(find).try_collect()?;
        let pair = <[usize; 2]>::try_from(pair).ok().filter(|[a, b]| a != b).ok_or_else(|| {
            fault("a contrast takes two different methods").help("write `methods = [\"A\", \"B\"]`")
        })?;
        let board_names = boards.iter().map(|board| board.name.as_str()).collect_vec();
        if let Some(name) =
            own.leaderboard.as_ref().filter(|n| !board_names.contains(&&**n.get_ref()))
        {
            return Err(unknown_name(file, name, "leaderboard", &board_names));
        }
        let fits = |board: &&Board| {
            own.leaderboard.as_ref().is_none_or(|name| *name.get_ref() == board.name)
                && pair.iter().all(|method| board.methods.contains(method))
        };
        let board = boards.iter().filter(fits).exactly_one().map_err(|found| {
            match found.map(|board| &board.name).next() {
                None => fault("this contrast has no leaderboard that ranks both its methods")
                    .help("declare a `[[leaderboard]]` whose `methods` has both, and name that"),
                Some(name) => fault("several leaderboards rank both these methods")
                    .help(format!("name one, as in `leaderboard = \"{name}\"`")),
            }
        })?;
        Ok(Contrast {
            methods: pair,
            leaderboard: board.name.clone(),
            q_band: own.q_band.unwrap_or(file.analysis.q_band).0,
            least_s: own.least_s.unwrap_or(file.analysis.least_s).0,
        })
    }
}
