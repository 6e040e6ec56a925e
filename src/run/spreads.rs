//! Measures each member of a run's ensemble, and keeps two quantiles of each claim's coordinate.

use common::ReadError;
use common::diagnostic::{Diagnostic, count, sentence};
use engine::{BadSample, Evaluator, MeasurementTable, MemoryBudget, Rows, Shared, Source};
use itertools::Itertools;
use lang::contract::quantile;
use lang::plan::Plan;

use super::Workshop;
use crate::data::Files;
use crate::study::{Run, Spread, Study, Subject};

/// How many coordinates of members are held at once: 128 MiB.
const MOST_VALUES: usize = 1 << 24;

/// One run's members. No reference is within its reach.
pub(super) struct Members<'a> {
    subject: &'a Subject,
    run: &'a Run,
    spread: Spread,
    inputs: Option<&'a Files<'a>>,
    plan: Plan,
    /// For each coordinate of the plan.
    quantiles: Vec<[f64; 2]>,
}

impl<'a> Members<'a> {
    /// Nothing for a run that has only its estimates.
    pub fn of(subject: &'a Subject, run: &'a Run, inputs: Option<&'a Files<'a>>) -> Option<Self> {
        let (spread, object) = (run.spread()?, &subject.object);
        let criteria = object.native_criteria();
        let coordinates = criteria.iter().map(|own| (own.contract, &own.contract.coordinate.term));
        let levels = criteria.iter().filter_map(|own| own.standard.conformal());
        let quantiles = levels.map(|own| spread.quantiles(&own.level)).collect();
        let plan = Plan::of_coordinates(&object.schema, coordinates);
        Some(Self { subject, run, spread, inputs, plan, quantiles })
    }

    fn open(&self, member: usize) -> Result<Files<'a>, ReadError> {
        let Subject { reference, object, .. } = self.subject;
        Files::artifact(&self.run.path, &self.run.member(member), reference, &object.schema)
    }

    /// Why the file does not hold these members, as far as its headers tell.
    pub fn header_fault(&self) -> Option<ReadError> {
        let holds = |member: usize| {
            let files = self.open(member)?;
            let first = (0..self.subject.reference.ids.len()).find(|&at| files.lacks(at).is_none());
            first.map_or(Ok(()), |sample| files.check_headers(sample))
        };
        let members = self.spread.members();
        if self.spread != Spread::Interval && holds(members).is_ok() {
            return Some(ReadError::of_file(format!(
                "its ensemble has more than the {members} `members` of the study"
            )));
        }
        holds(0).and_then(|()| holds(members - 1)).err()
    }

    fn empty(&self) -> MeasurementTable {
        MeasurementTable::new(self.subject.reference.ids.len(), 2 * self.quantiles.len())
    }

    /// A table with the lower and the upper quantile of each native criterion in turn.
    pub fn measure(&self, samples: &[usize]) -> Result<MeasurementTable, BadSample> {
        let mut table = self.empty();
        self.measure_into(&mut table, samples, |_, _| ()).map(|()| table)
    }

    /// The same, by way of the ledgers.
    pub fn recall(
        &self,
        samples: &[usize],
        workshop: &Workshop,
    ) -> Result<MeasurementTable, BadSample> {
        let ends = [0, self.spread.members() - 1].map(|member| self.open(member));
        let (Some(ledgers), [Ok(first), Ok(last)]) = (&workshop.ledgers, &ends) else {
            return self.measure(samples);
        };
        let inputs = self.inputs.map(Files::fingerprint);
        let key = serde_json::json!([
            self.plan,
            self.quantiles,
            first.fingerprint(),
            last.fingerprint(),
            inputs
        ]);
        let ledger = ledgers.ledger(&["spread", &key.to_string()]);
        let mut table = self.empty();
        for rows in ledger.read(table.columns() + 1) {
            table.insert_where(rows, |sample| sample < self.subject.reference.ids.len());
        }
        let lacking = samples.iter().copied().filter(|&sample| !table.has(sample)).collect_vec();
        // A record that cannot be written is only measured again.
        let keep = |rows: &Rows, lasting| drop(ledger.append(rows, lasting));
        self.measure_into(&mut table, &lacking, keep).map(|()| table)
    }

    /// `keep` gets the rows that could be read, and whether they are lasting.
    fn measure_into(
        &self,
        table: &mut MeasurementTable,
        samples: &[usize],
        keep: impl Fn(&Rows, bool),
    ) -> Result<(), BadSample> {
        if let Some(fault) = self.header_fault() {
            table.insert(Rows::unread(samples, table.columns(), &fault));
            return Ok(());
        }
        let per_sample = self.spread.members() * self.quantiles.len().max(1);
        for samples in samples.chunks((MOST_VALUES / per_sample).max(1)) {
            table.insert(self.rows(samples, &keep)?);
        }
        Ok(())
    }

    fn rows(&self, samples: &[usize], keep: impl Fn(&Rows, bool)) -> Result<Rows, BadSample> {
        let claims = self.quantiles.len();
        // By sample and claim, each member's coordinate.
        let mut coordinates = vec![vec![]; samples.len() * claims];
        let mut faults = vec![None; samples.len()];
        let (mut were_read, mut lasting) = (true, true);
        for member in 0..self.spread.members() {
            let files = self.open(member);
            let table = self.measure_member(&files, samples)?;
            were_read &= samples.iter().all(|&sample| table.was_read(sample));
            lasting &= !files.iter().chain(self.inputs).any(Files::reads_other_files);
            for (at, &sample) in samples.iter().enumerate() {
                if let Some(fault) = table.fault(sample) {
                    faults[at].get_or_insert_with(|| {
                        fault.reworded(|why| format!("{}: {why}", self.name(member)))
                    });
                }
                for claim in 0..claims {
                    let coordinate = table.column(claim).get(sample).unwrap_or(f64::NAN);
                    coordinates[at * claims + claim].push((coordinate, 1.0));
                }
            }
        }
        let mut values = vec![];
        for at in 0..samples.len() {
            for (members, levels) in coordinates[at * claims..].iter().zip(&self.quantiles) {
                values.extend(levels.map(|level| quantile(members.iter().copied(), level)));
            }
            // Members have no accuracy.
            values.push(f64::NAN);
        }
        let faults = samples.iter().zip(faults).filter_map(|(&at, own)| Some((at, own?))).collect();
        let rows = Rows { samples: samples.to_vec(), values, faults, were_read: true };
        if were_read {
            keep(&rows, lasting);
        }
        Ok(rows)
    }

    fn measure_member(
        &self,
        files: &Result<Files, ReadError>,
        samples: &[usize],
    ) -> Result<MeasurementTable, BadSample> {
        let shared = Shared { reference: None, inputs: self.inputs.map(|own| own as &dyn Source) };
        let sources = super::artifacts::sources(std::slice::from_ref(files));
        let evaluator = Evaluator::new(&self.plan, MemoryBudget::default(), shared, sources);
        Ok(evaluator.tables(samples, false, self.subject.reference.ids.len())?.1.remove(0))
    }

    fn name(&self, member: usize) -> String {
        match self.spread {
            Spread::Ensemble { .. } => format!("member {member}"),
            Spread::Interval => format!("the {} end", ["lower", "upper"][member]),
        }
    }
}

/// Tells of the samples that have an estimate but no spread.
pub(super) fn invalid_spreads(
    study: &Study,
    subject: &Subject,
    run: &Run,
    table: &MeasurementTable,
    samples: &[usize],
) -> Option<Diagnostic> {
    let spread = table.spread()?;
    let fault =
        |sample: usize| (0..spread.columns()).find_map(|own| spread.column(own).get(sample).err());
    let sound = samples.iter().copied().filter(|&sample| table.fault(sample).is_none());
    let invalid = sound.filter_map(|sample| Some((sample, fault(sample)?))).collect_vec();
    let (first, fault) = invalid.first()?;
    let title = format!(
        "{} of `{}` in {} cannot enter the native track",
        count(invalid.len(), "sample"),
        subject.object.name,
        run.path.display()
    );
    let method = &study.methods[run.method].name;
    let warning = Diagnostic::warning("invalid-spread", title)
        .note(sentence(&format!("sample {}: {fault}", subject.reference.ids[*first])))
        .note(format!(
            "They are invalid there. The point estimates of `{method}` are not affected."
        ));
    Some(warning)
}
