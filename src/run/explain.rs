//! `claimc explain`: finds the sample that is asked about, and measures what its verdict rests on.

use std::path::Path;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, listing, sentence};
use engine::{Measured, Rows};
use itertools::Itertools;
use lang::contract::Contract;
use lang::plan::Plan;
use store::sample_id;

use super::choice::Chooser;
use super::opening::{self, Prepared};
use super::spreads::Members;
use super::truth::Truth;
use super::{Progress, Workshop, artifacts, sheets};
use crate::document::{Document, Part, Report};
use crate::evidence::Sample;
use crate::explain::{self, DrawingRequest, Evidence};
use crate::study::{Role, Run, Study, Subject};

/// Which verdict is asked about. A part may be absent where there is one choice.
pub(crate) struct Question<'a> {
    pub object: Option<&'a str>,
    pub claim: Option<&'a str>,
    pub method: Option<&'a str>,
    pub seed: Option<u64>,
    pub sample: Option<&'a str>,
    pub with_drawing: bool,
}

pub(crate) struct Answer {
    pub text: String,
    pub svg: Option<String>,
}

const CHOOSER: Chooser = Chooser(|flag, wanted| {
    let title = match wanted {
        Some(name) => format!("there is no verdict to explain for the {flag} `{name}`"),
        None => format!("say with `--{flag}` which {flag} to explain"),
    };
    Diagnostic::error("which-verdict", title)
});

/// It writes nothing, and keeps no measurements.
pub(crate) fn explain(
    path: &Path,
    question: &Question,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Answer, Reported> {
    let Prepared { study, lock, workshop } =
        opening::prepare(path, None, None, progress, diagnostics)?;
    let topic = diagnostics.keep(Topic::choose(&study, question))?;
    let measured = match topic.judged() {
        Some((role, sample)) => Some(topic.measure(role, sample, &workshop, diagnostics)?),
        None => None,
    };
    let evidence = measured.as_ref().map_or(vec![], |measured| topic.evidence(measured));
    let svg = diagnostics.keep(question.with_drawing.then(|| topic.draw(&evidence)).transpose())?;
    let text = lock.registration.document().then(topic.words(&evidence)).to_terminal();
    Ok(Answer { text, svg })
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
        let mut runs = CHOOSER.method(question.method, study, subject)?;
        if question.seed.is_some() || question.with_drawing {
            runs = vec![CHOOSER.seed(question.seed, &runs)?];
        }
        let position = choose_sample(subject, question.sample)?;
        let listed = Role::ALL.into_iter().find_map(|role| {
            let sample = subject.samples.of(role).iter().find(|own| own.position == position);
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
        format!("`{claim}` on `{object}`: sample {} from `{method}`{seed}", self.id())
    }

    /// The evaluation samples that bear on the verdict: itself, or under selection its batch.
    fn batch(&self, sample: Sample) -> Vec<usize> {
        let samples = &self.subject.samples;
        let stratum = |own: &Sample| samples.strata(self.contract).of_group[own.group];
        let has_selection = self.contract.standards.iter().any(|own| own.fdr().is_some());
        let bears = |own: &&Sample| {
            own.position == sample.position || has_selection && stratum(own) == stratum(&sample)
        };
        samples.of(Role::Evaluation).iter().filter(bears).map(|own| own.position).collect()
    }

    fn measure(
        &self,
        role: Role,
        sample: Sample,
        workshop: &Workshop,
        diagnostics: &mut Diagnostics,
    ) -> Result<Measured, Reported> {
        let subject = self.subject;
        let batch = if role == Role::Evaluation { self.batch(sample) } else { vec![] };
        let wanted = [
            (Role::Calibration, subject.samples.positions(Role::Calibration)),
            (Role::Evaluation, batch),
        ];
        let samples = wanted.iter().flat_map(|(_, own)| own).copied().sorted().collect_vec();
        let (plan, truth) = (Plan::of_object(&subject.object), Truth::of(subject));
        let files = self.runs.iter().map(|run| artifacts::open(subject, run)).collect_vec();
        let mut measured =
            diagnostics.keep(sheets::tables(&plan, &truth, &files, &wanted, workshop))?;
        for (claim, contract) in subject.object.applicable().enumerate() {
            let truths = measured.reference.column(claim);
            diagnostics.keep(truth.check_finite(&contract.coordinate, truths, &samples))?;
        }

        let inputs = subject.object.reads_input().then_some(&truth.inputs);
        for (run, table) in self.runs.iter().zip(&mut measured.artifacts) {
            if let Some(members) = Members::of(subject, run, inputs) {
                let spread = members.measure(&samples).map_err(|bad| truth.explain(bad));
                table.set_spread(diagnostics.keep(spread)?);
            }
            // Selection goes through every stratum, though the others have no say in this one.
            let mut others = subject.samples.positions(Role::Evaluation);
            others.retain(|&own| !table.has(own));
            table.insert(Rows::unread(
                &others,
                table.columns(),
                &common::ReadError::of_sample("it is not in this batch"),
            ));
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
                parts.extend(evidence.iter().map(|own| explain::in_brief(own, sample)));
                parts.push(Document::from_iter([Part::Line(
                    "Each seed is calibrated apart. Name one with `--seed` for more.".into(),
                )]));
            }
            (judged, _) => {
                parts.push(explain::no_verdict(self.id(), self.listed.map(|(role, _)| role)));
                for (own, (_, sample)) in evidence.iter().cartesian_product(judged) {
                    parts.push(explain::in_calibration(own, sample));
                }
            }
        }
        parts.into_iter().sum()
    }

    fn draw(&self, evidence: &[Evidence]) -> Result<String, Diagnostic> {
        let verdict = match self.listed {
            Some((Role::Evaluation, sample)) => explain::caption(&evidence[0], sample),
            _ => "It is no evaluation sample, so it has no verdict.".to_owned(),
        };
        let drawn = artifacts::open(self.subject, self.runs[0]).and_then(|prediction| {
            explain::draw(&DrawingRequest {
                title: self.title().replace('`', ""),
                captions: self.contract.sentence.iter().cloned().chain([verdict]).collect(),
                schema: &self.subject.object.schema,
                contract: self.contract,
                sample: self.position,
                prediction: &prediction,
                reference: &Truth::of(self.subject).reference,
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
    let is_named = |contract: &Contract| Some(contract.claim.as_str()) == question.claim;
    let mut objects = study.objects();
    // A claim's name may be enough to tell its object.
    if question.object.is_none() && objects.iter().any(|own| own.applicable().any(is_named)) {
        objects.retain(|own| own.applicable().any(is_named));
    } else if question.object.is_none() && question.claim.is_none() {
        objects.retain(|own| own.applicable().next().is_some());
    }
    let objects = objects.into_iter().map(|own| (own.name.clone(), own));
    let object = CHOOSER.choose("object", question.object, objects.collect())?;
    let named = object.contracts.iter().find(|own| is_named(own));
    if let Some(why) = named.and_then(|own| own.not_applicable.as_ref()) {
        let note = format!("It is declared not applicable to `{}`: {why}", object.name);
        return Err(CHOOSER.0("claim", question.claim).note(note));
    }
    let Some(subject) = study.subjects.iter().find(|own| own.object.name == object.name) else {
        return Err(CHOOSER.0("object", Some(&object.name)).note("None of its claims applies."));
    };
    let claims = object.applicable().map(|own| (own.claim.clone(), own));
    Ok((subject, CHOOSER.choose("claim", question.claim, claims.collect())?))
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
        [] => (evaluation, "evaluation samples"),
        _ => (meant, kind),
    };
    let offered = listing(offered.iter().map(|&position| format!("`{}`", ids[position])));
    Err(CHOOSER.0("sample", wanted).help(format!("the {kind} are {offered}")))
}
