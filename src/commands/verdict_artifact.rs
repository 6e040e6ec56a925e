//! `claimc verdict --artifact`: judges new predictions, whose truth nobody need know.

use std::collections::HashMap;
use std::path::PathBuf;

use common::ReadError;
use common::diagnostic::{Diagnostic, Diagnostics, listing, sentence};
use engine::{Measured, MeasurementTable};
use itertools::Itertools;
use lang::contract::{Contract, Object};

use super::choice::Chooser;
use super::new_inputs::NewInputs;
use crate::data::{Catalogue, SampleList};
use crate::document::{Document, Report};
use crate::folder::{Folder, Way};
use crate::output::{Target, Writer};
use crate::results;
use crate::session::{Log, References, Request, Sealed, SubjectFiles};
use crate::study::{Role, Run, Samples, Study, Subject, stratum_of_start};
use crate::trial::{self, Trial};

/// A file that the study does not list, and whose radii it is to be judged by.
#[derive(clap::Args)]
#[command(next_help_heading = "New predictions")]
pub(crate) struct NewArtifact {
    /// Judge every sample of this file instead of the study's artifacts
    #[arg(long, value_name = "FILE", required = false)]
    artifact: PathBuf,
    /// The object that it predicts, if the study has several
    #[arg(long, value_name = "NAME", requires = "artifact")]
    object: Option<String>,
    /// The method that made it, if the study has several
    #[arg(long, value_name = "NAME", requires = "artifact")]
    method: Option<String>,
    /// That method's seed, if it has several
    #[arg(long, value_name = "N", requires = "artifact")]
    seed: Option<u64>,
    /// The stratum of its samples, if a claim has strata
    #[arg(long = "stratum", value_name = "[COLUMN=]NAME", requires = "artifact")]
    strata: Vec<String>,
    /// What the model was given, if a claim reads that. NAME is one of the object's `files`, or `table`
    #[arg(long, value_name = "[NAME=]FILE", requires = "artifact")]
    inputs: Vec<PathBuf>,
}

const CHOOSER: Chooser = Chooser(|flag, wanted| {
    let title = match wanted {
        Some(name) => format!("nothing was calibrated for the {flag} `{name}`"),
        None => format!("say with `--{flag}` which {flag} these predictions belong to"),
    };
    Diagnostic::error("which-radius", title)
});

/// Also tells which file holds the verdicts.
pub(crate) fn verdict_on_artifact(
    target: Target,
    new: &NewArtifact,
    log: &Log,
) -> Result<(Document, PathBuf), Diagnostics> {
    let folder = Folder::open_calibrated(target.out, &[])?;
    let sealed = Sealed::open(target.study, target.out, References::Closed { inputs: false }, log)?;
    let (session, study) = (&sealed.session, &sealed.session.study);
    let (calibrated, run) = new.choose_run(study)?;
    let inputs = NewInputs::new(&new.inputs, &calibrated.object);
    let alone = new.subject(calibrated, run, &inputs, log)?;
    let strata = new.choose_strata(calibrated, &alone.reference)?;
    let estimates = {
        let (files, samples) = (
            SubjectFiles::open(&alone, &alone.runs)?,
            (0..alone.reference.ids.len()).collect_vec(),
        );
        let tables = session.measure_and_warn(Request::of_estimates(&files, &samples))?.artifacts;
        if let Some(fault) = tables[0].wholly_unread() {
            log.take();
            return Err(new.unreadable(fault).into());
        }
        tables
    };
    let (subject, mut measured) = after_calibration(calibrated, alone, &estimates[0], &strata);
    sealed.restore(&subject, &mut measured)?;
    session.refuse_spoilt()?;

    let trials = trial::trials(
        study,
        &subject,
        &subject.runs[0],
        &measured.artifacts[0],
        &measured.reference,
    );
    let (withheld, trials): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| needs_groups(trial));
    log.check(withheld.first().map(|trial| ungrouped(trial, trials.is_empty())))?;
    log.warn(trial::shifts(&trials));

    let mut writer = Writer::new(folder, session, &sealed.lock, target, Way::Staged);
    let path = writer.new_verdicts(&subject, &inputs.paths(), &trials)?;
    Ok((writer.commit()?.document().then(results::each_verdict(&trials, &path)), path))
}

/// A region that covers a whole group covers one sample too. But selection compares a group's
/// worst sample with those of the calibration groups, and a lone sample would look too good.
fn needs_groups(trial: &Trial) -> bool {
    let calibration = trial.subject.samples.of(Role::Calibration);
    trial.criterion.standard.fdr().is_some()
        && !calibration.iter().map(|sample| sample.group).all_unique()
}

/// The groups of new samples are not known, so a claim on groups cannot be judged, nor one joined to it.
fn set_aside_comparisons(object: &mut Object) -> Option<Diagnostic> {
    let mut aside =
        object.applicable().filter(|it| it.is_of_group()).map(|it| it.claim.clone()).collect_vec();
    let joints = |contract: &Contract| {
        contract.standards.iter().filter_map(|it| it.joint().map(str::to_owned)).collect_vec()
    };
    let mut next = 0;
    while let Some(claim) = aside.get(next).cloned() {
        let shared =
            object.applicable().filter(|it| it.claim == claim).flat_map(joints).collect_vec();
        let joined =
            object.applicable().filter(|it| joints(it).iter().any(|name| shared.contains(name)));
        aside = aside.into_iter().chain(joined.map(|it| it.claim.clone())).unique().collect();
        next += 1;
    }
    object.contracts.retain(|contract| !aside.contains(&contract.claim));
    let title = format!(
        "no verdict on this file is given for {}",
        listing(aside.iter().map(|it| format!("`{it}`")))
    );
    let diagnostic = match object.applicable().next() {
        Some(_) => Diagnostic::warning("ungrouped", title),
        None => Diagnostic::error("ungrouped", title),
    };
    let note =
        "To compare the samples of a group, they must be listed in the study's samples table.";
    (!aside.is_empty()).then(|| diagnostic.note(note))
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
    strata: &HashMap<String, Vec<usize>>,
) -> (Subject, Measured) {
    let (known, new) = (&calibrated.reference.ids, &alone.reference.ids);
    let mut list = SampleList::of_ids(known.clone());
    new.iter().for_each(|id| list.ids.push(id.clone()));
    let measured = Measured {
        reference: MeasurementTable::new(estimates.columns()),
        artifacts: vec![estimates.moved_on(known.len())],
    };
    let samples = calibrated.samples.evaluating(known.len(), new, strata);
    let mut reference = Catalogue::standing_in(list, &alone.runs[0].path, &alone.object.schema);
    reference.seen = alone.reference.seen.clone();
    (Subject { reference, samples, ..alone }, measured)
}

impl NewArtifact {
    fn unreadable(&self, fault: &ReadError) -> Diagnostic {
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

    /// The stratum of each of the `new` samples, by what a claim's strata go by.
    fn choose_strata(
        &self,
        subject: &Subject,
        new: &Catalogue,
    ) -> Result<HashMap<String, Vec<usize>>, Diagnostic> {
        let stratified = subject.object.applicable().filter_map(|it| Some((it.stratum()?, it)));
        let (mut chosen, mut stated) = (HashMap::new(), vec![]);
        for (column, contract) in stratified.unique_by(|(column, _)| column.clone()) {
            let names =
                subject.samples.strata(contract).names.iter().cloned().zip(0..).collect_vec();
            let mut in_table = subject.samples.columns.iter().map(|it| it.name.to_lowercase());
            let is_in_table =
                in_table.any(|name| contract.strata_by.iter().any(|(it, _)| *it == name));
            let of_start = |at| {
                stratum_of_start(
                    new.starts.as_ref().filter(|_| !is_in_table)?,
                    at,
                    &contract.strata_by,
                )
            };
            match (0..new.ids.len()).map(of_start).collect::<Option<Vec<_>>>() {
                Some(own) => {
                    let strata =
                        own.iter().map(|name| CHOOSER.choose("stratum", Some(name), names.clone()));
                    chosen.insert(column, strata.try_collect()?);
                }
                None => stated.push((column, names)),
            }
        }
        if let (Some(given), true) = (self.strata.first(), stated.is_empty()) {
            return CHOOSER.choose("stratum", Some(given), vec![]);
        }
        let plain = self.strata.first().filter(|_| stated.len() == 1);
        for (column, names) in stated {
            let named =
                self.strata.iter().find_map(|given| given.strip_prefix(&format!("{column}=")));
            let stratum = CHOOSER.choose("stratum", named.or(plain.map(String::as_str)), names);
            let note = format!("They are those of the column `{column}`: write `{column}=NAME`.");
            chosen.insert(column, vec![stratum.map_err(|fault| fault.note(note))?; new.ids.len()]);
        }
        Ok(chosen)
    }

    /// The file as a subject of its own, whose samples are whatever it holds.
    fn subject(
        &self,
        calibrated: &Subject,
        run: &Run,
        inputs: &NewInputs,
        log: &Log,
    ) -> Result<Subject, Diagnostics> {
        let mut object = calibrated.object.clone();
        log.check(set_aside_comparisons(&mut object))?;
        inputs.redirect(&mut object.schema, &calibrated.reference);
        let list = SampleList::of_artifact(&self.artifact, &run.layouts, &object.schema);
        let mut list = list.map_err(|fault| self.unreadable(&fault))?;
        if let Some(starts) = &calibrated.reference.starts {
            let no_dates = ReadError::of_file("its samples have no start dates");
            let dated = list.by_start(&starts.clock).and_then(|list| list.ok_or(no_dates));
            list = dated.map_err(|fault| self.unreadable(&fault))?;
        }
        list.labels = calibrated.reference.labels.without_dates();
        let mut reference = Catalogue::standing_in(list, &self.artifact, &object.schema);
        reference.seen = calibrated.reference.seen.clone();
        let inputs = inputs.open(&object, &calibrated.reference, &mut reference)?;
        let runs = vec![Run { id: 0, path: self.artifact.clone(), ..run.clone() }];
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
