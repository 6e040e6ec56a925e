//! One verdict to words and a drawing: why it came out so, and what would change it.
//!
//! No verdict is worked out here. Even those that might have been come from `verdict`.

mod case;
mod change;
mod drawing;
mod numbers;
mod prose;
mod radius;
mod region;
mod selection;
mod truth;

use case::Case;
pub(crate) use case::Evidence;
use common::diagnostic::{count, printable, sentence};
pub(crate) use drawing::{Drawing, draw};
use itertools::Itertools;
use lang::contract::Contract;
use prose::{entry, paragraph};

use crate::evidence::{Sample, Verdict};
use crate::results::text::BOLD;
use crate::study::Role;

/// The claim, under a title that says whose sample is meant.
pub(crate) fn introduction(title: &str, contract: &Contract) -> String {
    let mut text = heading(title);
    if let Some(words) = &contract.sentence {
        text += &entry("Claim", words);
    }
    text + &entry("Coordinate", contract.coordinate.span.text())
}

/// An evaluation sample, under each standard of the claim.
pub(crate) fn in_full(evidence: &Evidence, sample: Sample) -> String {
    evidence.cases(sample).iter().map(account).join("\n")
}

/// The same in a few lines.
pub(crate) fn in_brief(evidence: &Evidence, sample: Sample) -> String {
    let line = |case: &Case| {
        let estimate = case.ruling.estimate.map(|own| case.numbers.value(own));
        let estimate = estimate.map_or(String::new(), |own| format!("The estimate is {own}."));
        let truth = case.numbers.value(case.audit.truth);
        let (standard, why) = (case.standard_name(), why(case));
        let text = format!("Under {standard}. {estimate} {why} The truth is {truth}.");
        entry(case.ruling.verdict.name(), &text)
    };
    heading(&seed_title(evidence)) + &evidence.cases(sample).iter().map(line).join("")
}

/// The part that a calibration sample plays under each standard.
pub(crate) fn in_calibration(evidence: &Evidence, sample: Sample) -> String {
    let part = |case: &Case| {
        let part = match case.standard().fdr() {
            Some(_) => selection::part_in_calibration(case),
            None => radius::part_in_calibration(case),
        };
        let truth = case.numbers.value(case.audit.truth);
        heading(&format!("{}, under {}", seed_title(evidence), case.standard_name()))
            + &entry("Estimate", &estimate(case))
            + &entry("Truth", &format!("{truth}."))
            + &entry("Its part", &part)
    };
    evidence.cases(sample).iter().map(part).join("\n")
}

/// Why a sample of another role, or of none, has no verdict.
pub(crate) fn no_verdict(id: &str, role: Option<Role>) -> String {
    let what = match role {
        None => "is in the reference but not in the samples table, so the study leaves it out",
        Some(Role::Fit) => "has the role `fit`: methods may have been trained on it",
        Some(Role::Validation) => "has the role `validation`: it serves pilots and forecasts",
        Some(_) => "has the role `calibration`: others are judged by the errors on it",
    };
    heading("No verdict")
        + &paragraph(&format!("Sample {id} {what}. Only evaluation samples get a verdict."))
}

/// The verdict under the primary standard, in a sentence.
pub(crate) fn caption(evidence: &Evidence, sample: Sample) -> String {
    let case = &evidence.cases(sample)[0];
    format!("{}. {}", verdict_title(case), why(case).replace('`', ""))
}

fn heading(title: &str) -> String {
    format!("{BOLD}{}{BOLD:#}\n", printable(title))
}

fn seed_title(evidence: &Evidence) -> String {
    evidence.run.seed.map_or("The method's run".to_owned(), |seed| format!("Seed {seed}"))
}

fn verdict_title(case: &Case) -> String {
    format!("Verdict: {}, under {}", case.ruling.verdict, case.standard_name())
}

fn account(case: &Case) -> String {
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
    entries.extend(truth::entries(case));
    entries.push(("Guarantee", case.standard().promise()));
    let lines = |entries: &[(&str, String)]| {
        entries.iter().map(|(label, text)| entry(label, text)).join("")
    };
    let (title, subtitle) = (heading(&verdict_title(case)), heading("  What would change it"));
    format!("{title}{}\n{subtitle}{}", lines(&entries), lines(&changes))
}

fn why(case: &Case) -> String {
    let reason = case.ruling.reason.unwrap_or_default();
    match case.ruling.verdict {
        Verdict::Invalid => sentence(&format!("the prediction cannot be judged: {reason}")),
        Verdict::NoRegion => {
            let groups = count(case.calibration().groups(), "group");
            format!("There is no radius: {reason}. Calibration has {groups}{}.", case.in_stratum())
        }
        _ if case.ruling.p_value.is_some() => selection::why(case),
        _ => region::why(case),
    }
}

fn estimate(case: &Case) -> String {
    let path = case.evidence.run.path.display();
    match case.trial().verdicts.predictions.estimates.get(case.sample.position) {
        Ok(estimate) => format!("{}, from {path}.", case.numbers.value(estimate)),
        Err(fault) => sentence(&format!("none from {path}: {fault}")),
    }
}
