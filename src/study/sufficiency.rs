//! Whether an object has enough samples in each role, which is known before any is read.

use itertools::Itertools;

use super::{Role, Samples};
use crate::contract::{Contract, Object};
use crate::diagnostic::{Diagnostic, Diagnostics, Span, count};

/// `origin` says what gave the samples their roles.
pub(super) fn check(
    object: &Object,
    samples: &Samples,
    origin: &str,
    at: &Span,
    diagnostics: &mut Diagnostics,
) {
    let none = |role: Role| format!("`{}` has no {} samples", object.name, role.name());
    if samples.of(Role::Evaluation).is_empty() {
        diagnostics.push(
            Diagnostic::error("no-evaluation", none(Role::Evaluation))
                .at(at, "there is nothing to judge")
                .note(format!("{origin} gives no sample the role `evaluation`.")),
        );
    }
    if let Some(pilot) = object
        .applicable()
        .flat_map(|contract| &contract.pilots)
        .next()
        .filter(|_| samples.of(Role::Validation).is_empty())
    {
        diagnostics.push(
            Diagnostic::error("no-validation", none(Role::Validation))
                .at(&pilot.span, "is a quantile over them")
                .note(format!("{origin} gives no sample the role `validation`."))
                .help("set some aside for it, or write a number in the pilot's place"),
        );
    }
    for contract in object.applicable() {
        shortages(object, contract, samples, origin)
            .for_each(|shortage| diagnostics.push(shortage));
    }
}

fn shortages<'a>(
    object: &'a Object,
    contract: &'a Contract,
    samples: &'a Samples,
    origin: &'a str,
) -> impl Iterator<Item = Diagnostic> {
    let (strata, needed) = (samples.strata(contract), contract.level.groups_needed());
    let by_stratum = |role: Role| {
        samples.of(role).iter().into_group_map_by(|sample| strata.of_group[sample.group])
    };
    let (calibration, evaluation) = (by_stratum(Role::Calibration), by_stratum(Role::Evaluation));
    strata.names.iter().enumerate().filter_map(move |(stratum, name)| {
        let own = calibration.get(&stratum).map_or(&[][..], Vec::as_slice);
        let groups = own.iter().map(|sample| sample.group).unique().count();
        let judged = evaluation.get(&stratum).filter(|_| groups < needed)?.len();
        let (what, place) = match name.as_str() {
            "" => (format!("`{}`", object.name), String::new()),
            name => (format!("stratum `{name}` of `{}`", object.name), format!(" in `{name}`")),
        };
        let (have, hint) = match own.len() {
            n if n == groups => {
                (format!("{origin} has {}{place}.", count(groups, "calibration group")), "")
            }
            n => (
                format!(
                    "{origin} has {n} calibration samples{place}, but they form only {}.",
                    count(groups, "group")
                ),
                "; more samples of the same groups will not help",
            ),
        };
        Some(
            Diagnostic::warning(
                "too-few-groups",
                format!("{what} has too few calibration groups for a {} region", contract.level),
            )
            .at(&contract.level_span, format!("needs at least {needed} independent groups"))
            .note(have)
            .note(format!(
                "Its {} will get no-region and count as not supported.",
                count(judged, "evaluation sample")
            ))
            .help(format!(
                "add {}{place}{hint}",
                count(needed - groups, "independent calibration group")
            )),
        )
    })
}
