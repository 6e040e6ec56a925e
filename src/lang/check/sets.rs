//! Checks the focal set, the gap and the complements. Where they use pilots, this is done once
//! those are resolved.

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, listing, offer};
use itertools::Itertools;

use super::expression::{Checker, Typed, not_a_number};
use super::names::distinct;
use crate::contract::{
    Bound, Coordinate, End, Interval, Number, Pilot, Sets, TermKind, WrittenInterval, WrittenSets,
};
use crate::syntax::ast::{Clause, Expr, Form, Keyword};

pub(super) fn written_sets(claim: &Clause, scope: &mut Checker) -> Typed<WrittenSets> {
    let focal = claim.expression(Keyword::Focal).and_then(|expr| written_interval(expr, scope));
    let gap = claim.first(Keyword::Gap).map(|_| scope.bound(claim.expression(Keyword::Gap)?));
    let complements = claim.first(Keyword::Complements).map(|clause| {
        let Form::Complements(list) = &clause.form else { return Err(Reported) };
        let checked = list.iter().map(|(name, set)| written_complement(name, set.as_ref(), scope));
        let checked = checked.collect_vec();
        scope.diagnostics.keep(distinct(list.iter().map(|(name, _)| name)))?;
        checked.into_iter().collect()
    });
    Ok(WrittenSets { focal: focal?, gap: gap.transpose()?, complements: complements.transpose()? })
}

fn written_complement(
    name: &Span,
    set: Option<&Expr>,
    scope: &mut Checker,
) -> Typed<(Span, Option<WrittenInterval>)> {
    if set.is_none() && !["below", "above"].contains(&name.text()) {
        let title = format!("the complement `{}` has no interval", name.quote());
        return scope.fail(
            Diagnostic::error("complement-name", title)
                .at(name, format!("needs one, as in `{} = [2, inf)`", name.quote()))
                .help(offer(name.text(), ["below", "above"], "complements that need none")),
        );
    }
    Ok((name.clone(), set.map(|set| written_interval(set, scope)).transpose()?))
}

fn written_interval(expr: &Expr, scope: &mut Checker) -> Typed<WrittenInterval> {
    let [lower, upper] = scope
        .interval_ends(expr)?
        .map(|(end, closed)| scope.bound(end).map(|at| End { at, closed }));
    Ok(WrittenInterval { ends: Interval { lower: lower?, upper: upper? }, span: expr.span.clone() })
}

/// The sets as numbers, or none while a pilot that they need is unresolved.
pub fn resolve_sets(
    object: &str,
    written: &WrittenSets,
    coordinate: &Coordinate,
    pilots: &[Pilot],
    diagnostics: &mut Diagnostics,
) -> Result<Option<Sets>, Reported> {
    let bounds = written.bounds().collect_vec();
    if !bounds.iter().all(|bound| bound.term.is_ready(pilots)) {
        return Ok(None);
    }
    let value = |pilot: &Pilot| {
        Some(format!("{} = {}", pilot.span.quote(), pilot.of.unit.show(pilot.value?)))
    };
    let cause = bounds.iter().any(|bound| bound.term.last_pilot.is_some()).then(|| {
        format!(
            "Over the validation references of `{object}`, {}.",
            listing(pilots.iter().filter_map(value))
        )
    });
    SetResolver { coordinate, pilots, cause, diagnostics, failed: false }.sets(written).map(Some)
}

struct SetResolver<'a> {
    coordinate: &'a Coordinate,
    pilots: &'a [Pilot],
    /// Where the numbers came from, if the reader cannot see them in the claim.
    cause: Option<String>,
    diagnostics: &'a mut Diagnostics,
    failed: bool,
}

type ExactSet = Interval<Number>;
/// The focal set, where it is written, and the gap around it.
type Focal<'a> = (&'a ExactSet, &'a Span, &'a Number);

struct Complement {
    name: String,
    set: ExactSet,
    span: Span,
}

impl SetResolver<'_> {
    fn tell(&mut self, diagnostic: Diagnostic) -> Reported {
        self.failed |= diagnostic.is_error();
        self.diagnostics.report(self.cause.iter().fold(diagnostic, Diagnostic::note))
    }

    fn show(&self, number: &Number) -> String {
        self.coordinate.unit.show(number.value())
    }

    fn show_set(&self, set: &ExactSet) -> String {
        set.map(|end| self.show(end)).to_string()
    }

    fn sets(&mut self, written: &WrittenSets) -> Typed<Sets> {
        let focal = self.interval(&written.focal, "the focal set");
        let gap = written.gap.as_ref().map_or(Ok(0.0.into()), |gap| self.gap(gap));
        let (focal, gap, at) = (focal?, gap?, &written.focal.span);
        self.check_width(&focal, at);
        let mut complements = vec![];
        for name in ["below", "above"].into_iter().filter(|_| written.complements.is_none()) {
            let complement = |set| Complement { name: name.into(), set, span: at.clone() };
            complements.extend(side(name, &focal, &gap).map(complement));
        }
        for (name, set) in written.complements.iter().flatten() {
            complements.extend(self.complement(name, set.as_ref(), (&focal, at, &gap)));
        }
        for [a, b] in complements.iter().array_combinations() {
            if !a.set.is_below(&b.set) && !b.set.is_below(&a.set) {
                let title = format!("the complements `{}` and `{}` overlap", a.name, b.name);
                self.tell(
                    Diagnostic::error("complements-overlap", title)
                        .at(&b.span, self.show_set(&b.set))
                        .at(&a.span, self.show_set(&a.set))
                        .help("a refuted verdict names one complement, so no value may lie in two"),
                );
            }
        }
        if self.failed {
            return Err(Reported);
        }
        let inexact = |Complement { name, set, .. }| (name, set.map(Number::value));
        let complements = complements.into_iter().map(inexact).collect();
        Ok(Sets { focal: focal.map(Number::value), gap: gap.value(), complements })
    }

    fn number(&mut self, bound: &Bound) -> Typed<Number> {
        let number = bound.term.constant(&|kind| match *kind {
            TermKind::Pilot(index) => self.pilots[index].value,
            _ => None,
        });
        number
            .filter(|number| !number.value().is_nan())
            .ok_or_else(|| self.tell(not_a_number(&bound.span)))
    }

    fn gap(&mut self, gap: &Bound) -> Typed<Number> {
        let number = self.number(gap)?;
        if number.value() < 0.0 || number.value().is_infinite() {
            let fault = Diagnostic::error("gap", "a gap must be finite and not negative");
            let fault = fault.at(&gap.span, format!("is {}", self.show(&number)));
            let help = "it is the distance from the focal set to a complement, on either side";
            return Err(self.tell(fault.help(help)));
        }
        if number.value() == 0.0 && gap.term.last_pilot.is_some() {
            let help = "the coordinate barely varies there: use quantiles further apart, \
                        or state the gap";
            self.tell(
                Diagnostic::warning("degenerate-gap", "the pilot gives a gap of 0")
                    .at(&gap.span, "is 0")
                    .help(help),
            );
        }
        Ok(number)
    }

    fn interval(&mut self, written: &WrittenInterval, what: &str) -> Typed<ExactSet> {
        let [lower, upper] = [&written.ends.lower, &written.ends.upper].map(|end| {
            self.number(&end.at).map(|at| End { closed: end.closed && at.value().is_finite(), at })
        });
        let set = Interval { lower: lower?, upper: upper? };
        if set.lower.at >= set.upper.at && !set.contains(&set.lower.at) {
            return Err(self.tell(
                Diagnostic::error("empty-set", format!("{what} is empty"))
                    .at(&written.span, format!("no number lies in {}", self.show_set(&set)))
                    .help("an interval runs from its lower end to its upper end"),
            ));
        }
        self.check_range(&written.ends.lower.at, &set.lower, 0);
        self.check_range(&written.ends.upper.at, &set.upper, 1);
        Ok(set)
    }

    /// Warns of an end at or beyond the coordinate's range. `side` is 0 for a lower end, or else 1.
    fn check_range(&mut self, bound: &Bound, end: &End<Number>, side: usize) {
        let (value, Coordinate { range, unit, span, .. }) = (end.at.value(), self.coordinate);
        let lies = format!("lies between {} and {}", unit.show(range[0]), unit.show(range[1]));
        let unbounded = ["-inf", "inf"][side];
        if value.is_finite() && value == range[side] {
            let title = "this set ends exactly where the coordinate's range does";
            let note = "A region is never clipped: one that reaches past this end is not inside \
                        the set.";
            let help = match bound.term.last_pilot {
                Some(_) => "the validation references reach that limit: take a quantile further \
                            from it, or a coordinate that stays clear of it"
                    .to_owned(),
                None => format!("write `{unbounded}` here, unless that is what you want"),
            };
            self.tell(
                Diagnostic::warning("ends-at-limit", title)
                    .at(&bound.span, "the limit of the range")
                    .at(span, lies)
                    .note(note)
                    .help(help),
            );
        } else if value.is_finite() && (value < range[0] || value > range[1]) {
            let title = "this threshold is outside the coordinate's range";
            let harmless = (value < range[0]) == (side == 0);
            let help = if harmless && value.abs() < 2.0 * range[side].abs().max(1.0) {
                format!("write `{unbounded}` for a set with no end on this side")
            } else {
                "check the number and its unit; a percentage is written `35%`".to_owned()
            };
            self.tell(
                Diagnostic::warning("outside-range", title)
                    .at(&bound.span, format!("{} can never be reached", unit.show(value)))
                    .at(span, lies)
                    .help(help),
            );
        }
    }

    fn check_width(&mut self, focal: &ExactSet, at: &Span) {
        if focal.lower.at.value().is_infinite() && focal.upper.at.value().is_infinite() {
            self.tell(
                Diagnostic::error("vacuous", "the focal set holds every number")
                    .at(at, "any prediction would support this")
                    .help("give it at least one finite end"),
            );
        } else if focal.lower.at == focal.upper.at {
            let help = match self.cause {
                Some(_) => {
                    "the coordinate barely varies there: use quantiles further apart, \
                     or declare the contract not applicable"
                }
                None => "widen it; for a 0/1 coordinate write `[0.5, inf)`",
            };
            let label = format!("only a radius of 0 can support {}", self.show(&focal.lower.at));
            let warning = Diagnostic::warning("point-focal", "the focal set is a single point");
            self.tell(warning.at(at, label).help(help));
        }
    }

    fn complement(
        &mut self,
        name: &Span,
        written: Option<&WrittenInterval>,
        (focal, at, gap): Focal,
    ) -> Typed<Complement> {
        let Some(written) = written else {
            let set = side(name.text(), focal, gap).ok_or_else(|| {
                let title = format!("nothing lies {} the focal set", name.text());
                self.tell(
                    Diagnostic::error("no-such-side", title)
                        .at(name, "would be empty")
                        .at(at, "has no end on that side")
                        .help(format!("leave out `{}`", name.text())),
                )
            })?;
            return Ok(Complement { name: name.text().to_owned(), set, span: name.clone() });
        };
        let set = self.interval(written, &format!("the complement `{}`", name.quote()))?;
        let apart = set.is_below(focal) || focal.is_below(&set);
        let far_enough =
            set.upper.at <= &focal.lower.at - gap || set.lower.at >= &focal.upper.at + gap;
        if !(apart && far_enough) {
            self.too_close(name, &set, &written.span, (focal, at, gap));
        }
        Ok(Complement { name: name.text().to_owned(), set, span: written.span.clone() })
    }

    fn too_close(&mut self, name: &Span, set: &ExactSet, span: &Span, (focal, at, gap): Focal) {
        let name = name.quote();
        let [focal_from, focal_to, from, to] =
            [&focal.lower, &focal.upper, &set.lower, &set.upper].map(|end| self.show(&end.at));
        let (supported, refuted, repair) = if set.upper.at > focal.upper.at {
            let repair =
                side("above", focal, gap).map(|side| Interval { upper: set.upper.clone(), ..side });
            (format!("up to {focal_to}"), format!("from {from}"), repair)
        } else {
            let repair =
                side("below", focal, gap).map(|side| Interval { lower: set.lower.clone(), ..side });
            (format!("from {focal_from}"), format!("up to {to}"), repair)
        };
        let fault = if set.is_below(focal) || focal.is_below(set) {
            Diagnostic::error("inside-gap", format!("the complement `{name}` reaches into the gap"))
        } else {
            let lower = if set.lower.at > focal.lower.at { set } else { focal }.lower.clone();
            let upper = if set.upper.at < focal.upper.at { set } else { focal }.upper.clone();
            let both = self.show_set(&Interval { lower, upper });
            let title = format!("the focal set overlaps the complement `{name}`");
            Diagnostic::error("focal-overlap", title)
                .note(format!("A region inside {both} would be both supported and refuted."))
        };
        let declared =
            (gap.value() > 0.0).then(|| format!("with the declared gap of {}, ", self.show(gap)));
        let declared = declared.unwrap_or_default();
        let help = match repair.filter(|repair| repair.lower.at < repair.upper.at) {
            Some(repair) => format!("{declared}`{name}` should be {}", self.show_set(&repair)),
            None => format!("{declared}`{name}` must lie further from the focal set"),
        };
        let fault = fault.at(at, format!("supported {supported}"));
        self.tell(fault.at(span, format!("refuted {refuted}")).help(help));
    }
}

/// All that lies `below` or `above` the focal set, beyond the gap.
fn side(name: &str, focal: &ExactSet, gap: &Number) -> Option<ExactSet> {
    let near = |at: Number| at.value().is_finite().then(|| End { at, closed: gap.value() > 0.0 });
    let far = |at: f64| End { at: at.into(), closed: false };
    Some(match name {
        "below" => Interval { lower: far(f64::NEG_INFINITY), upper: near(&focal.lower.at - gap)? },
        _ => Interval { lower: near(&focal.upper.at + gap)?, upper: far(f64::INFINITY) },
    })
}
