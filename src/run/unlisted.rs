//! `claimc verdict --artifact`: judges new predictions, whose truth nobody need know.

use std::path::{Path, PathBuf};

use common::diagnostic::{Diagnostic, Diagnostics, Reported, sentence};
use engine::{Measured, MeasurementTable};
use itertools::Itertools;

use super::choice::Chooser;
use super::record::Record;
use super::results::trials_of;
use super::sealed::{self, References, Sealed};
use super::{Request, artifacts, estimates};
use crate::data::{Catalogue, FileSet, SampleList, verify_inputs_grid};
use crate::document::Report;
use crate::folder::Way;
use crate::results;
use crate::study::{Role, Run, Samples, Study, Subject};
use crate::trial::Trial;

/// A file that the study does not list, and whose radii it is to be judged by.
pub(crate) struct Unlisted {
    pub artifact: PathBuf,
    pub inputs: Option<PathBuf>,
    pub object: Option<String>,
    pub method: Option<String>,
    pub seed: Option<u64>,
    /// Each is a stratum's name, or `COLUMN=NAME`.
    pub strata: Vec<String>,
}

const CHOOSER: Chooser = Chooser(|flag, wanted| {
    let title = match wanted {
        Some(name) => format!("nothing was calibrated for the {flag} `{name}`"),
        None => format!("say with `--{flag}` which {flag} these predictions belong to"),
    };
    Diagnostic::error("which-radius", title)
});

pub(crate) fn verdict(
    request: &Request,
    unlisted: &Unlisted,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let folder = diagnostics.keep(sealed::folder(request, &[]))?;
    let sealed = Sealed::open(request, &folder, References::Closed { inputs: false }, diagnostics)?;
    let study = &sealed.study;
    let (calibrated, run) = diagnostics.keep(unlisted.choose_run(study))?;
    let strata = diagnostics.keep(unlisted.choose_strata(calibrated))?;

    let alone = diagnostics.keep(unlisted.subject(calibrated, run))?;
    let files =
        artifacts::open(&alone, &alone.runs[0]).map_err(|fault| unlisted.unreadable(&fault));
    let estimates =
        diagnostics.keep(files.and_then(|own| estimates::of_all(&alone, own, request.progress)))?;
    if let Some(fault) = estimates.wholly_unread() {
        return Err(diagnostics.report(unlisted.unreadable(fault)));
    }
    let (subject, mut measured) = after_calibration(calibrated, alone, &estimates, &strata);
    diagnostics.keep(sealed.restore(&subject, &mut measured))?;
    let (run, samples) = (&subject.runs[0], subject.samples.positions(Role::Evaluation));
    diagnostics.push_all(artifacts::invalid_samples(
        study,
        &subject,
        run,
        &measured.artifacts[0],
        &samples,
    ));

    let trials = trials_of(study, &subject, &measured);
    let (withheld, trials): (Vec<_>, Vec<_>) = trials.iter().partition(|own| needs_groups(own));
    diagnostics.push_all(withheld.first().map(|trial| ungrouped(trial, trials.is_empty())));
    diagnostics.gate()?;
    diagnostics.push_all(super::cautions(&trials));

    let mut record = Record::new(folder, study, &sealed.lock, request, Way::Staged);
    let path =
        diagnostics.keep(record.new_verdicts(&subject, unlisted.inputs.as_deref(), &trials))?;
    record.commit(diagnostics)?;
    Ok(sealed
        .lock
        .registration
        .document()
        .then(results::each_verdict(&trials, &path))
        .to_terminal())
}

/// A region that covers a whole group covers one sample too. But selection compares a group's
/// worst sample with those of the calibration groups, and a lone sample would look too good.
fn needs_groups(trial: &Trial) -> bool {
    let calibration = trial.subject.samples.of(Role::Calibration);
    trial.criterion.standard.fdr().is_some()
        && !calibration.iter().map(|own| own.group).all_unique()
}

fn ungrouped(trial: &Trial, is_all: bool) -> Diagnostic {
    let title = format!("`{}` gives no verdict on this file", trial.evidence());
    let diagnostic = match is_all {
        true => Diagnostic::error("ungrouped", title),
        false => Diagnostic::warning("ungrouped", title),
    };
    diagnostic
        .at(&trial.criterion.standard.span, "was calibrated on groups of several samples")
        .note("The groups of these samples are not known, so its rate would not hold for them.")
        .help("judge them under a `conformal` standard, which holds for single samples too")
}

/// The calibrated subject with the new samples as its evaluation role, placed after its own. Their
/// ids are theirs alone, and may repeat those of the reference.
fn after_calibration(
    calibrated: &Subject,
    alone: Subject,
    estimates: &MeasurementTable,
    strata: &[(String, usize)],
) -> (Subject, Measured) {
    let (known, new) = (&calibrated.reference.ids, &alone.reference.ids);
    let roster = SampleList::of_ids([&known[..], new].concat());
    let measured = Measured {
        reference: MeasurementTable::new(roster.ids.len(), estimates.columns()),
        artifacts: vec![estimates.moved_on(known.len())],
    };
    let samples = calibrated.samples.evaluating(known.len(), new, strata);
    let reference = Catalogue::standing_in(roster, &alone.runs[0].path, &alone.object.schema);
    (Subject { reference, samples, ..alone }, measured)
}

impl Unlisted {
    fn unreadable(&self, fault: &common::ReadError) -> Diagnostic {
        let error = Diagnostic::cannot_read(&self.artifact, sentence(fault));
        if fault.is_misfit() {
            return error.help("save it as the method's other artifacts are");
        }
        error
    }

    fn choose_run<'a>(&self, study: &'a Study) -> Result<(&'a Subject, &'a Run), Diagnostic> {
        let objects = study.subjects.iter().map(|subject| (subject.object.name.clone(), subject));
        let subject = CHOOSER.choose("object", self.object.as_deref(), objects.collect())?;
        let runs = CHOOSER.method(self.method.as_deref(), study, subject)?;
        Ok((subject, CHOOSER.seed(self.seed, &runs)?))
    }

    /// For each column that a claim is stratified by, the stratum of the new samples.
    fn choose_strata(&self, subject: &Subject) -> Result<Vec<(String, usize)>, Diagnostic> {
        let stratified = subject.object.applicable().filter_map(|contract| {
            Some((&contract.stratum.as_ref()?.0, &subject.samples.strata(contract).names))
        });
        let stratified = stratified.unique().collect_vec();
        if let (Some(given), true) = (self.strata.first(), stratified.is_empty()) {
            return CHOOSER.choose("stratum", Some(given), vec![]);
        }
        let mut chosen = vec![];
        for &(column, names) in &stratified {
            let named = self.strata.iter().find_map(|own| own.strip_prefix(&format!("{column}=")));
            let plain = self.strata.first().filter(|_| stratified.len() == 1);
            let wanted = named.or(plain.map(String::as_str));
            let stratum =
                CHOOSER.choose("stratum", wanted, names.iter().cloned().zip(0..).collect());
            let note = format!("They are those of the column `{column}`: write `{column}=NAME`.");
            chosen.push((column.clone(), stratum.map_err(|fault| fault.note(note))?));
        }
        Ok(chosen)
    }

    /// The file as a subject of its own, whose samples are whatever it holds.
    fn subject(&self, calibrated: &Subject, run: &Run) -> Result<Subject, Diagnostic> {
        let object = calibrated.object.clone();
        let roster = SampleList::of_artifact(&self.artifact, &run.layouts, &object.schema);
        let roster = roster.map_err(|fault| self.unreadable(&fault))?;
        let reference = Catalogue::standing_in(roster, &self.artifact, &object.schema);
        let inputs = match (&self.inputs, object.reads_input()) {
            (_, false) => None,
            (Some(path), true) => {
                let files = FileSet::find(Path::new(""), &path.to_string_lossy(), &[])?;
                let inputs = Catalogue::of_inputs(&files, &object.schema, &reference)?;
                verify_inputs_grid(&inputs, &object.schema)?;
                Some(inputs)
            }
            (None, true) => {
                let title = format!("a claim on `{}` reads what the model was given", object.name);
                return Err(Diagnostic::error("no-inputs", title)
                    .help("name the file that holds the new samples' inputs with `--inputs`"));
            }
        };
        let runs = vec![Run { path: self.artifact.clone(), ..run.clone() }];
        Ok(Subject {
            id: calibrated.id,
            object,
            reference,
            inputs,
            samples: Samples::default(),
            runs,
            grid: [].into(),
        })
    }
}
