//! One change to every contract, and the trials that follow from it.

use std::fmt;

use common::diagnostic::decimal;
use engine::MeasurementTable;
use itertools::Itertools;
use lang::contract::{Contract, Criterion, Guarantee, Level, Standard};
use rayon::prelude::*;

use super::{Docket, Gaps, place};
use crate::analysis::Judged;
use crate::ranking::Scope;
use crate::study::{Role, Run, Study, Subject};
use crate::trial;
use crate::trial::Audited;

/// Each applies to a claim's primary standard. A claim that it does not fit stays as it is.
#[derive(Clone)]
pub(crate) enum Change<'a> {
    Nothing,
    /// The focal set's ends move in by so many spreads, or out if that is negative.
    Boundary {
        shift: f64,
        /// By subject and applicable contract: the standard deviation of its validation truths.
        spreads: &'a [Vec<Option<f64>>],
    },
    /// Under selection, the false discovery rate becomes 1 minus this.
    Level(Level),
    Confidence(Level),
    /// Radii are multiplied by this.
    Widening(f64),
    /// The secondary standard of this name takes the primary's place.
    Secondary(String),
}

pub(crate) struct Amendment<'a> {
    pub change: Change<'a>,
    judged: &'a Judged<'a>,
    /// By subject and applicable contract. Absent where nothing changes.
    contracts: Vec<Vec<Option<Amended>>>,
}

struct Amended {
    contract: Contract,
    /// Which of its standards counts.
    standard: usize,
}

impl Change<'_> {
    /// To each of the study's other levels.
    pub fn levels(study: &Study) -> Vec<Self> {
        let levels = study.comparisons.analysis.levels.iter().map(|own| own.0.clone());
        levels.unique_by(ToString::to_string).map(Self::Level).collect()
    }

    fn apply(&self, contract: &Contract, [subject, claim]: [usize; 2]) -> Option<Amended> {
        let mut amended = Amended { contract: contract.clone(), standard: 0 };
        let Contract { sets, standards, .. } = &mut amended.contract;
        match (self, &mut standards[0].guarantee) {
            (Self::Boundary { shift, spreads }, _) => {
                // The complements stay, since only support is read from these trials.
                let step = shift * spreads[subject][claim]?;
                let focal = &mut sets.as_mut()?.focal;
                focal.lower.at += step;
                focal.upper.at -= step;
            }
            (Self::Level(level), Guarantee::Conformal(own)) if own.level != *level => {
                own.level = level.clone();
            }
            (Self::Level(level), Guarantee::Selection { fdr }) if *fdr != level.complement() => {
                *fdr = level.complement();
            }
            (Self::Confidence(chance), Guarantee::Conformal(own)) if own.confidence.is_none() => {
                own.confidence = Some(chance.clone());
            }
            (Self::Widening(factor), Guarantee::Conformal(_)) if *factor != 1.0 => {}
            (Self::Secondary(name), _) => {
                let found = contract.standards.iter().position(|own| own.to_string() == *name);
                amended.standard = found.filter(|&own| own > 0)?;
            }
            _ => return None,
        }
        Some(amended)
    }
}

impl<'a> Amendment<'a> {
    pub fn new(judged: &'a Judged<'a>, change: Change<'a>) -> Self {
        let amend = |(index, subject): (usize, &Subject)| {
            let contracts = subject.object.applicable().enumerate();
            contracts.map(|(claim, contract)| change.apply(contract, [index, claim])).collect()
        };
        let contracts = judged.study.subjects.iter().enumerate().map(amend).collect();
        Self { change, judged, contracts }
    }

    /// Whether it changes a claim of the scope, and the study has the samples for it.
    pub fn suits(&self, scope: &Scope, gaps: &mut Gaps) -> bool {
        let (mut changes_a_claim, mut needed) = (false, None);
        for subject in &scope.subjects {
            let amended = &self.contracts[place(self.judged.study, subject)];
            let pairs = subject.object.applicable().zip(amended);
            for (contract, amended) in pairs.filter(|(own, _)| scope.board.ranks(own)) {
                if let Some(amended) = amended {
                    changes_a_claim = true;
                    needed = needed.max(shortage(subject, contract, amended.standard()));
                } else if matches!(self.change, Change::Boundary { .. }) {
                    let lack = "a boundary is moved only where its validation truths vary";
                    gaps.note(&scope.name, lack);
                }
            }
        }
        if let Some(groups) = needed {
            let lack = format!("the variant \"{}\" needs {groups} calibration groups", self.change);
            gaps.note(&scope.name, format!("{lack} in each stratum"));
        }
        changes_a_claim && needed.is_none()
    }

    pub fn docket(&self) -> Docket<'_> {
        let Judged { study, measured, .. } = self.judged;
        let of_subject = |index: usize| {
            let runs = study.subjects[index].runs.iter().zip(&measured[index].artifacts);
            runs.map(|(run, artifact)| self.retry(index, run, artifact)).collect()
        };
        Docket { study, trials: (0..measured.len()).into_par_iter().map(of_subject).collect() }
    }

    fn retry<'s>(
        &'s self,
        index: usize,
        run: &'a Run,
        artifact: &'a MeasurementTable,
    ) -> Vec<Audited<'s>> {
        let study = self.judged.study;
        let (subject, reference) = (&study.subjects[index], &self.judged.measured[index].reference);
        let all = trial::trials(study, subject, run, artifact, reference);
        let of_contract = |(column, amended): (usize, &'s Option<Amended>)| {
            let mut standards =
                all.iter().filter(|trial| trial.criterion.coordinate_column == column);
            let original = standards.nth(amended.as_ref().map_or(0, |amended| amended.standard));
            let original = original.expect("a run has a trial under each standard");
            let criterion = amended.as_ref().map_or(original.criterion, |amended| Criterion {
                contract: &amended.contract,
                standard: amended.standard(),
                ..original.criterion
            });
            let mut trial = original.again(criterion, artifact, reference);
            if let Change::Widening(factor) = self.change {
                trial.verdicts.widen(factor);
            }
            Audited::new(trial, artifact, reference)
        };
        self.contracts[index].iter().enumerate().map(of_contract).collect()
    }
}

impl Amended {
    fn standard(&self) -> &Standard {
        &self.contract.standards[self.standard]
    }
}

/// The groups that a standard needs, if a stratum has fewer, but enough for the primary one. Such a
/// variant would take all support away for a reason that has nothing to do with the methods.
fn shortage(subject: &Subject, contract: &Contract, standard: &Standard) -> Option<usize> {
    let too_few = contract.primary().groups_needed()..standard.groups_needed();
    let strata = subject.samples.strata(contract).divide(subject.samples.of(Role::Calibration));
    let mut sizes = strata.iter().map(|samples| samples.iter().unique_by(|own| own.group).count());
    sizes.any(|groups| too_few.contains(&groups)).then_some(too_few.end)
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("as declared"),
            Self::Boundary { shift, .. } => {
                let way = if *shift > 0.0 { "in" } else { "out" };
                write!(f, "boundary {way} by {} sd", decimal(shift.abs()))
            }
            Self::Level(level) => write!(f, "level {level}"),
            Self::Confidence(chance) => write!(f, "confidence {chance}"),
            Self::Widening(factor) => write!(f, "radius × {}", decimal(*factor)),
            Self::Secondary(name) => f.write_str(name),
        }
    }
}
