//! `e[design = "A"]`: the value on one sample of a group.

use common::diagnostic::{Diagnostic, Span};

use super::{Checker, Typed, Value};
use crate::contract::{Extent, Member, Term, TermKind};
use crate::syntax::ast::{Expr, ExprKind, Infix};

fn refusal(at: &Span, why: &str) -> Diagnostic {
    Diagnostic::error("member", "this cannot compare the samples of a group").at(at, why)
}

/// The member that some selectors name, if they are one column's entry in quotes.
pub(super) fn named(items: &[Expr]) -> Option<Member> {
    let [item] = items else { return None };
    let ExprKind::Infix(Infix::Is | Infix::Equal, column, entry) = &item.bare().kind else {
        return None;
    };
    let text = |expr: &Expr| match &expr.kind {
        ExprKind::Text(text) => Some(text.value.clone()),
        _ => None,
    };
    let column = text(column).or(column.name().map(str::to_owned))?;
    Some(Member { column, entry: text(entry)?, span: item.span.clone() })
}

impl Checker<'_> {
    pub(super) fn member(&mut self, value: Value, member: Member) -> Typed {
        let (why, help) = if self.pilots.is_none() {
            ("stands outside a claim", "use it in a coordinate")
        } else if !value.term.extent.points.is_empty() {
            ("is of more than one number", "reduce first, as in `max(h)[design = \"A\"]`")
        } else if value.term.is_of_group {
            ("is of a value that already belongs to the group", "name one sample only")
        } else {
            let term = Term::new(TermKind::Member(value.term, member), Extent::default());
            return Ok(Value { term, ..value });
        };
        self.fail(refusal(&member.span, why).help(help))
    }

    /// A value `is_of_group` if it must be the same for all the samples of one.
    pub fn check_members(&mut self, term: &Term, is_of_group: bool, at: &Span) -> Typed<()> {
        let known = |kind: &TermKind| {
            matches!(kind, TermKind::Member(..) | TermKind::Pilot(_)).then_some(1.0)
        };
        if !(is_of_group || term.is_of_group) || term.constant(&known).is_some() {
            return Ok(());
        }
        let help = "say whose each part is, as in `(cd / U)[design = \"A\"]`";
        self.fail(refusal(at, "reads a sample without saying which").help(help))
    }
}
