//! What `controls` prints.

use common::diagnostic::{count, listing};
use itertools::Itertools;

use super::controls::ControlsFile;
use super::stages::Conditions;
use crate::controls::{
    AttainabilityRecord, Attainment, BoardControls, Control, Corruption, Estimate, GateRecord,
    LEAST_SEPARATION, MethodControls, SourcesRecord, ThresholdOutcome,
};
use crate::document::numbers::{fixed, percent, percent_interval};
use crate::document::{Document, Part, Report, TextTable, cells, name_of};

impl Report for ControlsFile {
    fn document(&self) -> Document {
        let mut document =
            Conditions { registration: self.registration.clone(), accepted: self.accepted.clone() }
                .document();
        add_sources(&mut document, &self.sources);
        add_attainability(&mut document, &self.attainability);
        add_specificity(&mut document, self);
        for board in &self.leaderboards {
            add_support(&mut document, board);
            add_gates(&mut document, board);
        }
        if !self.native.is_empty() {
            document.section(
                "The native track, with its spread perturbed",
                self.spread_table(),
                ["A spread that does no better than its shuffled self says nothing of the errors."],
            );
        }
        document.add(finding(self));
        document
    }
}

impl ControlsFile {
    pub fn spread_table(&self) -> TextTable {
        let rows = self.native.iter().map(|row| {
            let covered = row.coverage.map(percent).unwrap_or_default();
            let figures = [fixed(row.s, 3), percent(row.correct_rate), covered];
            cells![row.leaderboard, row.method, name_of(row.spread); figures]
        });
        TextTable::new(&["leaderboard", "method", "spread"], &["S", "correct", "covered"], rows)
    }
}

fn add_sources(document: &mut Document, sources: &[SourcesRecord]) {
    let (mut rows, mut notes) = (vec![], vec![]);
    for SourcesRecord { object, groups, read, distinct, set_aside, .. } in sources {
        rows.push(cells![object, groups, read, distinct, set_aside]);
        if *distinct == 0 {
            notes.extend(cells![
                format!("{object} has no fit or validation samples, so its claims are untested."),
                "  Its null artifact and corruptions take their scale from the ranked references.",
            ]);
        } else if *set_aside == 0 {
            notes.push(format!(
                "{object} has so few that its calibration and its cases share them."
            ));
        }
    }
    let header = ["groups", "read", "distinct", "kept for calibration"];
    let table = TextTable::new(&["object"], &header, rows);
    document.section("Sources: the fit and validation references", table, notes);
}

fn add_attainability(document: &mut Document, contracts: &[AttainabilityRecord]) {
    let mut notes = cells![
        "A constructed case is a source that was stretched, shifted and tilted, and then measured.",
        "The bound is the weaker side's. It is simultaneous, and counts source groups, not cases.",
    ];
    for AttainabilityRecord { object, claim, remarks, .. } in contracts {
        notes.extend(remarks.iter().map(|remark| format!("`{claim}` on {object}: {remark}.")));
    }
    let header = ["supported", "refuted", "near, unknown", "constructed", "groups", "bound"];
    let rows = contracts.iter().map(attainability_row);
    let table = TextTable::new(&["object", "claim", "outcome"], &header, rows);
    document.section("Attainability: can a near-exact artifact decide each claim?", table, notes);
}

fn attainability_row(contract: &AttainabilityRecord) -> Vec<String> {
    let AttainabilityRecord { object, claim, outcome, focal, complement, near, .. } = contract;
    let hits = |hits: usize, cases: usize| match cases {
        0 => "no case".to_owned(),
        _ => format!("{hits}/{cases}"),
    };
    let weaker_side = match (focal.lower, complement.lower) {
        (Some(other), Some(bound)) if bound < other => cells![complement.groups, percent(bound)],
        (Some(bound), Some(_)) => cells![focal.groups, percent(bound)],
        _ => cells!["", ""],
    };
    let counts = cells![
        hits(focal.correct, focal.cases),
        hits(complement.correct, complement.cases),
        hits(near.unknown, near.cases),
        focal.constructed + complement.constructed + near.constructed,
    ];
    cells![object, claim, name_of(outcome); counts; weaker_side]
}

fn add_specificity(document: &mut Document, controls: &ControlsFile) {
    let rows = controls.specificity.iter().map(|test| {
        let figures = test.separation.map_or(cells!["", "", "", "", ""], |separation| {
            let Estimate { value, lower, upper } = separation;
            let (value, interval) = (format!("{value:.3}"), format!("[{lower:.3}, {upper:.3}]"));
            cells![test.oracle_correct, test.correct, value, interval, test.groups]
        });
        cells![name_of(test.control), name_of(test.outcome), test.cases; figures]
    });
    let mut notes = vec![format!(
        "Each control has its own calibration. Its separation must be shown to exceed {LEAST_SEPARATION}."
    )];
    if controls.sources.iter().all(|sources| sources.swapped_with.is_none()) {
        let name = name_of(Control::TaskSwapped);
        notes.push(format!("`{name}` needs two objects that have fit or validation samples."));
    }
    let header = ["cases", "oracle right", "control right", "separation", "95% interval", "groups"];
    let table = TextTable::new(&["control", "outcome"], &header, rows);
    document.section("Specificity: do meaningless artifacts fail to?", table, notes);
}

fn add_support(document: &mut Document, board: &BoardControls) {
    let mut rows = vec![];
    for MethodControls { method, s, corrupted_s, .. } in &board.methods {
        rows.push(cells![method, fixed(*s, 3); corrupted_s.values().map(|&s| fixed(s, 3))]);
    }
    for (guess, s) in [("(null)", Some(board.null_s)), ("(typical)", board.typical_s)] {
        rows.extend(s.map(|s| cells![guess, fixed(s, 3), "", "", ""]));
    }
    let mut notes = cells![
        "Two constant guesses: (null) is a flat field, and (typical) is always the same source."
    ];
    let methods_where = |test: &dyn Fn(&MethodControls) -> bool| {
        let methods = board.methods.iter().filter(|entry| test(entry));
        Some(listing(methods.map(|entry| &entry.method))).filter(|names| !names.is_empty())
    };
    let guess = board.null_s.max(board.typical_s.unwrap_or(0.0));
    if let Some(names) = methods_where(&|entry| entry.s <= guess) {
        notes.push(format!("A constant guess gets at least as much support as {names}."));
    }
    if let Some(names) = methods_where(&|entry| entry.corrupted_s.values().any(|&s| s > entry.s)) {
        notes.push(format!("A corruption raises the support of {names}."));
    }
    let title = format!("Leaderboard `{}`: support, and with corrupted artifacts", board.name);
    let [noisy, shifted, damped] = Corruption::ALL.map(name_of);
    let header = ["S", &noisy, &shifted, &damped];
    document.section(&title, TextTable::new(&["method"], &header, rows), notes);
}

fn add_gates(document: &mut Document, board: &BoardControls) {
    let mut rows = vec![];
    for entry in &board.methods {
        // Only a method's first row names it.
        let mut method = entry.method.as_str();
        for (name, relation, GateRecord { rate, threshold, outcome, groups, .. }) in gates(entry) {
            let (value, interval) = (percent(rate.value), percent_interval(rate.lower, rate.upper));
            let (method, threshold) =
                (std::mem::take(&mut method), format!("{relation} {}", percent(*threshold)));
            rows.push(cells![method, name, name_of(outcome), value, interval, threshold, groups]);
        }
    }
    let mut notes =
        cells!["A rate is a mean over groups, so it can differ from the pooled one of `run`."];
    let open = ThresholdOutcome::TooFewGroups;
    if board.methods.iter().flat_map(gates).any(|(.., gate)| gate.outcome == open) {
        let open = name_of(open);
        notes.push(format!(
            "{open}: the data show neither that the gate is met, nor that it is missed."
        ));
    }
    let header = ["rate", "95% interval", "threshold", "groups"];
    let table = TextTable::new(&["method", "gate", "outcome"], &header, rows);
    document.section(&format!("Leaderboard `{}`: gates", board.name), table, notes);
}

/// Each gate with its name, and with how its rate must lie to its threshold.
fn gates(
    entry: &MethodControls,
) -> impl Iterator<Item = (&'static str, &'static str, &GateRecord)> {
    let coverage = entry.gates.coverage.iter().map(|gate| ("coverage", ">=", gate));
    coverage.chain([
        ("wrong direction", "<=", &entry.gates.wrong_direction),
        ("invalid", "<=", &entry.gates.invalid),
    ])
}

fn finding(controls: &ControlsFile) -> Part {
    let mut checks = vec![];
    for test in &controls.specificity {
        checks.push((format!("the separation from `{}`", name_of(test.control)), test.outcome));
    }
    for entry in controls.leaderboards.iter().flat_map(|board| &board.methods) {
        for (name, _, gate) in gates(entry) {
            checks.push((format!("{}'s {name} gate", entry.method), gate.outcome));
        }
    }
    let with = |wanted| checks.iter().filter(move |(_, outcome)| *outcome == wanted);
    let [met, missed, open] =
        [ThresholdOutcome::Met, ThresholdOutcome::Missed, ThresholdOutcome::TooFewGroups]
            .map(|outcome| with(outcome).count());
    let untested = match with(ThresholdOutcome::Untested).count() {
        0 => String::new(),
        some => format!(", {some} untested"),
    };
    let mut sentences = vec![
        attainment(&controls.attainability),
        format!(
            "Separations and gates: {met} met, {missed} missed, {open} with too few groups to tell{untested}."
        ),
    ];
    if missed > 0 {
        let names = listing(with(ThresholdOutcome::Missed).map(|(name, _)| name).unique());
        sentences.push(format!("Missed: {names}. No verdict changes."));
    }
    Part::Finding(sentences)
}

/// A contract that could not be tested is not one that the oracle failed to attain.
fn attainment(contracts: &[AttainabilityRecord]) -> String {
    let with = |outcome| contracts.iter().filter(|contract| contract.outcome == outcome).count();
    let (attained, untested) = (with(Attainment::Attained), with(Attainment::Untested));
    let tested = count(contracts.len() - untested, "contract");
    match untested {
        0 => format!("The oracle attains {attained} of {tested}."),
        all if all == contracts.len() => {
            "Attainability is untested, for lack of sources.".to_owned()
        }
        _ => format!("The oracle attains {attained} of {tested}, with {untested} more untested."),
    }
}
