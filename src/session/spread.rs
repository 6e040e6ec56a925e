//! Measures each member of a run's ensemble or interval, and keeps two quantiles of each claim's
//! coordinate. No reference is read.

use common::ReadError;
use common::diagnostic::Diagnostic;
use engine::{MeasurementTable, Rows};
use itertools::Itertools;
use lang::contract::quantile;
use lang::plan::Plan;

use super::files::SubjectFiles;
use super::request::Request;
use super::state::Session;
use crate::cache::CachedRows;
use crate::data::Files;
use crate::study::{Run, Spread, Subject};

/// How many coordinates of members are held at once: 128 MiB.
const MOST_VALUES: usize = 1 << 24;

impl Session<'_> {
    /// A table with the lower and the upper quantile of each native criterion in turn, if the run
    /// declares a spread.
    pub(super) fn spread(
        &self,
        files: &SubjectFiles,
        run: &Run,
        samples: &[usize],
        is_cached: bool,
    ) -> Result<Option<MeasurementTable>, Diagnostic> {
        let Some(members) = Members::of(files.subject, run) else { return Ok(None) };
        let columns = 2 * members.levels.len();
        let mut table = MeasurementTable::new(columns);
        let cached = is_cached.then(|| members.cached_rows(self, files)).flatten();
        for rows in cached.iter().flat_map(|cached| cached.read(columns)) {
            table.insert(rows.only(|sample| sample < files.subject.reference.ids.len()));
        }
        let missing = samples.iter().copied().filter(|&sample| !table.has(sample)).collect_vec();
        match spread_fault(files.subject, run) {
            Some(fault) if fault.is_of_machine() => return Err(files.machine_fault(&fault)),
            Some(fault) => table.insert(Rows::unread(&missing, columns, &fault)),
            None => {
                let per_sample = members.count * members.levels.len().max(1);
                for samples in missing.chunks((MOST_VALUES / per_sample).max(1)) {
                    table.insert(members.measure(self, samples, cached.as_ref())?);
                }
            }
        }
        Ok(Some(table))
    }
}

/// Why a run's file does not hold the members that it declares, as far as its headers tell.
pub(crate) fn spread_fault(subject: &Subject, run: &Run) -> Option<ReadError> {
    let holds = |member: usize| check_first(subject, &open_member(subject, run, member)?);
    let spread = run.spread()?;
    let Some(members) = spread.members() else { return count_members(subject, run).err() };
    if spread != Spread::Interval && holds(members).is_ok() {
        let why = format!("its ensemble has more than the {members} `members` of the study");
        return Some(ReadError::of_file(why));
    }
    holds(0).and_then(|()| holds(members - 1)).err()
}

fn check_first(subject: &Subject, files: &Files) -> Result<(), ReadError> {
    let first = (0..subject.reference.ids.len()).find(|&at| files.lacks(at).is_none());
    first.map_or(Ok(()), |sample| files.check_headers(sample))
}

fn count_members(subject: &Subject, run: &Run) -> Result<usize, ReadError> {
    let files =
        Files::artifact(&run.path, &run.layouts, &subject.reference, &subject.object.schema)?;
    check_first(subject, &files).map(|()| files.members.get().copied().unwrap_or(1))
}

fn open_member<'a>(subject: &'a Subject, run: &Run, member: usize) -> Result<Files<'a>, ReadError> {
    Files::artifact(&run.path, &run.member(member), &subject.reference, &subject.object.schema)
}

struct Members<'a> {
    subject: &'a Subject,
    run: &'a Run,
    spread: Spread,
    count: usize,
    plan: Plan,
    /// The two quantiles to take of each coordinate of the plan.
    levels: Vec<[f64; 2]>,
}

impl<'a> Members<'a> {
    fn of(subject: &'a Subject, run: &'a Run) -> Option<Self> {
        let (spread, criteria) = (run.spread()?, subject.object.native_criteria());
        let contracts = criteria.iter().map(|criterion| criterion.contract);
        let coordinates = contracts.map(|contract| (contract, &contract.coordinate.term));
        let plan = Plan::of_coordinates(&subject.object.schema, coordinates);
        let standards = criteria.iter().filter_map(|criterion| criterion.standard.conformal());
        let levels = standards.map(|conformal| spread.quantiles(&conformal.level)).collect();
        // A fault of the file is told by `spread_fault`.
        let count = spread.members().or_else(|| count_members(subject, run).ok()).unwrap_or(1);
        Some(Self { subject, run, spread, count, plan, levels })
    }

    fn cached_rows(&self, session: &Session, files: &SubjectFiles) -> Option<CachedRows> {
        let cache = session.cache.as_ref()?;
        let fingerprint =
            |member| Some(open_member(self.subject, self.run, member).ok()?.fingerprint());
        let (first, last) = (fingerprint(0)?, fingerprint(self.count - 1)?);
        let inputs = self.subject.object.reads_input().then(|| files.inputs().fingerprint());
        let key = serde_json::json!([self.plan, self.levels, first, last, inputs]);
        Some(cache.rows(&["spread", &key.to_string()]))
    }

    fn measure(
        &self,
        session: &Session,
        samples: &[usize],
        cached: Option<&CachedRows>,
    ) -> Result<Rows, Diagnostic> {
        let claims = self.levels.len();
        // By sample and claim, each member's coordinate with its weight.
        let mut coordinates = vec![vec![]; samples.len() * claims];
        let mut faults = vec![None; samples.len()];
        let (mut were_read, mut is_durable) = (true, true);
        for member in 0..self.count {
            let run = Run { layouts: self.run.member(member), spread: None, ..self.run.clone() };
            let files = SubjectFiles::open(self.subject, [&run])?;
            let table = session
                .tables(&self.plan, &Request::of_estimates(&files, samples))?
                .artifacts
                .remove(0);
            were_read &= samples.iter().all(|&sample| table.was_read(sample));
            is_durable &= !files.shared_read_other_files()
                && !files.artifacts[0].as_ref().is_ok_and(Files::reads_other_files);
            for (at, &sample) in samples.iter().enumerate() {
                if let (Some(fault), None) = (table.fault(sample), &faults[at]) {
                    faults[at] = Some((
                        sample,
                        fault.reworded(|why| format!("{}: {why}", self.name(member))),
                    ));
                }
                for claim in 0..claims {
                    let coordinate = table.column(claim).get(sample).unwrap_or(f64::NAN);
                    coordinates[at * claims + claim].push((coordinate, 1.0));
                }
            }
        }
        let mut values = vec![];
        for at in 0..samples.len() {
            for (members, levels) in coordinates[at * claims..].iter().zip(&self.levels) {
                values.extend(levels.map(|level| quantile(members.iter().copied(), level)));
            }
            // A row ends with its accuracy, which members do not have.
            values.push(f64::NAN);
        }
        let faults = faults.into_iter().flatten().collect();
        let rows = Rows { samples: samples.to_vec(), values, faults, were_read: true };
        if let Some(cached) = cached.filter(|_| were_read) {
            cached.append(&rows, is_durable)?;
        }
        Ok(rows)
    }

    fn name(&self, member: usize) -> String {
        match self.spread {
            Spread::Ensemble { .. } => format!("member {member}"),
            Spread::Interval => format!("the {} end", ["lower", "upper"][member]),
        }
    }
}
