//! A study file to its objects, samples and methods.

mod accept;
mod analysis;
mod assignment;
mod blocks;
mod board;
mod bootstrap;
mod budget;
mod comparisons;
mod data;
mod deserializer;
mod editing;
mod file;
mod group_names;
#[cfg(test)]
mod json_schema;
mod layouts;
mod members;
mod method;
mod object;
mod reading;
mod role;
mod rows;
mod samples;
mod shifted;
mod sources;
mod spanned;
mod spread;
mod starts;
mod strata;
mod stratum_names;
mod sufficiency;
mod survey;
mod table;
mod table_inputs;

use std::path::Path;

pub(crate) use analysis::{Analysis, Frontier};
pub(crate) use board::Board;
use board::BoardResolver;
pub(crate) use bootstrap::{Bootstrap, Inference, Resample};
pub(crate) use budget::{Budget, Cost};
use common::diagnostic::{Diagnostic, Diagnostics, Reported};
pub(crate) use comparisons::{Comparisons, Contrast};
use data::DataSource;
pub(crate) use data::{StandIn, StandIns};
pub(crate) use editing::{StudyOutline, outline};
use file::StudyFile;
use lang::contract::Object;
pub(crate) use method::{Method, Run};
pub(crate) use object::Subject;
use object::{NamedSamples, Opened};
pub(crate) use role::Role;
pub(crate) use rows::RowSlice;
pub(crate) use samples::Samples;
pub(crate) use sources::{claim_files, read_all, read_source};
pub(crate) use spread::Spread;
pub(crate) use strata::of_start as stratum_of_start;
pub(crate) use survey::StudySurvey;
pub(crate) use table::TextColumn;

/// A study that is ready to be measured.
pub(crate) struct Study {
    pub subjects: Vec<Subject>,
    pub methods: Vec<Method>,
    pub bootstrap: Bootstrap,
    pub comparisons: Comparisons,
    /// The codes of the findings that are not to stop a run.
    pub accepted: Vec<String>,
    /// Objects none of whose contracts apply. They are listed, and nothing of theirs is read.
    pub set_aside: Vec<Object>,
}

/// As much of a study as is known without opening a data file.
pub(crate) struct Outline {
    pub objects: Vec<Object>,
    /// Each object's samples, where its table alone settles them.
    pub samples: Vec<Option<NamedSamples>>,
    pub methods: Vec<Method>,
    pub bootstrap: Bootstrap,
    pub comparisons: Comparisons,
}

impl Study {
    /// Checks all that can be checked without opening a data file.
    pub fn check(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Reported> {
        Self::outline(path, diagnostics).map(|outline| outline.objects)
    }

    pub fn outline(path: &Path, diagnostics: &mut Diagnostics) -> Result<Outline, Reported> {
        let file = StudyFile::read(path, diagnostics)?;
        diagnostics.push_all(accept::accepted(&file).err());
        let check = |entry| object::check(entry, &file, diagnostics);
        let (objects, samples): (Vec<_>, _) = file.objects.iter().flat_map(check).unzip();
        let all = Vec::from_iter(&objects);
        let (methods, _) = method::check_all(&file, &all, diagnostics);
        let study = BoardResolver { file: &file, objects: &all, methods: &methods };
        let comparisons = Comparisons::resolve(&study, diagnostics)?;
        Ok(Outline { objects, samples, methods, bootstrap: file.bootstrap(), comparisons })
    }

    pub fn open(path: &Path, diagnostics: &mut Diagnostics) -> Result<Study, Reported> {
        Self::open_from(path, DataSource::Files, None, diagnostics)
    }

    /// Opens one object. The others are checked, and set aside with their files unopened.
    pub fn open_one(
        path: &Path,
        object: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Study, Reported> {
        Self::open_from(path, DataSource::Files, Some(object), diagnostics)
    }

    /// Opens a study whose references are not to be read. `with_inputs` opens the inputs that claims need.
    pub fn open_without_references(
        path: &Path,
        stand_ins: &StandIns,
        with_inputs: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Study, Reported> {
        Self::open_from(path, DataSource::StandIns { stand_ins, with_inputs }, None, diagnostics)
    }

    /// The objects that are judged, and then those that are set aside.
    pub fn objects(&self) -> Vec<&Object> {
        self.subjects.iter().map(|subject| &subject.object).chain(&self.set_aside).collect()
    }

    /// Fails if a data file has changed since the command first came to it.
    pub fn refuse_changed_files(&self) -> Result<(), Diagnostic> {
        self.subjects.iter().try_for_each(|subject| subject.reference.seen.refuse_changes())
    }

    fn open_from(
        path: &Path,
        data: DataSource,
        only: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Study, Reported> {
        let file = StudyFile::read(path, diagnostics)?;
        let accepted = diagnostics.keep(accept::accepted(&file))?;
        let (mut subjects, mut set_aside) = (vec![], vec![]);
        let only =
            only.filter(|name| file.objects.iter().any(|entry| entry.name.get_ref() == name));
        for entry in &file.objects {
            if only.is_some_and(|name| entry.name.get_ref() != name) {
                let checked = object::check(entry, &file, diagnostics);
                set_aside.extend(checked.map(|(object, _)| object));
                continue;
            }
            match object::open(entry, &file, data, diagnostics) {
                Ok(Opened::Subject(subject)) => {
                    subjects.push(Subject { id: subjects.len(), ..*subject })
                }
                Ok(Opened::Idle(object)) => set_aside.push(*object),
                Err(Reported) => {}
            }
        }
        let objects: Vec<_> =
            subjects.iter().map(|subject| &subject.object).chain(&set_aside).collect();
        let (methods, runs) = method::check_all(&file, &objects, diagnostics);
        let study = BoardResolver { file: &file, objects: &objects, methods: &methods };
        let comparisons = Comparisons::resolve(&study, diagnostics)?;
        subjects.iter_mut().zip(runs).for_each(|(subject, runs)| subject.runs = runs);
        if subjects.is_empty() {
            let title = format!("no contract of {} is applicable", path.display());
            let help = "remove a `not_applicable`, or add an object";
            return Err(diagnostics.report(Diagnostic::error("nothing-to-judge", title).help(help)));
        }
        Ok(Study {
            subjects,
            methods,
            bootstrap: file.bootstrap(),
            comparisons,
            accepted,
            set_aside,
        })
    }
}
