//! What is known of the clause, function or expression at a place.

use common::diagnostic::{Span, count, listing};
use itertools::Itertools;

use super::project::{Project, word_at};
use crate::check::{FUNCTIONS, Scope, function_name};
use crate::contract::{Axis, Extent, Points, Standard};
use crate::syntax::ast::{Clause, Expr, ExprKind, Infix, Keyword};

/// Objects may differ in their grids, and no more answers than these are shown.
const MOST_ANSWERS: usize = 4;

/// Of neighbouring points along an axis.
const MOST_RUNS: usize = 4;

impl Project {
    /// Plain text, and the span that it tells of.
    pub fn hover(&self, at: &Span) -> Option<(Span, String)> {
        let (clause, word) = (*self.namespace.clauses_at(at).last()?, word_at(at));
        let is_keyword = word.start == clause.span.start;
        if !clause.span.holds(at) || clause.keyword == Keyword::Sentence {
            return None;
        }
        let mut around = if is_keyword { vec![] } else { expressions_at(clause, at) };
        let is_call = around
            .first()
            .is_some_and(|it| matches!(&it.kind, ExprKind::Call(name, _) if name.holds(at)));
        let function = FUNCTIONS.iter().find(|it| is_call && function_name(it.0) == word.text());
        let keyword = (clause.keyword.example(), clause.keyword.meaning());
        let help = function.or(is_keyword.then_some(&keyword));
        let help = help.map(|(usage, meaning)| format!("{usage}\n{meaning}"));
        // A name that is being declared, or an axis in the list of a field's.
        let name = Expr { kind: ExprKind::Name, span: word.clone() };
        around.extend((around.is_empty() && !is_keyword).then_some(&name));

        let answer = |scope: Scope| {
            let typed =
                || around.iter().find_map(|it| Some((it.span.clone(), describe(&scope, it)?)));
            let promised = || promises(&scope, clause, (!is_keyword).then_some(at));
            Some((typed().or_else(promised)?, scope.object.name))
        };
        let needs_scope = !is_keyword || clause.keyword == Keyword::Evidence;
        let answers = needs_scope.then(|| self.scopes(at)).into_iter().flatten().filter_map(answer);
        let answers = answers.collect_vec();
        let span = answers.first().map_or(word, |((span, _), _)| span.clone());
        let texts = answers.iter().map(|((_, text), _)| text).unique().collect_vec();
        let shown = texts.iter().take(MOST_ANSWERS).map(|&text| {
            let objects = answers.iter().filter(|it| it.0.1 == *text).map(|it| &it.1);
            if texts.len() == 1 {
                text.clone()
            } else {
                format!("On {}:\n{text}", listing(objects))
            }
        });
        let text = help.into_iter().chain(shown).join("\n\n");
        (!text.is_empty()).then_some((span, text))
    }
}

/// The expressions that hold a place, from the innermost.
fn expressions_at<'a>(clause: &'a Clause, at: &Span) -> Vec<&'a Expr> {
    let around = |all: Vec<&'a Expr>| all.into_iter().find(|it| it.span.holds(at));
    let chain = std::iter::successors(around(clause.expressions()), |it| around(it.parts()));
    chain.collect_vec().into_iter().rev().collect()
}

/// What the standard at a place in an `evidence` clause guarantees, or else all of them.
fn promises(scope: &Scope, clause: &Clause, at: Option<&Span>) -> Option<(Span, String)> {
    let standards = scope.standards();
    let promise = |standard: &Standard| {
        let groups = count(standard.groups_needed(), "calibration group");
        format!("{standard}\n{}\nIt needs at least {groups} in each stratum.", standard.promise())
    };
    let meant = standards
        .iter()
        .filter(|it| clause.span.holds(&it.span) && at.is_none_or(|at| it.span.holds(at)));
    let text = meant.map(promise).unique().join("\n\n");
    (!text.is_empty()).then(|| (clause.span.clone(), text))
}

fn describe(scope: &Scope, expr: &Expr) -> Option<String> {
    let (known, axes) = (scope.type_of(expr)?, &scope.object.schema.axes);
    let over = match listing(known.extent.axes().map(|id| &axes[id].name)) {
        names if names.is_empty() => "with no axes".to_owned(),
        names => format!("over {names}"),
    };
    let what = if known.is_condition { "a condition".to_owned() } else { known.unit.phrase() };
    let mut lines = vec![expr.span.quote(), format!("is {what}, {over}")];
    let [low, high] = known.range.map(|end| known.unit.show(end));
    match () {
        _ if known.is_condition || known.range == [f64::NEG_INFINITY, f64::INFINITY] => {}
        _ if low == high => lines.push(format!("value: {low}")),
        _ => lines.push(format!("range: {low} to {high}")),
    }
    match known.is_condition.then(|| cells(scope, &selecting_by(expr))).flatten() {
        Some(selected) => lines.extend(["It selects:".to_owned()].into_iter().chain(selected)),
        None => lines.extend(cells(scope, expr)?),
    }
    lines.extend(scope.swept.map(|(name, first)| {
        format!("This is for the first value of {}, {}.", name.quote(), first.span.quote())
    }));
    if !scope.object.waits_for.is_empty() && !known.extent.points.is_empty() {
        lines.push(format!(
            "The cells may depend on {}, which is not read here.",
            listing(&scope.object.waits_for)
        ));
    }
    Some(lines.join("\n"))
}

/// A condition at the cells where it holds. `t = last` would drop its axis, and so is said twice.
fn selecting_by(condition: &Expr) -> Expr {
    let with = |kind| Expr { kind, span: condition.span.clone() };
    let copy = || Box::new(condition.clone());
    let selector = match condition.kind {
        ExprKind::Infix(Infix::Is | Infix::Equal, ..) => {
            with(ExprKind::Infix(Infix::Or, copy(), copy()))
        }
        _ => condition.clone(),
    };
    with(ExprKind::Select(copy(), vec![selector]))
}

/// A line for each axis that an expression has, or that its selection fixes.
fn cells(scope: &Scope, expr: &Expr) -> Option<Vec<String>> {
    let (known, axes) = (scope.type_of(expr)?, &scope.object.schema.axes);
    let points = known.extent.points.iter();
    let mut lines = points.map(|(&id, points)| along(&axes[id], points)).collect_vec();
    if let ExprKind::Select(operand, _) = &expr.kind {
        for id in scope.type_of(operand)?.extent.axes().filter(|&id| !known.extent.has(id)) {
            let pin = known.pins.iter().find(|pin| pin.0 == id).map(|pin| axes[id].show(pin.1));
            lines.push(format!("{}: at {}", axes[id].name, pin.as_deref().unwrap_or("one place")));
        }
    }
    lines.extend(cells_kept(&known.extent));
    Some(lines)
}

fn along(axis: &Axis, points: &Points) -> String {
    let span = |run: &[usize]| match run {
        [first, .., last] => format!("from {} to {}", axis.show(*first), axis.show(*last)),
        _ => format!("at {}", axis.show(run[0])),
    };
    let told = match points.chunk_by(|a, b| a + 1 == *b).collect_vec() {
        _ if axis.is_items() => axis.items().to_owned(),
        runs if runs.is_empty() || axis.is_empty() => "read from the reference".to_owned(),
        runs => {
            let all = count(axis.len(), if axis.is_time { "frame" } else { "point" });
            let places = match runs.len() {
                ..=MOST_RUNS => listing(runs.into_iter().map(span)),
                _ => format!("{} with gaps", span(points)),
            };
            format!("{} of {all}, {places}", points.len())
        }
    };
    format!("{}: {told}", axis.name)
}

/// For a shape that is no product of the axes' points.
fn cells_kept(extent: &Extent) -> Option<String> {
    if !extent.conditions.is_empty() {
        return Some("Which of these count is worked out in the run.".to_owned());
    }
    let mask = extent.crop(extent.mask.as_ref()?);
    let kept = mask.values().filter(|&value| value == 1.0).count();
    Some(format!("{kept} of these {} count", count(mask.values().count(), "cell")))
}
