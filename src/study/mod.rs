//! A study file to its objects, samples and methods.

mod analysis;
mod board;
mod bootstrap;
mod budget;
mod data;
mod file;
mod layouts;
mod method;
mod object;
mod reading;
mod samples;
mod sources;
mod spread;
mod stratum_names;
mod sufficiency;
mod survey;
mod table;

use std::path::Path;

use analysis::ContrastEntry;
pub(crate) use analysis::{Analysis, Contrast, Frontier};
pub(crate) use board::Board;
use board::Boards;
pub(crate) use bootstrap::{Bootstrap, Resample};
pub(crate) use budget::{Budget, Cost};
use common::diagnostic::{Diagnostic, Diagnostics, Reported};
use data::Data;
pub(crate) use data::{GridDatasets, StandIn, StandIns};
use file::StudyFile;
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::Object;
pub(crate) use method::{Method, Run};
pub(crate) use samples::{Role, Samples};
pub(crate) use sources::{claim_files, read_all, read_source};
pub(crate) use spread::Spread;
pub(crate) use survey::StudySurvey;

use crate::data::Catalogue;

/// A study that is ready to be measured.
pub(crate) struct Study {
    pub subjects: Vec<Subject>,
    pub methods: Vec<Method>,
    pub bootstrap: Bootstrap,
    pub comparisons: Comparisons,
    /// Objects none of whose contracts apply. They are listed, and nothing of theirs is read.
    pub idle: Vec<Object>,
}

/// An object, with its samples and the runs of each method on it.
pub(crate) struct Subject {
    /// Its place among the study's subjects.
    pub id: usize,
    pub object: Object,
    pub reference: Catalogue,
    /// Absent if they are in the reference.
    pub inputs: Option<Catalogue>,
    pub grid: GridDatasets,
    pub samples: Samples,
    pub runs: Vec<Run>,
}

/// As much of a study as is known without opening a data file.
pub(crate) struct Outline {
    pub objects: Vec<Object>,
    /// By object, where its table alone settles them.
    pub samples: Vec<Option<NamedSamples>>,
    pub methods: Vec<Method>,
    pub bootstrap: Bootstrap,
    pub comparisons: Comparisons,
}

/// How the methods are to be compared.
pub(crate) struct Comparisons {
    pub boards: Vec<Board>,
    pub contrasts: Vec<Contrast>,
    pub analysis: Analysis,
}

impl Comparisons {
    fn resolve(boards: Boards, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        // With an object or a method at fault, its name would look unknown too.
        diagnostics.gate()?;
        let (Boards { file, methods, .. }, boards) = (&boards, boards.resolve(diagnostics));
        diagnostics.gate()?;
        let contrasts =
            file.contrasts.iter().map(|own| ContrastEntry::resolve(own, file, methods, &boards));
        let contrasts: Vec<_> = contrasts.flat_map(|own| diagnostics.keep(own)).collect();
        diagnostics.gate()?;
        let pair = |at: &usize| (contrasts[*at].methods, &contrasts[*at].leaderboard);
        if let Some(again) = (0..contrasts.len()).duplicates_by(pair).next() {
            let fault = Diagnostic::error("listed-twice", "this contrast is listed twice");
            diagnostics.push(
                fault
                    .at(&file.span(&file.contrasts[again]), "again here")
                    .help("remove one of them"),
            );
        }
        diagnostics.gate().map(|()| Self { boards, contrasts, analysis: file.analysis.clone() })
    }
}

/// Samples with their ids.
type NamedSamples = (Vec<String>, Samples);

impl Study {
    /// Checks all that can be checked without opening a data file.
    pub fn check(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Reported> {
        Self::outline(path, diagnostics).map(|outline| outline.objects)
    }

    pub fn outline(path: &Path, diagnostics: &mut Diagnostics) -> Result<Outline, Reported> {
        let (file, namespace) = load(path, diagnostics)?;
        let (objects, samples): (Vec<_>, _) = file
            .objects
            .iter()
            .flat_map(|entry| object::check(entry, &file, &namespace, diagnostics))
            .unzip();
        let all: Vec<_> = objects.iter().collect();
        let (methods, _) = method::check_all(&file, &all, &namespace, diagnostics);
        let boards =
            Boards { file: &file, namespace: &namespace, objects: &all, methods: &methods };
        let comparisons = Comparisons::resolve(boards, diagnostics)?;
        Ok(Outline { objects, samples, methods, bootstrap: file.bootstrap, comparisons })
    }

    pub fn open(path: &Path, diagnostics: &mut Diagnostics) -> Result<Study, Reported> {
        Self::open_from(path, Data::Files, None, diagnostics)
    }

    /// The other objects are checked, and set aside with their files unopened.
    pub fn open_one(
        path: &Path,
        object: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Study, Reported> {
        Self::open_from(path, Data::Files, Some(object), diagnostics)
    }

    /// Its references cannot be read. `with_inputs` opens the inputs that claims need.
    pub fn open_without_references(
        path: &Path,
        stand_ins: &StandIns,
        with_inputs: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Study, Reported> {
        Self::open_from(path, Data::StandIns { stand_ins, with_inputs }, None, diagnostics)
    }

    /// Those that are judged, and then those that are set aside.
    pub fn objects(&self) -> Vec<&Object> {
        self.subjects.iter().map(|subject| &subject.object).chain(&self.idle).collect()
    }

    fn open_from(
        path: &Path,
        data: Data,
        only: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Study, Reported> {
        let (file, namespace) = load(path, diagnostics)?;
        let (mut subjects, mut idle) = (vec![], vec![]);
        let only = only.filter(|name| file.objects.iter().any(|own| own.name.get_ref() == name));
        for entry in &file.objects {
            if only.is_some_and(|name| entry.name.get_ref() != name) {
                let checked = object::check(entry, &file, &namespace, diagnostics);
                idle.extend(checked.map(|(object, _)| object));
                continue;
            }
            match object::open(entry, &file, &namespace, data, diagnostics) {
                Ok(object::Opened::Subject(subject)) => {
                    subjects.push(Subject { id: subjects.len(), ..*subject })
                }
                Ok(object::Opened::Idle(object)) => idle.push(*object),
                Err(Reported) => {}
            }
        }
        let objects: Vec<_> = subjects.iter().map(|subject| &subject.object).chain(&idle).collect();
        let (methods, runs) = method::check_all(&file, &objects, &namespace, diagnostics);
        let boards =
            Boards { file: &file, namespace: &namespace, objects: &objects, methods: &methods };
        let comparisons = Comparisons::resolve(boards, diagnostics)?;
        subjects.iter_mut().zip(runs).for_each(|(subject, runs)| subject.runs = runs);
        if subjects.is_empty() {
            let fault = Diagnostic::error(
                "nothing-to-judge",
                format!("no contract of {} is applicable", path.display()),
            );
            return Err(
                diagnostics.report(fault.help("remove a `not_applicable`, or add an object"))
            );
        }
        Ok(Study { subjects, methods, bootstrap: file.bootstrap, comparisons, idle })
    }
}

fn load(path: &Path, diagnostics: &mut Diagnostics) -> Result<(StudyFile, Namespace), Reported> {
    let file = StudyFile::read(path, diagnostics)?;
    let mut paths = vec![];
    for written in &file.contracts {
        let found = claim_files(&file.path(written))
            .map_err(|fault| fault.at(&file.span(written), "named here"));
        paths.push(diagnostics.keep(found));
    }
    let paths: Vec<_> = paths.into_iter().collect::<Result<_, _>>()?;
    let namespace = Namespace::new(&read_all(&paths.concat(), diagnostics)?, diagnostics);
    Ok((file, namespace))
}
