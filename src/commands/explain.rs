//! `claimc explain`: finds the sample that is asked about, and measures what its verdict rests on.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use common::ReadError;
use common::diagnostic::{Diagnostic, Diagnostics, listing, sentence};
use engine::{Measured, Rows};
use itertools::Itertools;
use lang::contract::Contract;
use store::sample_id;

use super::choice::Chooser;
use crate::document::{Document, Part, Report};
use crate::evidence::Sample;
use crate::explain::{self, DrawingRequest, Evidence};
use crate::results::Conditions;
use crate::session::{Log, Request, Session, SubjectFiles};
use crate::study::{Role, Run, Study, Subject};

/// Which verdict is asked about. A part may be absent where there is one choice.
#[derive(clap::Args)]
pub(crate) struct Question {
    /// The object, if several have the claim
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// The claim, if the object has several
    #[arg(long, value_name = "NAME")]
    claim: Option<String>,
    /// The method, if the object has several
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// That method's seed [default: each, in brief]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The sample's id, as in verdicts.csv
    #[arg(long, value_name = "ID")]
    sample: Option<String>,
    /// Also draw the prediction, the reference and the error, in a new file
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    pub draw: Option<PathBuf>,
}

fn svg_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_svg =
        Path::new(text).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
    is_svg.then(|| text.into()).ok_or("the drawing is SVG, so its name must end in `.svg`")
}

const CHOOSER: Chooser = Chooser(|flag, wanted| {
    let title = match wanted {
        Some(name) => format!("there is no verdict to explain for the {flag} `{name}`"),
        None => format!("say with `--{flag}` which {flag} to explain"),
    };
    Diagnostic::error("which-verdict", title)
});

/// It keeps no measurements, and writes nothing but the drawing.
pub(crate) fn explain(
    study: &Path,
    question: &Question,
    log: &Log,
) -> Result<Document, Diagnostics> {
    if let Some(taken) = question.draw.as_ref().filter(|path| path.symlink_metadata().is_ok()) {
        let fault = Diagnostic::cannot_write(taken, "It exists already, and is left as it is.");
        return Err(fault.help("choose another name, or remove the file").into());
    }
    let (session, lock) = Session::open(study, None, log)?;
    let topic = Topic::choose(&session.study, question)?;
    let files = SubjectFiles::open(topic.subject, topic.runs.iter().copied())?;
    let measured = topic
        .judged()
        .map(|(role, sample)| topic.measure(&session, &files, role, sample))
        .transpose()?;
    let evidence = measured.as_ref().map_or(vec![], |measured| topic.evidence(measured));
    if let Some(path) = &question.draw {
        let svg = topic.draw(&files, &evidence)?;
        session.study.refuse_changed_files()?;
        let written = File::create_new(path).and_then(|mut file| file.write_all(svg.as_bytes()));
        written.map_err(|cause| Diagnostic::cannot_write(path, cause))?;
    }
    Ok(Conditions { registration: lock.registration, accepted: session.study.accepted.clone() }
        .document()
        .then(topic.words(&evidence)))
}

/// A question, with its names resolved.
struct Topic<'a> {
    study: &'a Study,
    subject: &'a Subject,
    contract: &'a Contract,
    /// Several if the question leaves a method's seed open.
    runs: Vec<&'a Run>,
    position: usize,
    /// Absent if the samples table leaves it out.
    listed: Option<(Role, Sample)>,
}

impl<'a> Topic<'a> {
    fn choose(study: &'a Study, question: &Question) -> Result<Self, Diagnostic> {
        let (subject, contract) = choose_contract(study, question)?;
        let mut runs = CHOOSER.method(question.method.as_deref(), study, subject)?;
        if question.seed.is_some() || question.draw.is_some() {
            runs = vec![CHOOSER.seed(question.seed, &runs)?];
        }
        let position = match question
            .sample
            .as_deref()
            .filter(|_| contract.is_of_group())
            .and_then(|it| first_of_group(subject, it))
        {
            Some(position) => position,
            None => choose_sample(subject, question.sample.as_deref())?,
        };
        let listed = Role::ALL.into_iter().find_map(|role| {
            let sample = subject.samples.of(role).iter().find(|sample| sample.position == position);
            Some((role, *sample?))
        });
        Ok(Self { study, subject, contract, runs, position, listed })
    }

    fn judged(&self) -> Option<(Role, Sample)> {
        self.listed.filter(|(role, _)| role.is_judged())
    }

    fn id(&self) -> &str {
        &self.subject.reference.ids[self.position]
    }

    fn title(&self) -> String {
        let (claim, object) = (&self.contract.claim, &self.subject.object.name);
        let method = &self.study.methods[self.runs[0].method].name;
        let seed = self.runs[0].seed.filter(|_| self.runs.len() == 1);
        let seed = seed.map_or(String::new(), |seed| format!(", seed {seed}"));
        let subject = match self.listed.filter(|_| self.contract.is_of_group()) {
            Some((_, sample)) => format!("group {}", self.subject.samples.groups[sample.group]),
            None => format!("sample {}", self.id()),
        };
        format!("`{claim}` on `{object}`: {subject} from `{method}`{seed}")
    }

    /// The evaluation samples that bear on the verdict: itself, or under selection its batch.
    fn batch(&self, sample: Sample) -> Vec<usize> {
        let samples = &self.subject.samples;
        let stratum = |sample: &Sample| samples.strata(self.contract).of(sample);
        let has_selection = self.contract.standards.iter().any(|standard| standard.fdr().is_some());
        let bears = |other: &&Sample| {
            other.position == sample.position
                || self.contract.is_of_group() && other.group == sample.group
                || has_selection && stratum(other) == stratum(&sample)
        };
        samples.of(Role::Evaluation).iter().filter(bears).map(|other| other.position).collect()
    }

    fn measure(
        &self,
        session: &Session,
        files: &SubjectFiles,
        role: Role,
        sample: Sample,
    ) -> Result<Measured, Diagnostic> {
        let all = |role| self.subject.samples.positions(role);
        let batch = if role == Role::Evaluation { self.batch(sample) } else { vec![] };
        let samples = all(Role::Calibration).into_iter().merge(batch).collect_vec();
        let mut measured = session
            .measure(Request { with_spreads: true, ..Request::of_positions(files, &samples) })?;
        // Selection goes through every stratum, though the others have no say in this one.
        let mut others = all(Role::Evaluation);
        others.retain(|other| samples.binary_search(other).is_err());
        let fault = ReadError::of_sample("it is not in this batch");
        for table in &mut measured.artifacts {
            table.insert(Rows::unread(&others, table.columns(), &fault));
        }
        Ok(measured)
    }

    /// By run.
    fn evidence(&self, measured: &'a Measured) -> Vec<Evidence<'a>> {
        let Self { study, subject, contract, .. } = *self;
        let (reference, runs) = (&measured.reference, self.runs.iter().zip(&measured.artifacts));
        runs.map(|(run, artifact)| Evidence { study, subject, contract, run, artifact, reference })
            .collect()
    }

    fn words(&self, evidence: &[Evidence]) -> Document {
        let mut parts = vec![explain::introduction(&self.title(), self.contract)];
        match (self.judged(), evidence) {
            (Some((Role::Evaluation, sample)), [one]) => parts.push(explain::in_full(one, sample)),
            (Some((Role::Evaluation, sample)), _) => {
                parts.extend(evidence.iter().map(|run| explain::in_brief(run, sample)));
                let note = "Each seed is calibrated apart. Name one with `--seed` for more.";
                parts.push(Document::from_iter([Part::Line(note.into())]));
            }
            (judged, _) => {
                parts.push(explain::no_verdict(self.id(), self.listed.map(|(role, _)| role)));
                for (run, (_, sample)) in evidence.iter().cartesian_product(judged) {
                    parts.push(explain::in_calibration(run, sample));
                }
            }
        }
        parts.into_iter().sum()
    }

    fn draw(&self, files: &SubjectFiles, evidence: &[Evidence]) -> Result<String, Diagnostic> {
        let verdict = match self.listed {
            Some((Role::Evaluation, sample)) => explain::caption(&evidence[0], sample),
            _ => "It is no evaluation sample, so it has no verdict.".to_owned(),
        };
        let whose =
            self.contract.is_of_group().then(|| format!("This is its sample {}.", self.id()));
        let drawn = files.source(0).and_then(|prediction| {
            explain::draw(&DrawingRequest {
                title: self.title().replace('`', ""),
                captions: itertools::chain!(self.contract.sentence.clone(), [verdict], whose)
                    .collect(),
                schema: &self.subject.object.schema,
                contract: self.contract,
                sample: self.position,
                prediction,
                reference: files.reference(),
                inputs: files.inputs(),
            })
        });
        drawn.map_err(|fault| {
            let title =
                format!("cannot draw sample {} of {}", self.id(), self.runs[0].path.display());
            Diagnostic::error("cannot-draw", title)
                .note(sentence(&fault))
                .help("leave out `--draw` for the explanation alone")
        })
    }
}

fn choose_contract<'a>(
    study: &'a Study,
    question: &Question,
) -> Result<(&'a Subject, &'a Contract), Diagnostic> {
    let is_named =
        |contract: &Contract| question.claim.as_ref().is_some_and(|name| contract.is_named(name));
    let mut objects = study.objects();
    // A claim's name may be enough to tell its object.
    if question.object.is_none() && objects.iter().any(|object| object.applicable().any(is_named)) {
        objects.retain(|object| object.applicable().any(is_named));
    } else if question.object.is_none() && question.claim.is_none() {
        objects.retain(|object| object.applicable().next().is_some());
    }
    let objects = objects.into_iter().map(|object| (object.name.clone(), object));
    let object = CHOOSER.choose("object", question.object.as_deref(), objects.collect())?;
    let named = object.contracts.iter().find(|contract| is_named(contract));
    if let Some(why) = named.and_then(|contract| contract.not_applicable.as_ref()) {
        let note = format!("It is declared not applicable to `{}`: {why}", object.name);
        return Err(CHOOSER.0("claim", question.claim.as_deref()).note(note));
    }
    let Some(subject) = study.subjects.iter().find(|subject| subject.object.name == object.name)
    else {
        return Err(CHOOSER.0("object", Some(&object.name)).note("None of its claims applies."));
    };
    let claims = object.applicable().map(|contract| (contract.claim.clone(), contract));
    Ok((subject, CHOOSER.choose("claim", question.claim.as_deref(), claims.collect())?))
}

fn first_of_group(subject: &Subject, name: &str) -> Option<usize> {
    let mut all = Role::ALL.into_iter().flat_map(|role| subject.samples.of(role));
    all.find(|sample| subject.samples.groups[sample.group] == name).map(|sample| sample.position)
}

/// The sample's place in the reference.
fn choose_sample(subject: &Subject, wanted: Option<&str>) -> Result<usize, Diagnostic> {
    let (ids, evaluation) = (&subject.reference.ids, subject.samples.positions(Role::Evaluation));
    let (meant, kind) = match wanted {
        Some(id) => (subject.reference.positions(&sample_id(id)).collect(), "windows of it"),
        None => (evaluation.clone(), "evaluation samples"),
    };
    let (offered, kind) = match meant[..] {
        [position] => return Ok(position),
        [] if subject.reference.starts.is_some() => {
            let ends = [evaluation.first(), evaluation.last()].into_iter().flatten();
            return Err(CHOOSER.0("sample", wanted)
                .note("A start is used only if the truth has all its frames, within one period.")
                .help(format!(
                    "the evaluation starts run from {}",
                    ends.map(|&at| &ids[at]).join(" to ")
                )));
        }
        [] => (evaluation, "evaluation samples"),
        _ => (meant, kind),
    };
    let offered = listing(offered.iter().map(|&position| format!("`{}`", ids[position])));
    Err(CHOOSER.0("sample", wanted).help(format!("the {kind} are {offered}")))
}
