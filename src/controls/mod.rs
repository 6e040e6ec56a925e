//! Tests of the endpoint itself: can a near-exact artifact decide each claim, do meaningless ones
//! fail to, and do the real methods' regions behave as they should?
//!
//! Every artifact here is made of arrays, and goes through the same evaluator, calibration and rule
//! as a method's. The oracle's cases come from the fit and validation roles alone.

mod artifact;
mod attainability;
mod binomial;
mod cases;
mod dispersion;
mod gates;
mod oracle;
mod pool;
mod search;
mod specificity;
mod stand_ins;
mod synthetic;
mod zone;

pub(crate) use artifact::Control;
pub(crate) use attainability::{AttainabilityRecord, Attainment};
pub(crate) use binomial::{Counts, Estimate, RISK, ThresholdOutcome, coverage_at_worst};
use cases::CaseFinder;
pub(crate) use dispersion::{SpreadRecord, perturbed_spreads};
use engine::BadSample;
pub(crate) use gates::GateRecord;
pub(crate) use oracle::CASES;
use oracle::{ContractTest, test_contract};
pub(crate) use pool::{ReferencePool, SourcesRecord};
pub(crate) use specificity::{LEAST_SEPARATION, SpecificityRecord};
pub(crate) use stand_ins::{
    BoardControls, Corruption, MethodControls, StandInRows, board_controls,
};

/// How the objects that have been tested so far fare under the oracle and the controls.
#[derive(Default)]
pub(crate) struct OracleTests {
    pub sources: Vec<SourcesRecord>,
    pub attainability: Vec<AttainabilityRecord>,
    tests: Vec<ContractTest>,
}

impl OracleTests {
    /// Tests the object with this `index`, and calls `advance` after each contract.
    pub fn add(
        &mut self,
        pools: &[ReferencePool],
        index: usize,
        advance: impl Fn(),
    ) -> Result<(), BadSample> {
        let (pool, donor) = (&pools[index], donor(pools, index));
        let testable = pools.iter().filter(|pool| !pool.sources.is_empty());
        let contracts = testable.map(|pool| pool.subject.object.applicable().count()).sum();
        for (claim, contract) in pool.subject.object.applicable().enumerate() {
            let test = test_contract(&CaseFinder::new(pool, claim, contract), donor)?;
            self.attainability.push(AttainabilityRecord::new(pool, contract, &test, contracts));
            self.tests.push(test);
            advance();
        }
        [pool].into_iter().chain(donor).for_each(|pool| pool.reference.clear());
        let swapped_with = donor.map(|donor| donor.subject.object.name.clone());
        self.sources.push(SourcesRecord { swapped_with, ..pool.counts.clone() });
        Ok(())
    }

    pub fn specificity(&self) -> Vec<SpecificityRecord> {
        Control::ALL.map(|control| SpecificityRecord::pooled(control, &self.tests)).into()
    }
}

/// The next object that has sources: of another family, if there is one. An object that has none
/// itself is not tested, and needs no donor.
fn donor<'a>(pools: &'a [ReferencePool], index: usize) -> Option<&'a ReferencePool<'a>> {
    let pool = Some(&pools[index]).filter(|pool| !pool.sources.is_empty())?;
    let others = pools[index + 1..].iter().chain(&pools[..index]);
    let able = others.filter(|other| !other.sources.is_empty());
    able.min_by_key(|other| other.subject.object.family == pool.subject.object.family)
}
