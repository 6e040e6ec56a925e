//! Resolves pilots, which take their values from the references of the validation role.

use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, count};
use engine::is_same_measurement;
use itertools::Itertools;
use lang::check::resolve_sets;
use lang::contract::{Contract, Object, Pilot, quantile};
use lang::plan::Plan;

use super::files::SubjectFiles;
use super::log::Log;
use super::request::Request;
use super::state::Session;
use crate::protocol::{Lock, Protocol};
use crate::study::{Role, Subject};

/// A pilot's value, with its contract's place in the object and its own place in the contract.
struct Resolved {
    contract: usize,
    pilot: usize,
    value: f64,
}

impl Session<'_> {
    /// Where a pilot comes out as it was `frozen` but for rounding, it takes the frozen value.
    pub(super) fn resolve_pilots(&mut self, frozen: Option<&Protocol>) -> Result<(), Diagnostics> {
        for subject in 0..self.study.subjects.len() {
            // A fault waits in the log, since the other objects may have more.
            let fault = self.resolve_pilots_of(subject, frozen).err();
            self.log.warn(fault);
        }
        self.log.check([])
    }

    fn resolve_pilots_of(
        &mut self,
        subject: usize,
        frozen: Option<&Protocol>,
    ) -> Result<(), Diagnostic> {
        // A pilot of a coordinate that holds a pilot takes a second round.
        loop {
            let resolved = self.ready_pilots(&self.study.subjects[subject], frozen)?;
            let object = &mut self.study.subjects[subject].object;
            if resolved.is_empty() {
                settle_sets(object, self.log);
                return Ok(());
            }
            for Resolved { contract, pilot, value } in resolved {
                object.contracts[contract].pilots[pilot].value = Some(value);
            }
        }
    }

    /// Measures the pilots that have no value yet, and wait for no other.
    fn ready_pilots(
        &self,
        subject: &Subject,
        frozen: Option<&Protocol>,
    ) -> Result<Vec<Resolved>, Diagnostic> {
        let (object, mut ready) = (&subject.object, vec![]);
        for (index, contract) in object.contracts.iter().enumerate() {
            let is_ready = |pilot: &Pilot| {
                contract.not_applicable.is_none()
                    && pilot.value.is_none()
                    && pilot.of.term.is_ready(&contract.pilots)
            };
            ready
                .extend(contract.pilots.iter().positions(is_ready).map(|at| (index, contract, at)));
        }
        if ready.is_empty() {
            return Ok(vec![]);
        }
        // Pilots of one coordinate share a column, so asking for another quantile measures nothing.
        let terms = ready.iter().map(|&(_, contract, at)| (contract, &contract.pilots[at].of.term));
        let terms = terms.unique_by(|(_, term)| Arc::as_ptr(term)).collect_vec();
        let plan = Plan::of_coordinates(&object.schema, terms.iter().copied());
        let (files, samples) =
            (SubjectFiles::without_runs(subject), subject.samples.positions(Role::Validation));
        let request =
            Request { plan: Some(&plan), ..Request::of_roles(&files, &[Role::Validation]) };
        let table = self.measure(request)?.reference;

        let mut resolved = vec![];
        for (index, contract, at) in ready {
            let pilot = &contract.pilots[at];
            let column = terms.iter().position(|(_, term)| Arc::ptr_eq(term, &pilot.of.term));
            let truths = table.column(column.expect("each pilot's coordinate is in the plan"));
            files.check_finite(&pilot.of, truths, &samples)?;
            let units = subject.samples.of(Role::Validation).iter();
            let units = units
                .unique_by(|it| if pilot.of.term.is_of_group { it.group } else { it.position });
            let values = units.map(|sample| truths.truth(sample.position)).collect_vec();
            self.log
                .warn(values.iter().all_equal().then(|| constant_pilot(object, pilot, &values)));
            let value = quantile(values.iter().map(|&value| (value, 1.0)), pilot.level);
            let scale = values.into_iter().map(f64::abs).fold(0.0, f64::max);
            let frozen = frozen.and_then(|protocol| protocol.pilots(object, contract)[at]);
            let value =
                frozen.filter(|&frozen| is_same_measurement(frozen, value, scale)).unwrap_or(value);
            resolved.push(Resolved { contract: index, pilot: at, value });
        }
        Ok(resolved)
    }
}

/// Takes the values from a lock and reads nothing. A pilot that it lacks stays unresolved.
pub(super) fn adopt_pilots<'a>(
    objects: impl Iterator<Item = &'a mut Object>,
    lock: &Lock,
    log: &Log,
) {
    for object in objects {
        for index in 0..object.contracts.len() {
            let values = lock.protocol.pilots(object, &object.contracts[index]);
            for (pilot, value) in object.contracts[index].pilots.iter_mut().zip(values) {
                pilot.value = value;
            }
        }
        settle_sets(object, log);
    }
}

/// Any error waits in the log for its next check.
fn settle_sets(object: &mut Object, log: &Log) {
    let mut found = Diagnostics::default();
    for contract in &mut object.contracts {
        if contract.sets.is_none() && contract.not_applicable.is_none() {
            let Contract { written, coordinate, pilots, .. } = &*contract;
            let sets = resolve_sets(&object.name, written, coordinate, pilots, &mut found);
            contract.sets = sets.unwrap_or_default();
        }
    }
    log.absorb(found);
}

fn constant_pilot(object: &Object, pilot: &Pilot, values: &[f64]) -> Diagnostic {
    let title = format!("this has one value in all the validation references of `{}`", object.name);
    let label =
        format!("is {} in {}", pilot.of.unit.show(values[0]), count(values.len(), "sample"));
    let help = "use more validation samples, or a coordinate that varies, \
                or declare the contract not applicable";
    Diagnostic::warning("constant-pilot", title)
        .at(&pilot.of.span, label)
        .note("Every quantile of it is the same, so a pilot cannot tell typical from unusual.")
        .help(help)
}
