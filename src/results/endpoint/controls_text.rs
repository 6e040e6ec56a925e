//! What `controls` prints.

use common::diagnostic::{count, listing, printable};
use itertools::Itertools;

use super::{part, percent, rough};
use crate::controls::{
    Attainability, Board, Control, Controls, Corruption, Entry, Gate, Gates, LEAST_SEPARATION,
    Outcome, RESOLVED, Regime, Specificity, Standing, Tested,
};
use crate::results::text::{BOLD, Row, row};

pub(crate) fn controls_text(controls: &Controls) -> String {
    let mut parts = vec![sources(controls), attainability(controls), specificity(controls)];
    parts.extend(controls.boards.iter().flat_map(|board| [support(board), gates(board)]));
    parts.extend(dispersions(controls));
    parts.push(format!("{BOLD}{}{BOLD:#}\n", finding(controls)));
    parts.join("\n")
}

fn dispersions(controls: &Controls) -> Option<String> {
    let mut rows = vec![row(&["leaderboard", "method", "spread", "S", "correct", "covered"])];
    for own in &controls.dispersions {
        let figures = [
            format!("{:.3}", own.support),
            percent(own.correct),
            own.coverage.map_or(String::new(), percent),
        ];
        rows.push([row(&[&own.leaderboard, &own.method, own.spread]), figures.to_vec()].concat());
    }
    let notes =
        row(&["A spread that does no better than its shuffled self says nothing of the errors."]);
    (rows.len() > 1).then(|| part("The native track, with its spread perturbed", &rows, 3, &notes))
}

fn sources(controls: &Controls) -> String {
    let mut rows = vec![row(&["object", "groups", "read", "distinct", "kept for calibration"])];
    let mut notes = vec![];
    for Tested { object, account, .. } in &controls.objects {
        let counts = [account.available, account.read, account.distinct, account.set_aside];
        rows.push([row(&[&object.name]), counts.map(|count| count.to_string()).to_vec()].concat());
        let name = &object.name;
        if account.distinct == 0 {
            notes.push(format!(
                "{name} has no fit or validation samples, so its claims are untested."
            ));
            notes.push(
                "  Its null artifact and corruptions take their scale from the ranked references."
                    .into(),
            );
        } else if account.set_aside == 0 {
            notes.push(format!("{name} has so few that its calibration and its cases share them."));
        }
    }
    part("Sources: the fit and validation references", &rows, 1, &notes)
}

fn attainability(controls: &Controls) -> String {
    let header = ["supported", "refuted", "near, unknown", "constructed", "groups", "bound"];
    let mut rows = vec![[row(&["object", "claim", "outcome"]), row(&header)].concat()];
    rows.extend(controls.contracts().map(attainability_row));
    let mut notes = row(&[
        "A constructed case is a source that was stretched, shifted and tilted, and then measured.",
        "The bound is the weaker side's. It is simultaneous, and counts source groups, not cases.",
    ]);
    for tested in controls.contracts().filter(|tested| tested.has_sources) {
        let name = format!("`{}` on {}", tested.contract.claim, tested.object.name);
        notes.extend(remarks(tested).iter().map(|remark| format!("{name}: {remark}.")));
    }
    part("Attainability: can a near-exact artifact decide each claim?", &rows, 3, &notes)
}

fn attainability_row(tested: &Attainability) -> Row {
    let probe = &tested.probe;
    let regimes = [&probe.focal, &probe.complement, &probe.near];
    let hits = |regime: &Regime| match regime.counts.records() {
        0 => "no case".to_owned(),
        cases => format!("{}/{cases}", regime.counts.hits()),
    };
    let mut cells = row(&[&tested.object.name, &tested.contract.claim, tested.outcome().name()]);
    cells.extend(regimes.map(hits));
    cells.push(regimes.iter().map(|regime| regime.constructed).sum::<usize>().to_string());
    let [focal, complement] =
        [&probe.focal, &probe.complement].map(|side| (tested.lower_bound(side), side));
    let (bound, weaker) = if complement.0 < focal.0 { complement } else { focal };
    cells.extend(match probe.focal.is_empty() || probe.complement.is_empty() {
        true => row(&["", ""]),
        false => vec![weaker.counts.groups().to_string(), percent(bound)],
    });
    cells
}

fn remarks(tested: &Attainability) -> Vec<String> {
    let probe = &tested.probe;
    let mut found = vec![];
    let standard = tested.contract.primary();
    if standard.fdr().is_some() || standard.scale().is_some() || standard.joint().is_some() {
        found.push(format!("it is tested with a plain region, in place of {standard}"));
    }
    if probe.focal.is_empty() {
        found.push("no case was found clearly inside the focal set".to_owned());
    }
    if !probe.unreached.is_empty() {
        let names = probe.unreached.iter().map(|name| format!("`{name}`")).join(" or ");
        found.push(format!("no case was found clearly inside {names}"));
    }
    if probe.near.is_empty() {
        found.push("no case was found near a boundary, so abstention is untested".to_owned());
    }
    if !probe.focal.reaches(RESOLVED) || !probe.complement.reaches(RESOLVED) {
        let cause = match probe.radius {
            Some(radius) => {
                format!("its radius is {}", rough(radius, &tested.contract.coordinate.unit))
            }
            None => {
                format!("{} gave it no radius", count(probe.calibration_cases, "calibration case"))
            }
        };
        found.push(format!("the oracle resolves under {RESOLVED}% of a side; {cause}"));
    }
    let least = tested.least_unknown();
    if !probe.near.reaches(least) {
        found.push(format!("the oracle leaves under {least}% of the near cases unknown"));
    }
    found
}

fn specificity(controls: &Controls) -> String {
    let header = ["control", "outcome", "cases", "oracle right", "control right", "separation"];
    let mut rows = vec![[row(&header), row(&["95% interval", "groups"])].concat()];
    rows.extend(controls.specificity().iter().map(specificity_row));
    let mut notes = vec![format!(
        "Each control has its own calibration. Its separation must be shown to exceed {LEAST_SEPARATION}."
    )];
    if controls.objects.iter().all(|tested| tested.donor.is_none()) {
        let name = Control::TaskSwapped.name();
        notes.push(format!("`{name}` needs two objects that have fit or validation samples."));
    }
    part("Specificity: do meaningless artifacts fail to?", &rows, 2, &notes)
}

fn specificity_row(specificity: &Specificity) -> Row {
    let Specificity { control, oracle, own } = specificity;
    let Some((rate, standing)) = specificity.separation() else {
        return row(&[control.name(), "untested", "0", "", "", "", "", ""]);
    };
    let mut cells = row(&[control.name(), standing.name()]);
    cells.extend([own.records(), oracle.hits(), own.hits()].map(|count| count.to_string()));
    cells.push(format!("{:.3}", rate.value));
    cells.push(format!("[{:.3}, {:.3}]", rate.lower, rate.upper));
    cells.push(own.groups().to_string());
    cells
}

fn support(board: &Board) -> String {
    let mut rows =
        vec![[row(&["method", "S"]), row(&Corruption::ALL.map(Corruption::name))].concat()];
    for entry in &board.entries {
        let supports = [&entry.support].into_iter().chain(&entry.corrupted_support);
        rows.push([row(&[&entry.method]), supports.map(|s| format!("{s:.3}")).collect()].concat());
    }
    let guesses = [("(null)", Some(board.null_support)), ("(typical)", board.typical_support)];
    for (name, support) in guesses {
        rows.extend(support.map(|support| row(&[name, &format!("{support:.3}"), "", "", ""])));
    }
    let mut notes = row(&[
        "Two constant guesses: (null) is a flat field, and (typical) is always the same source.",
    ]);
    let methods_where = |test: &dyn Fn(&Entry) -> bool| {
        let methods = board.entries.iter().filter(|entry| test(entry));
        Some(listing(methods.map(|entry| &entry.method))).filter(|names| !names.is_empty())
    };
    let guess = board.null_support.max(board.typical_support.unwrap_or(0.0));
    if let Some(names) = methods_where(&|entry| entry.support <= guess) {
        notes.push(format!("A constant guess gets at least as much support as {names}."));
    }
    let gains = |entry: &Entry| entry.corrupted_support.iter().any(|&own| own > entry.support);
    if let Some(names) = methods_where(&gains) {
        notes.push(format!("A corruption raises the support of {names}."));
    }
    let title = format!("Leaderboard `{}`: support, and with corrupted artifacts", board.name);
    part(&title, &rows, 1, &notes)
}

fn gates(board: &Board) -> String {
    let header = ["method", "gate", "outcome", "rate", "95% interval", "threshold", "groups"];
    let mut rows = vec![row(&header)];
    for entry in &board.entries {
        // Only a method's first row names it.
        let mut method = entry.method.as_str();
        for (name, relation, gate) in named(&entry.gates) {
            let mut cells = row(&[std::mem::take(&mut method), name, gate.standing.name()]);
            cells.push(percent(gate.rate.value));
            cells.push(format!("[{}, {}]", percent(gate.rate.lower), percent(gate.rate.upper)));
            cells.push(format!("{relation} {}", percent(gate.threshold)));
            cells.push(gate.groups.to_string());
            rows.push(cells);
        }
    }
    let mut notes =
        row(&["A rate is a mean over groups, so it can differ from the pooled one of `run`."]);
    let open = Standing::TooFewGroups.name();
    if rows.iter().any(|cells| cells[2] == open) {
        notes.push(format!(
            "{open}: the data show neither that the gate is met, nor that it is missed."
        ));
    }
    part(&format!("Leaderboard `{}`: gates", board.name), &rows, 3, &notes)
}

fn named(gates: &Gates) -> impl Iterator<Item = (&'static str, &'static str, &Gate)> {
    let coverage = gates.coverage.iter().map(|gate| ("coverage", ">=", gate));
    coverage.chain([
        ("wrong direction", "<=", &gates.wrong_direction),
        ("invalid", "<=", &gates.invalid),
    ])
}

fn finding(controls: &Controls) -> String {
    let attained = controls.contracts().filter(|tested| tested.outcome() == Outcome::Attained);
    let all = count(controls.contracts().count(), "contract");
    let checks = checks(controls);
    let with = |standing| checks.iter().filter(move |(_, own)| *own == standing);
    let [met, missed, open] =
        [Standing::Met, Standing::Missed, Standing::TooFewGroups].map(|own| with(own).count());
    let mut text = format!(
        "The oracle attains {} of {all}.\n\
         Separations and gates: {met} met, {missed} missed, {open} with too few groups to tell.",
        attained.count()
    );
    if missed > 0 {
        let names = listing(with(Standing::Missed).map(|(name, _)| name).unique());
        text += &format!("\nMissed: {names}. No verdict changes.");
    }
    printable(&text)
}

/// Every separation and gate, by name.
fn checks(controls: &Controls) -> Vec<(String, Standing)> {
    let mut checks = vec![];
    for specificity in controls.specificity() {
        let name = format!("the separation from `{}`", specificity.control.name());
        checks.extend(specificity.separation().map(|(_, standing)| (name, standing)));
    }
    for entry in controls.boards.iter().flat_map(|board| &board.entries) {
        for (name, _, gate) in named(&entry.gates) {
            checks.push((format!("{}'s {name} gate", entry.method), gate.standing));
        }
    }
    checks
}
