//! Tests of the endpoint itself: can a near-exact artifact decide each claim, do meaningless ones
//! fail to, and do the real methods' regions behave as they should?
//!
//! Every artifact here is made of arrays, and goes through the same evaluator, calibration and rule
//! as a method's. The oracle's cases come from the fit and validation roles alone.

mod artifact;
mod attainability;
mod bench;
mod binomial;
mod dispersion;
mod evidence;
mod forge;
mod gates;
mod hunt;
mod probe;
mod ranked;
mod specificity;
mod stock;
mod zone;

pub(crate) use artifact::Control;
pub(crate) use attainability::{Attainability, Outcome, RESOLVED};
use bench::Bench;
pub(crate) use binomial::{Counts, RISK, Rate, Standing};
pub(crate) use dispersion::{Dispersed, Perturbation};
use engine::BadSample;
pub(crate) use evidence::{Demand, Judge};
pub(crate) use gates::{Gate, Gates, gates};
use lang::contract::Object;
pub(crate) use probe::{CASES, Regime};
pub(crate) use ranked::Corruption;
pub(crate) use specificity::{LEAST_SEPARATION, Specificity};
pub(crate) use stock::{Account, Stock};

/// All that `claimc controls` finds.
pub(crate) struct Controls<'a> {
    pub objects: Vec<Tested<'a>>,
    pub boards: Vec<Board>,
    pub dispersions: Vec<Dispersed>,
}

/// One object under the oracle and the controls.
pub(crate) struct Tested<'a> {
    pub object: &'a Object,
    pub account: Account,
    /// The object whose references serve as the task-swapped artifacts.
    pub donor: Option<&'a Object>,
    pub contracts: Vec<Attainability<'a>>,
}

/// One leaderboard's gates, and its support under the stand-ins.
pub(crate) struct Board {
    pub name: String,
    pub null_support: f64,
    /// Absent if one of its objects has no sources.
    pub typical_support: Option<f64>,
    pub entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub method: String,
    pub support: f64,
    /// In the order of [`Corruption::ALL`].
    pub corrupted_support: Vec<f64>,
    pub gates: Gates,
}

impl<'a> Controls<'a> {
    pub fn contracts(&self) -> impl Iterator<Item = &Attainability<'a>> {
        self.objects.iter().flat_map(|tested| &tested.contracts)
    }

    pub fn specificity(&self) -> [Specificity; 4] {
        let probes = || self.contracts().map(|attainability| &attainability.probe);
        Control::ALL.map(|control| Specificity::pooled(control, probes()))
    }
}

/// Tests the object with this `index`, and calls `advance` after each contract.
pub(crate) fn test<'a>(
    stocks: &'a [Stock<'a>],
    index: usize,
    advance: impl Fn(),
) -> Result<Tested<'a>, BadSample> {
    let (stock, donor) = (&stocks[index], donor(stocks, index));
    let object = &stock.subject.object;
    let has_sources = !stock.sources.is_empty();
    let testable = stocks.iter().filter(|stock| !stock.sources.is_empty());
    let among = testable.map(|stock| stock.subject.object.applicable().count()).sum();
    let mut contracts = vec![];
    for (claim, contract) in object.applicable().enumerate() {
        let probe = probe::probe(&Bench::new(stock, claim, contract), index, donor)?;
        contracts.push(Attainability { object, contract, probe, has_sources, among });
        advance();
    }
    [stock].into_iter().chain(donor).for_each(|stock| stock.reference.clear());
    let donor = donor.filter(|_| has_sources).map(|donor| &donor.subject.object);
    Ok(Tested { object, account: stock.account, donor, contracts })
}

/// The next object that has sources: of another family, if there is one.
fn donor<'a>(stocks: &'a [Stock<'a>], index: usize) -> Option<&'a Stock<'a>> {
    let family = &stocks[index].subject.object.family;
    let others = stocks[index + 1..].iter().chain(&stocks[..index]);
    let able = others.filter(|stock| !stock.sources.is_empty());
    able.min_by_key(|stock| stock.subject.object.family == *family)
}
