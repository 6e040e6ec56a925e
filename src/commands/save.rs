//! Where a study wants one run's predictions, for a program that is about to save them.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, count, listing, sentence};
use itertools::Itertools;
use lang::contract::{Layout, Object};
use store::sample_id;

use super::choice::Chooser;
use crate::data::{Labels, ReferenceLabels};
use crate::session::{Log, header_fault};
use crate::study::{Role, Run, Study, Subject};

/// Each may be left out where the study has only one.
pub struct Whose<'a> {
    pub object: Option<&'a str>,
    pub method: Option<&'a str>,
    pub seed: Option<u64>,
}

pub struct Destination {
    subject: Subject,
    run: Run,
    /// The samples to be saved, with each id in its one spelling.
    ids: Vec<String>,
}

const CHOOSER: Chooser = Chooser(|what, wanted| {
    cannot_save(match wanted {
        Some(name) => format!("the study has no {what} `{name}` for these predictions"),
        None => format!("say with `{what}=` whose predictions these are"),
    })
});

fn cannot_save(title: String) -> Diagnostic {
    Diagnostic::error("cannot-save", title)
}

impl Destination {
    pub fn new(path: &Path, whose: &Whose, ids: &[String], log: &Log) -> Result<Self, Diagnostics> {
        // The study's warnings are for other commands to tell.
        let mut quiet = Diagnostics::default();
        // A machine that trains on one object may have no other's reference.
        let opened = Study::open(path, &mut quiet).or_else(|reported| {
            let object = whose.object.ok_or(reported)?;
            quiet = Diagnostics::default();
            Study::open_one(path, object, &mut quiet)
        });
        let mut study = opened.map_err(|_| quiet)?;
        let (subject, run) = choose(&study, whose)?;
        let mut ids = ids.iter().map(|id| sample_id(id)).collect_vec();
        let (reference, dates) =
            (&study.subjects[subject].reference, Labels::of_texts("ids", &ids));
        if reference.starts.is_some()
            || dates.are_dates() && ids.iter().any(|id| reference.position(id).is_none())
        {
            ids = reference.ids_by_dates(&[dates], None).ok().flatten().unwrap_or(ids);
        }
        let destination = Self { subject: study.subjects.swap_remove(subject), run, ids };
        destination.check_ids()?;
        log.warn(destination.lacking());
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.run.path
    }

    /// The reference's ids for the samples, though they may have been named by their dates.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// Holds the `dates` that an array has for these samples to the reference's.
    pub fn check_dates(&self, ids: &[String], dates: &[Labels]) -> Result<(), Diagnostic> {
        let why = match self.subject.reference.ids_by_dates(dates, Some(ids)) {
            Ok(Some(dated)) if dated != ids => "they are other samples' dates".to_owned(),
            Ok(_) => return Ok(()),
            Err(fault) => fault.to_string(),
        };
        let fault = cannot_save("the predictions' dates do not fit their `ids`".into());
        Err(fault.note(sentence(why)).help("pass the dates themselves as `ids`"))
    }

    pub fn object(&self) -> &Object {
        &self.subject.object
    }

    pub fn reference_labels(&self) -> &ReferenceLabels {
        &self.subject.reference.labels
    }

    /// How the file is to store each field.
    pub fn layouts(&self) -> &[Layout] {
        &self.run.layouts
    }

    fn check_ids(&self) -> Result<(), Diagnostic> {
        let (reference, name) = (&self.subject.reference, &self.subject.object.name);
        // A forecast may have more starts than the study uses.
        let is_start =
            |id: &str| reference.starts.as_ref().is_some_and(|it| it.clock.parse(id).is_some());
        if let Some(id) =
            self.ids.iter().find(|id| reference.position(id).is_none() && !is_start(id))
        {
            return Err(cannot_save(format!("the reference of `{name}` has no sample `{id}`"))
                .help(format!("its ids run {}; `claimc.samples` lists them", reference.span())));
        }
        match self.ids.iter().duplicates().next() {
            Some(id) => Err(cannot_save(format!("the sample `{id}` is listed twice"))),
            None => Ok(()),
        }
    }

    fn lacking(&self) -> Option<Diagnostic> {
        let (reference, samples) = (&self.subject.reference, &self.subject.samples);
        let mut is_saved = vec![false; reference.ids.len()];
        self.ids.iter().filter_map(|id| reference.position(id)).for_each(|at| is_saved[at] = true);
        let of_role = |role: Role| {
            let lacking =
                samples.of(role).iter().filter(|sample| !is_saved[sample.position]).count();
            (lacking > 0).then(|| count(lacking, &format!("{} sample", role.name())))
        };
        let lacking = listing(Role::JUDGED.into_iter().filter_map(of_role));
        (!lacking.is_empty()).then(|| {
            let title = format!("{} will lack {lacking}", self.run.path.display());
            Diagnostic::warning("samples-left-out", title)
                .note("They will be invalid.")
                .help("save the calibration and the evaluation samples in one call")
        })
    }

    /// Whether a run could read this file, were it in the destination's place.
    pub fn check_draft(&self, draft: &Path) -> Result<(), Diagnostic> {
        let run = Run { path: draft.to_owned(), ..self.run.clone() };
        header_fault(&self.subject, &run).map_or(Ok(()), |fault| {
            let title = format!("a run could not read {}", self.run.path.display());
            Err(cannot_save(title).note(sentence(&fault)).note("It has not been written."))
        })
    }
}

/// The subject's place in the study, and the run.
fn choose(study: &Study, whose: &Whose) -> Result<(usize, Run), Diagnostic> {
    let names = study.subjects.iter().map(|subject| subject.object.name.clone());
    let subject = CHOOSER.choose("object", whose.object, names.zip(0..).collect())?;
    let runs = CHOOSER.method(whose.method, study, &study.subjects[subject])?;
    let run = CHOOSER.seed(whose.seed, &runs)?;
    match obstacle(study, &study.subjects[subject], run) {
        Some((why, help)) => {
            Err(cannot_save(format!("cannot save {}", run.path.display())).note(why).help(help))
        }
        None => Ok((subject, run.clone())),
    }
}

/// Why this run's file is not one to write, and what to do.
fn obstacle(study: &Study, subject: &Subject, run: &Run) -> Option<(&'static str, &'static str)> {
    const OWN_FILE: &str = "give the method a path such as `runs/{object}/seed{seed}.h5`";
    const BY_HAND: &str = "write this file with h5py";
    let is_hdf5 = run.path.extension().is_some_and(|ending| ending == "h5" || ending == "hdf5")
        && !run.path.to_string_lossy().contains("{sample}");
    let sharers = study
        .subjects
        .iter()
        .flat_map(|subject| &subject.runs)
        .filter(|other| other.path == run.path);
    let method = &study.methods[run.method];
    let serves_several = method.objects.len() > 1 && !method.span.text().contains("{object}");
    let is_data = run.path.canonicalize().is_ok_and(|path| {
        let all = study
            .subjects
            .iter()
            .flat_map(|subject| subject.inputs.iter().chain([&subject.reference]));
        all.flat_map(|catalogue| catalogue.paths())
            .flat_map(|data| data.canonicalize())
            .contains(&path)
    });
    let layouts = subject.object.schema.answers().map(|(field, _)| &run.layouts[field]);
    if !is_hdf5 {
        Some(("Predictions are saved as one HDF5 file, whose name ends in `.h5`.", OWN_FILE))
    } else if is_data {
        Some(("It holds the study's references or inputs.", OWN_FILE))
    } else if serves_several || sharers.count() > 1 {
        Some(("Other predictions of the study lie in the same file.", OWN_FILE))
    } else if run.spread.is_some() {
        Some(("The method declares an ensemble or an interval as well.", BY_HAND))
    } else if !layouts.map(|layout| layout.is_grouped()).all_equal() {
        Some(("Some of its fields have a group for each sample, and some do not.", BY_HAND))
    } else {
        None
    }
}
