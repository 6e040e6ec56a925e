//! Builds expressions, with Python's precedence.

use std::sync::LazyLock;

use common::diagnostic::Span;
use pest::iterators::{Pair, Pairs};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::ast::{Expr, ExprKind, Infix, Prefix, QuotedText, WrittenUnit};
use super::grammar::Rule;

/// From the loosest binding to the tightest.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(left(Rule::kw_or))
        .op(left(Rule::kw_and))
        .op(Op::prefix(Rule::kw_not))
        .op(left(Rule::comparison) | left(Rule::equals) | left(Rule::kw_in))
        .op(left(Rule::add) | left(Rule::subtract))
        .op(left(Rule::multiply) | left(Rule::divide))
        .op(Op::prefix(Rule::negate) | Op::prefix(Rule::positive))
        .op(Op::infix(Rule::power, Assoc::Right))
        .op(Op::postfix(Rule::selection))
});

/// Where a pair stands, given the span `base` that was parsed.
pub(super) fn span_of(pair: &Pair<Rule>, base: &Span) -> Span {
    let start = pair.as_span().start();
    base.part(start..start + pair.as_str().trim_end().len())
}

pub(super) fn expression(pair: Pair<Rule>, base: &Span) -> Expr {
    PRECEDENCE
        .map_primary(|pair| primary(pair, base))
        .map_prefix(|sign, operand| {
            let prefix = match sign.as_rule() {
                Rule::negate => Prefix::Minus,
                Rule::positive => Prefix::Plus,
                _ => Prefix::Not,
            };
            let span = span_of(&sign, base).to(&operand.span);
            Expr { kind: ExprKind::Prefix(prefix, Box::new(operand)), span }
        })
        .map_postfix(|operand, selection| {
            let span = operand.span.to(&span_of(&selection, base));
            let selectors = items(selection.into_inner(), base);
            Expr { kind: ExprKind::Select(Box::new(operand), selectors), span }
        })
        .map_infix(|left, sign, right| {
            let span = left.span.to(&right.span);
            let infix = Infix::spelt(sign.as_str());
            Expr { kind: ExprKind::Infix(infix, Box::new(left), Box::new(right)), span }
        })
        .parse(pair.into_inner())
}

impl Infix {
    const SPELLINGS: [(Infix, &str); 15] = [
        (Infix::Add, "+"),
        (Infix::Subtract, "-"),
        (Infix::Multiply, "*"),
        (Infix::Divide, "/"),
        (Infix::Power, "^"),
        (Infix::Less, "<"),
        (Infix::LessOrEqual, "<="),
        (Infix::Greater, ">"),
        (Infix::GreaterOrEqual, ">="),
        (Infix::Equal, "=="),
        (Infix::NotEqual, "!="),
        (Infix::Is, "="),
        (Infix::In, "in"),
        (Infix::And, "and"),
        (Infix::Or, "or"),
    ];

    fn spelt(sign: &str) -> Infix {
        let found = Self::SPELLINGS.iter().find(|(_, spelling)| *spelling == sign);
        found.expect("the grammar has no other operator").0
    }

    pub fn sign(self) -> &'static str {
        Self::SPELLINGS.iter().find(|(infix, _)| *infix == self).map_or("", |(_, sign)| sign)
    }
}

fn primary(pair: Pair<Rule>, base: &Span) -> Expr {
    let span = span_of(&pair, base);
    let mut inner = pair.clone().into_inner();
    let kind = match (pair.as_rule(), inner.next(), inner.next()) {
        (Rule::quantity, Some(number), suffix) => {
            ExprKind::Quantity(span_of(&number, base), suffix.map(|pair| unit(pair, base)))
        }
        (Rule::call, Some(name), Some(arguments)) => {
            ExprKind::Call(span_of(&name, base), items(arguments.into_inner(), base))
        }
        (Rule::string, ..) => ExprKind::Text(text(&pair, base)),
        (Rule::group, ..) => {
            let square = (span.text().starts_with('['), span.text().ends_with(']'));
            ExprKind::Group(items(pair.into_inner(), base), square)
        }
        _ => ExprKind::Name,
    };
    Expr { kind, span }
}

/// The expressions among some parts, without the brackets and commas.
pub(super) fn items(parts: Pairs<Rule>, base: &Span) -> Vec<Expr> {
    let expressions = parts.filter(|pair| pair.as_rule() == Rule::expression);
    expressions.map(|pair| expression(pair, base)).collect()
}

/// A string's content, or a bare name where either may stand.
pub(super) fn text(pair: &Pair<Rule>, base: &Span) -> QuotedText {
    let quotes = usize::from(pair.as_rule() == Rule::string);
    let span = span_of(pair, base).part(quotes..pair.as_str().len() - quotes);
    let unescaped: Vec<_> =
        span.text().split("\\\\").map(|part| part.replace("\\\"", "\"")).collect();
    QuotedText { value: unescaped.join("\\"), span }
}

pub(super) fn unit(pair: Pair<Rule>, base: &Span) -> WrittenUnit {
    fn collect(pair: Pair<Rule>, sign: f64, base: &Span, factors: &mut Vec<(Span, f64)>) {
        match pair.as_rule() {
            Rule::symbol | Rule::percent => factors.push((span_of(&pair, base), sign)),
            Rule::exponent => {
                if let Some((_, exponent)) = factors.last_mut() {
                    *exponent *= pair.as_str().parse().unwrap_or(f64::INFINITY);
                }
            }
            rule => {
                let sign = if rule == Rule::per { -sign } else { sign };
                pair.into_inner().for_each(|inner| collect(inner, sign, base, factors));
            }
        }
    }
    let mut unit = WrittenUnit { factors: vec![], span: span_of(&pair, base) };
    collect(pair, 1.0, base, &mut unit.factors);
    unit
}
