//! Measures every subject of a study, and warns of what is wrong with its files.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::Ordering;

use common::diagnostic::{Diagnostic, Diagnostics};
use engine::Measured;
use itertools::Itertools;

use super::artifacts::{header_fault, sample_warnings, unreadable_methods};
use super::data_checks;
use super::files::SubjectFiles;
use super::request::Request;
use super::state::Session;
use crate::data::{Files, converted_units};
use crate::study::{Role, Subject};

impl Session<'_> {
    /// Stops at a method none of whose files has the right headers.
    pub fn check_headers(&self) -> Result<(), Diagnostics> {
        self.log.check(unreadable_methods(&self.study, header_fault))
    }

    /// Stops at a method whose files gave no sample, and at all the findings that spoil the results.
    pub fn check_measured(&self, measured: &[Measured]) -> Result<(), Diagnostics> {
        self.log.check(unreadable_methods(&self.study, |subject, run| {
            measured[subject.id].artifacts[run.id].wholly_unread().cloned()
        }))?;
        self.refuse_spoilt()
    }

    pub fn refuse_spoilt(&self) -> Result<(), Diagnostics> {
        self.log.refuse_spoilt(&self.study.accepted)
    }

    /// The tables of each subject, for the samples of these roles.
    pub fn measure_roles(&self, roles: &[Role]) -> Result<Vec<Measured>, Diagnostics> {
        self.log.flush(&self.study.accepted);
        let subjects = self.study.subjects.iter();
        let tables = subjects.map(|subject| self.measure_subject(subject, roles)).try_collect()?;
        let [wanted, measured] =
            [&self.rows_wanted, &self.rows_measured].map(|rows| rows.load(Ordering::Relaxed));
        self.log.progress.say(&match wanted - measured {
            0 => format!("Measured {measured} predictions and references."),
            _ => format!(
                "Measured {measured} of {wanted} predictions and references; \
                 the rest needed no reading."
            ),
        });
        Ok(tables)
    }

    fn measure_subject(&self, subject: &Subject, roles: &[Role]) -> Result<Measured, Diagnostics> {
        let files = SubjectFiles::open(subject, &subject.runs)?;
        let request = Request {
            accuracy_of: Some(Role::Evaluation),
            with_spreads: true,
            ..Request::of_roles(&files, roles)
        };
        let measured = self.measure_and_warn(request)?;
        // A shard has only some of the rows. The run that gathers the shards looks at the whole.
        if self.shard.is_none() {
            self.log.warn(data_checks::warnings(self, &files, &measured, roles));
        }
        self.log.flush(&self.study.accepted);
        Ok(measured)
    }

    /// Also warns of converted units, and of each run's unknown ids and invalid samples.
    pub fn measure_and_warn(&self, request: Request) -> Result<Measured, Diagnostics> {
        let (files, samples) = (request.files, self.positions(&request));
        let with_reference = request.with_reference;
        let measured = self.measure(request)?;
        self.log.warn(self.conversions(files, with_reference));
        self.log.warn(sample_warnings(&self.study, files, &measured.artifacts, &samples));
        Ok(measured)
    }

    /// A rerun may open no dataset, so the conversions are kept with the measurements.
    fn conversions(&self, files: &SubjectFiles, with_reference: bool) -> Vec<Diagnostic> {
        let Subject { reference, inputs, object, .. } = files.subject;
        let artifacts = files.runs.iter().zip(&files.artifacts);
        let mut all = artifacts
            .filter_map(|(run, files)| Some((&*run.path, files.as_ref().ok()?)))
            .collect_vec();
        all.extend(with_reference.then(|| (reference.path_of(0), files.reference())));
        all.extend(
            object
                .reads_input_files()
                .then(|| (inputs.as_ref().unwrap_or(reference).path_of(0), files.inputs())),
        );
        let warning = |(path, files): (&Path, &Files)| {
            let mut accounts = files.conversions();
            if let Some(memo) =
                self.cache.as_ref().map(|it| it.memo(&["conversions", &files.fingerprint()]))
            {
                let earlier: BTreeSet<String> = memo.read().unwrap_or_default();
                accounts.extend(earlier.iter().cloned());
                if accounts != earlier {
                    memo.write(&accounts);
                }
            }
            converted_units(path.display(), accounts)
        };
        all.into_iter().filter_map(warning).collect()
    }
}
