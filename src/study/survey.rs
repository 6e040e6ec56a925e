//! Opens as much of a study as can be opened, so that no faulty file hides another.

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use itertools::Itertools;
use lang::contract::Object;

use super::data::DataSource;
use super::file::{SpannedText, StudyFile};
use super::method::{self, Method, Run};
use super::object::{self, Opened, Subject};
use crate::data::FileSet;

pub(crate) struct StudySurvey {
    pub methods: Vec<Method>,
    pub subjects: Vec<Surveyed>,
    /// The objects whose reference cannot be opened, each with its runs.
    pub unopened: Vec<(Object, Vec<Run>)>,
}

pub(crate) struct Surveyed {
    pub subject: Subject,
    /// False if its inputs files cannot be opened, and it stands without them.
    pub has_inputs: bool,
}

impl StudySurvey {
    /// The study's text must have passed `Study::check`.
    pub fn of(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        // A step stops at any error in the list that it is given, so each gets a list of its own.
        let mut file = StudyFile::read(path, &mut Diagnostics::default())?;
        let (mut subjects, mut unopened) = (vec![], vec![]);
        for index in 0..file.objects.len() {
            let mut opened = open(&file, index, diagnostics);
            let mut has_inputs = true;
            if let (Err(Reported), Some(inputs)) = (&opened, file.objects[index].inputs.clone()) {
                file.objects[index].inputs = None;
                opened = open(&file, index, diagnostics);
                has_inputs = false;
                if opened.is_err() {
                    diagnostics.push_all(missing_inputs(&file, index, &inputs));
                }
            }
            match opened {
                Ok(Opened::Subject(subject)) => {
                    subjects.push(Surveyed { subject: *subject, has_inputs })
                }
                Ok(Opened::Idle(_)) => {}
                Err(Reported) => {
                    let (entry, told) = (&file.objects[index], &mut Diagnostics::default());
                    unopened.push((object::check(entry, &file, told)?.0, vec![]));
                }
            }
        }
        let objects = subjects.iter().map(|surveyed| &surveyed.subject.object);
        let objects = objects.chain(unopened.iter().map(|(object, _)| object)).collect_vec();
        let (methods, runs) = method::check_all(&file, &objects, &mut Diagnostics::default());
        let places = subjects.iter_mut().map(|surveyed| &mut surveyed.subject.runs);
        for (place, runs) in places.chain(unopened.iter_mut().map(|(_, runs)| runs)).zip(runs) {
            *place = runs;
        }
        Ok(Self { methods, subjects, unopened })
    }
}

fn open(file: &StudyFile, index: usize, diagnostics: &mut Diagnostics) -> Result<Opened, Reported> {
    let mut found = Diagnostics::default();
    let opened = object::open(&file.objects[index], file, DataSource::Files, &mut found);
    diagnostics.absorb(found);
    opened
}

/// Without their reference, all that can be told of inputs is whether they are there.
fn missing_inputs(file: &StudyFile, index: usize, pattern: &SpannedText) -> Option<Diagnostic> {
    let absent =
        |(path, _): &(PathBuf, _)| Some(Diagnostic::cannot_read(path, path.metadata().err()?));
    let fault = match FileSet::find(&file.folder, pattern.get_ref(), &file.objects[index].exclude) {
        Ok(set) => set.files.iter().find_map(absent)?,
        Err(fault) => fault,
    };
    Some(file.named_at(pattern, fault))
}
