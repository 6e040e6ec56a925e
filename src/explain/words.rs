//! The documents that `explain` prints.

use common::diagnostic::{count, sentence};
use lang::contract::Contract;

use super::case::{Evidence, SampleCase};
use super::{change, radius, region, selection};
use crate::document::{Document, Part};
use crate::evidence::{Sample, Verdict};
use crate::study::Role;

/// The claim, under a title that says whose sample is meant.
pub(crate) fn introduction(title: &str, contract: &Contract) -> Document {
    let claim = contract.sentence.clone().map(|words| ("Claim", words));
    let coordinate = ("Coordinate", contract.coordinate.span.text().to_owned());
    headed(Part::heading(title), Part::Facts(claim.into_iter().chain([coordinate]).collect()))
}

/// An evaluation sample, under each standard of the claim.
pub(crate) fn in_full(evidence: &Evidence, sample: Sample) -> Document {
    evidence.cases(sample).iter().map(account).sum()
}

/// An evaluation sample, in a few lines for each standard.
pub(crate) fn in_brief(evidence: &Evidence, sample: Sample) -> Document {
    let fact = |case: &SampleCase| {
        let show = |estimate| format!("The estimate is {}.", case.numbers.value(estimate));
        let estimate = case.ruling.estimate.map(show).unwrap_or_default();
        let truth = case.numbers.value(case.audit.truth);
        let (standard, why) = (case.standard_name(), why(case));
        let text = format!("Under {standard}. {estimate} {why} The truth is {truth}.");
        let text =
            text + no_guarantee(case).map_or("", |_| " It is shifted, so there is no guarantee.");
        (case.ruling.verdict.name(), text)
    };
    let facts = evidence.cases(sample).iter().map(fact).collect();
    headed(Part::heading(seed_title(evidence)), Part::Facts(facts))
}

/// The part that a calibration sample plays under each standard.
pub(crate) fn in_calibration(evidence: &Evidence, sample: Sample) -> Document {
    let under_standard = |case: &SampleCase| {
        let part = match case.standard().fdr() {
            Some(_) => selection::part_in_calibration(case),
            None => radius::part_in_calibration(case),
        };
        let title = format!("{}, under {}", seed_title(evidence), case.standard_name());
        let truth = format!("{}.", case.numbers.value(case.audit.truth));
        let facts = vec![("Estimate", estimate(case)), ("Truth", truth), ("Its part", part)];
        headed(Part::heading(title), Part::Facts(facts))
    };
    evidence.cases(sample).iter().map(under_standard).sum()
}

/// Why a sample of another role, or of none, has no verdict.
pub(crate) fn no_verdict(id: &str, role: Option<Role>) -> Document {
    let what = match role {
        None => "is in the reference but not in the samples table, so the study leaves it out",
        Some(Role::Fit) => "has the role `fit`: methods may have been trained on it",
        Some(Role::Validation) => "has the role `validation`: it serves pilots and forecasts",
        Some(_) => "has the role `calibration`: others are judged by the errors on it",
    };
    let text = format!("Sample {id} {what}. Only evaluation samples get a verdict.");
    headed(Part::heading("No verdict"), Part::text(text))
}

/// The verdict under the primary standard, in a sentence.
pub(crate) fn caption(evidence: &Evidence, sample: Sample) -> String {
    let case = &evidence.cases(sample)[0];
    format!("{}. {}", verdict_title(case), why(case).replace('`', ""))
}

fn headed(heading: Part, body: Part) -> Document {
    let mut document = Document::from_iter([heading]);
    document.attach(body);
    document
}

fn seed_title(evidence: &Evidence) -> String {
    evidence.run.seed.map_or("The method's run".to_owned(), |seed| format!("Seed {seed}"))
}

fn verdict_title(case: &SampleCase) -> String {
    let mark = no_guarantee(case).map_or("", |_| ", with no guarantee");
    format!("Verdict: {}, under {}{mark}", case.ruling.verdict, case.standard_name())
}

fn account(case: &SampleCase) -> Document {
    let mut entries = vec![("Why", why(case)), ("Estimate", estimate(case))];
    let changes = match case.standard().fdr() {
        Some(fdr) => {
            entries.extend(selection::entries(case, fdr));
            selection::changes(case, fdr)
        }
        None => {
            entries.push(("Radius", radius::origin(case)));
            entries.extend(region::entries(case));
            change::changes(case)
        }
    };
    entries.push(("Truth", region::truth(case)));
    entries.extend(region::margin(case).map(|text| ("Margin", text)));
    let caveat =
        case.evidence.subject.samples.caveat().map_or(String::new(), |it| format!(" {it}"));
    entries.push(("Guarantee", no_guarantee(case).unwrap_or(case.standard().promise() + &caveat)));
    headed(Part::heading(verdict_title(case)), Part::Facts(entries))
        .then(headed(Part::Subheading("What would change it".into()), Part::Facts(changes)))
}

fn no_guarantee(case: &SampleCase) -> Option<String> {
    let shift = case.evidence.subject.samples.shifts_of(&case.sample).next()?;
    Some(format!("None, since the sample is shifted: it has `{shift}`."))
}

fn why(case: &SampleCase) -> String {
    let reason = case.ruling.reason.unwrap_or_default();
    match case.ruling.verdict {
        Verdict::Invalid => sentence(format!("the prediction cannot be judged: {reason}")),
        Verdict::NoRegion => {
            let groups = count(case.calibration().groups(), "group");
            format!("There is no radius: {reason}. Calibration has {groups}{}.", case.in_stratum())
        }
        _ if case.ruling.p_value.is_some() => selection::why(case),
        _ if case.standard().is_decision() => region::why_decided(case),
        _ => region::why(case),
    }
}

fn estimate(case: &SampleCase) -> String {
    let path = case.evidence.run.path.display();
    match case.trial().verdicts.predictions.estimates.get(case.sample.position) {
        Ok(estimate) => format!("{}, from {path}.", case.numbers.value(estimate)),
        Err(fault) => sentence(format!("none from {path}: {fault}")),
    }
}
