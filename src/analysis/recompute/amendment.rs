//! One change to every contract, and the trials that follow from it.

use std::fmt;

use common::diagnostic::decimal;
use itertools::Itertools;
use lang::contract::{Contract, Criterion, Guarantee, Level, Standard};

use super::shortfalls::Shortfalls;
use crate::analysis::judged::TrialSet;
use crate::evidence::count_groups;
use crate::ranking::Scope;
use crate::study::{Role, Study, Subject};

/// A change to every claim's primary standard. A claim that it does not fit stays as it is.
pub(crate) enum ContractChange<'a> {
    Nothing,
    /// The focal set's ends move in by so many standard deviations, or out if that is negative.
    Boundary {
        shift: f64,
        /// By subject and applicable contract: the standard deviation of its validation truths.
        deviations: &'a [Vec<Option<f64>>],
    },
    /// Under selection, the false discovery rate becomes 1 minus this.
    Level(Level),
    Confidence(Level),
    /// Radii are multiplied by this.
    Widening(f64),
    /// The secondary standard of this name takes the primary's place.
    Secondary(String),
}

pub(crate) struct AmendedContracts<'a> {
    pub change: ContractChange<'a>,
    /// The amended contracts by subject and place. One that does not change is absent.
    contracts: Vec<Vec<Option<AmendedContract>>>,
}

struct AmendedContract {
    contract: Contract,
    /// Which of its standards counts.
    standard: usize,
}

impl ContractChange<'_> {
    /// A change to each of the levels that the study lists for its analyses.
    pub fn levels(study: &Study) -> Vec<Self> {
        let levels = study.comparisons.analysis.levels.iter().map(|level| level.0.clone());
        levels.unique_by(ToString::to_string).map(Self::Level).collect()
    }

    fn apply(&self, contract: &Contract, [subject, claim]: [usize; 2]) -> Option<AmendedContract> {
        let mut amended = AmendedContract { contract: contract.clone(), standard: 0 };
        let Contract { sets, standards, .. } = &mut amended.contract;
        match (self, &mut standards[0].guarantee) {
            (Self::Boundary { shift, deviations }, _) => {
                // The complements stay, since only support is read from these trials.
                let step = shift * deviations[subject][claim]?;
                let focal = &mut sets.as_mut()?.focal;
                focal.lower.at += step;
                focal.upper.at -= step;
            }
            (Self::Level(level), Guarantee::Conformal(region)) if region.level != *level => {
                region.level = level.clone();
            }
            (Self::Level(level), Guarantee::Selection { fdr }) if *fdr != level.complement() => {
                *fdr = level.complement();
            }
            (Self::Confidence(chance), Guarantee::Conformal(region))
                if region.confidence.is_none() && region.reweight.is_none() =>
            {
                region.confidence = Some(chance.clone());
            }
            (Self::Widening(factor), Guarantee::Conformal(_)) if *factor != 1.0 => {}
            (Self::Secondary(name), _) => {
                let found = standards.iter().position(|standard| standard.to_string() == *name);
                amended.standard = found.filter(|&place| place > 0)?;
            }
            _ => return None,
        }
        Some(amended)
    }
}

impl<'a> AmendedContracts<'a> {
    pub fn new(study: &Study, change: ContractChange<'a>) -> Self {
        let amend = |subject: &Subject| {
            let contracts = subject.object.applicable().enumerate();
            contracts.map(|(claim, contract)| change.apply(contract, [subject.id, claim])).collect()
        };
        Self { contracts: study.subjects.iter().map(amend).collect(), change }
    }

    /// Whether it changes a claim of the scope, and the study has the samples for it.
    pub fn suits(&self, scope: &Scope, shortfalls: &mut Shortfalls) -> bool {
        let (mut changes_a_claim, mut needed) = (false, None);
        for subject in &scope.subjects {
            let pairs = subject.object.applicable().zip(&self.contracts[subject.id]);
            for (contract, amended) in pairs.filter(|(contract, _)| scope.board.ranks(contract)) {
                if let Some(amended) = amended {
                    changes_a_claim = true;
                    needed = needed.max(shortage(subject, contract, amended.standard()));
                } else if matches!(self.change, ContractChange::Boundary { .. }) {
                    let lack = "a boundary is moved only where its validation truths vary";
                    shortfalls.note(&scope.name, lack);
                }
            }
        }
        if let Some(groups) = needed {
            let lack = format!("the variant \"{}\" needs {groups} calibration groups", self.change);
            shortfalls.note(&scope.name, format!("{lack} in each stratum"));
        }
        changes_a_claim && needed.is_none()
    }

    /// The `declared` trials, calibrated and judged again under the amended contracts.
    pub(in crate::analysis) fn trials<'t>(&'t self, declared: &TrialSet<'t>) -> TrialSet<'t> {
        let widening =
            if let ContractChange::Widening(factor) = self.change { factor } else { 1.0 };
        declared.map(|original| {
            let (subject, primary) = (original.trial.subject, original.trial.criterion);
            let amended = self.contracts[subject.id][primary.coordinate_column].as_ref();
            let criterion = amended.map_or(primary, |amended| amended.criterion(subject, primary));
            declared.again(original, criterion, original.artifact, widening)
        })
    }
}

impl AmendedContract {
    fn standard(&self) -> &Standard {
        &self.contract.standards[self.standard]
    }

    /// The columns are those of the standard that counts, which may have a scale of its own.
    fn criterion<'a>(&'a self, subject: &'a Subject, primary: Criterion) -> Criterion<'a> {
        let mut listed = subject.object.criteria();
        listed.retain(|criterion| criterion.coordinate_column == primary.coordinate_column);
        Criterion { contract: &self.contract, standard: self.standard(), ..listed[self.standard] }
    }
}

/// The groups that a standard needs, if a stratum has fewer, but enough for the primary one. Such a
/// variant would take all support away for a reason that has nothing to do with the methods.
fn shortage(subject: &Subject, contract: &Contract, standard: &Standard) -> Option<usize> {
    let too_few = contract.primary().groups_needed()..standard.groups_needed();
    let strata = subject.samples.strata(contract).divide(subject.samples.of(Role::Calibration));
    strata.iter().any(|samples| too_few.contains(&count_groups(samples))).then_some(too_few.end)
}

impl fmt::Display for ContractChange<'_> {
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
