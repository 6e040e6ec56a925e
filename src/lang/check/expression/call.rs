//! Function calls: their arguments, and the functions that are not reductions.

use std::sync::Arc;

use common::diagnostic::{Diagnostic, Span, count, offer};

use super::{Checker, Typed, Value, range};
use crate::contract::{Binary, Extent, Pilot, Reduction, Term, TermKind, Unary, Unit};
use crate::syntax::ast::{Expr, ExprKind, Infix};

/// Every function, by an example of its use and by what it gives.
pub(crate) const FUNCTIONS: [(&str, &str); 26] = [
    ("mean(h, over = t)", "The weighted mean."),
    ("integral(h, over = (x, y))", "The integral, by each axis's own rule."),
    ("sum(h, over = t)", "The plain sum, with no size or weight."),
    ("min(h, over = t)", "The least value."),
    ("max(h, over = t)", "The greatest value."),
    ("fraction(h > 1 m, over = t)", "The weighted share of the points at which a condition holds."),
    ("rms(h, over = t)", "The root of the weighted mean square."),
    ("std(h, over = t)", "The weighted standard deviation."),
    ("quantile(h, 90%, over = t)", "A weighted quantile."),
    (
        "first(max(h) > 1 m, else = 2 s)",
        "The time of the first predicted frame at which a condition holds.",
    ),
    ("longest(max(h) > 1 m)", "The longest time for which a condition holds without a break."),
    ("occurs(h > 1 m)", "1 if a condition holds anywhere, and 0 otherwise."),
    ("d(h, x)", "The derivative along an axis, by central differences."),
    ("where(h > 1 m, h, 0)", "One value where a condition holds, and another elsewhere."),
    ("initial(h)", "The value at the last given frame."),
    ("pilot(25%, max(h[t = last]))", "A quantile over the references of the validation samples."),
    ("missing(h)", "The condition that a value is NaN."),
    ("celsius(T)", "A temperature in degC."),
    ("kelvin(T)", "A temperature in K."),
    ("abs(h)", "The absolute value."),
    ("sqrt(h)", "The square root."),
    ("log(u)", "The natural logarithm of a plain number."),
    ("log10(u)", "The logarithm to base 10 of a plain number."),
    ("exp(u)", "The exponential of a plain number."),
    ("sin(u)", "The sine of an angle."),
    ("cos(u)", "The cosine of an angle."),
];

/// What NumPy calls things.
const SYNONYMS: &[(&str, &str)] = &[
    ("isnan", "write `missing(…)`"),
    ("trapz", "write `integral(…)`"),
    ("average", "write `mean(…)`"),
    ("avg", "write `mean(…)`"),
    ("median", "write `quantile(…, 50%)`"),
    ("percentile", "write `quantile(…, 90%)`"),
    ("gradient", "write `d(h, x)`"),
    ("diff", "write `d(h, x)`"),
    (
        "any",
        "`occurs(…)` is 1 if a condition holds anywhere; `max(h) > 1` is a condition over time",
    ),
    ("maximum", "write `where(a > b, a, b)`"),
    ("minimum", "write `where(a < b, a, b)`"),
    ("float", "write the number itself; no limit is `inf`"),
    ("var", "write `std(…)^2`"),
    ("pow", "write a power as `^`"),
    ("ln", "write `log(…)`"),
    ("nearest", "`nearest` stands in a selection, as in `h[x = nearest(0.5)]`"),
    ("linear", "`linear` stands in a selection, as in `h[x = linear(0.5)]`"),
    ("interp", "write `h[x = linear(0.5)]`"),
    ("rolling", "write `mean(…, window = 3 day)`"),
];

/// An example of a function's use, if there is such a function.
pub(super) fn usage(name: &str) -> Option<&'static str> {
    FUNCTIONS.into_iter().map(|(usage, _)| usage).find(|usage| function_name(usage) == name)
}

pub(crate) fn function_name(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

/// What to say of a named argument that is not among those that a function takes.
fn why_not_taken(name: &str, taken: &[&str]) -> String {
    match name {
        "axis" | "dim" if taken.contains(&"over") => "axes are named with `over`".to_owned(),
        "weight" | "weights" if taken.contains(&"reweight") => "it is called `reweight`".to_owned(),
        "alpha" => "give the level, which is 1 - alpha".to_owned(),
        _ => format!("it takes no `{name}`"),
    }
}

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &Span, items: &[Expr], span: &Span) -> Typed {
        let Some(usage) = usage(name.text()) else {
            let help = match SYNONYMS.iter().find(|(synonym, _)| *synonym == name.text()) {
                Some((_, help)) => (*help).to_owned(),
                None if !self.names.meanings(name.text()).is_empty() => {
                    format!("select with square brackets, as in `{}[t = last]`", name.text())
                }
                None => offer(name.text(), FUNCTIONS.map(|it| function_name(it.0)), "functions"),
            };
            let title = format!("there is no function `{}`", name.quote());
            let fault = Diagnostic::error("unknown-function", title);
            return self.fail(fault.at(name, "not known").help(help));
        };
        let call = Call { items, span, usage };
        use Reduction::*;
        use Unary::*;
        let reduction = [Mean, Fraction, Integral, Sum, Min, Max, Rms, Std]
            .into_iter()
            .find(|how| how.name() == name.text());
        let pointwise = [Abs, Sqrt, Log, Log10, Exp, Sin, Cos]
            .into_iter()
            .find(|operator| operator.name() == name.text());
        match name.text() {
            _ if let Some(how) = reduction => self.reduce(how, &call),
            _ if let Some(operator) = pointwise => self.pointwise(operator, &call),
            "quantile" => self.quantile(&call),
            "first" => self.first(&call),
            "longest" => self.longest(&call),
            "occurs" => self.occurs(&call),
            "d" => self.derivative(&call),
            "where" => self.choice(&call),
            "initial" => self.initial(&call),
            "missing" => self.missing(&call),
            "celsius" => self.temperature(&call, ["K", "degC"], Binary::Subtract),
            "kelvin" => self.temperature(&call, ["degC", "K"], Binary::Add),
            _ => self.pilot(&call),
        }
    }

    pub fn wrong_arguments<T>(&mut self, span: &Span, why: &str, usage: &str) -> Typed<T> {
        let title = format!("these arguments do not fit `{}`", function_name(usage));
        let fault = Diagnostic::error("arguments", title);
        self.fail(fault.at(span, why).help(format!("it should look like `{usage}`")))
    }

    /// Exactly `P` plain arguments, and any of the named ones.
    pub fn arguments<'e, const P: usize, const N: usize>(
        &mut self,
        &Call { items, span, usage }: &Call<'e>,
        names: [&str; N],
    ) -> Typed<([&'e Expr; P], [Option<&'e Expr>; N])> {
        let (mut plain, mut named) = (vec![], [None; N]);
        for item in items {
            match &item.kind {
                ExprKind::Infix(Infix::Is, key, value)
                    if let Some(name) = key.name()
                        && (self.names.meanings(name).is_empty() || names.contains(&name)) =>
                {
                    let Some(slot) = names.iter().position(|known| *known == name) else {
                        let why = why_not_taken(name, &names);
                        return self.wrong_arguments(&key.span, &why, usage);
                    };
                    if named[slot].replace(&**value).is_some() {
                        return self.wrong_arguments(&key.span, "given twice", usage);
                    }
                }
                _ => plain.push(item),
            }
        }
        if let ([a, b], name @ ("min" | "max")) = (plain.as_slice(), function_name(usage))
            && self.axis_of(b).is_none()
        {
            let (a, b, sign) =
                (a.span.quote(), b.span.quote(), if name == "min" { '<' } else { '>' });
            let title = format!("`{name}` reduces one expression over its axes");
            let fault = Diagnostic::error("arguments", title).at(span, "compares two values");
            return self.fail(fault.help(format!("write `where({a} {sign} {b}, {a}, {b})`")));
        }
        let Ok(exact) = plain.as_slice().try_into() else {
            let why = format!("has {} where it takes {P}", count(plain.len(), "unnamed argument"));
            return self.wrong_arguments(span, &why, usage);
        };
        Ok((exact, named))
    }

    fn pointwise(&mut self, operator: Unary, call: &Call) -> Typed {
        let ([operand], []) = self.arguments(call, [])?;
        let value = self.number(operand)?;
        let radians = Unit::named("rad").and_then(|radian| value.in_unit(&radian));
        let value = match (operator, radians) {
            (Unary::Abs, _) => value,
            (Unary::Sqrt, _) => Value { unit: value.unit.power(0.5), ..value },
            (Unary::Sin | Unary::Cos, Some(angle)) => Value { unit: Unit::default(), ..angle },
            _ => self.plain(value)?,
        };
        self.not_nan(value.unary(operator), call.span)
    }

    fn missing(&mut self, call: &Call) -> Typed {
        let ([operand], []) = self.arguments(call, [])?;
        let mut value = self.number(operand)?.unary(Unary::Missing);
        let in_space = value.term.extent.axes().filter(|&axis| Some(axis) != self.schema.time());
        let extent = self.schema.extent(in_space);
        if let (Some(known), TermKind::Unary(_, operand)) =
            (&mut self.missing_cells, &value.term.kind)
            && let TermKind::Answer(field) = operand.kind
            && !extent.points.is_empty()
        {
            // Items are missing where each sample's own reference lacks them.
            let (kind, extent) = if extent.axes().any(|axis| self.schema.axes[axis].is_items()) {
                let given = Term::new(TermKind::Input(field), operand.extent.clone());
                (TermKind::Unary(Unary::Missing, given), operand.extent.clone())
            } else {
                let cells = known.entry(field).or_default().clone();
                (cells.map_or(TermKind::Waiting, TermKind::Table), extent)
            };
            value = Value::new(kind, extent, Unit::default(), call.span);
        }
        Ok(Value { is_condition: true, unit: Unit::default(), ..value })
    }

    fn choice(&mut self, call: &Call) -> Typed {
        let ([condition, yes, no], []) = self.arguments(call, [])?;
        let (condition, yes, no) = (self.condition(condition), self.number(yes), self.number(no));
        let (yes, no) = self.unify(yes?, no?)?;
        self.choose(condition?, yes, no)
    }

    pub(super) fn choose(&mut self, condition: Value, yes: Value, no: Value) -> Typed {
        let kind = TermKind::Where(condition.term.clone(), yes.term.clone(), no.term.clone());
        let branches = self.combine(Binary::Add, &yes, &no, Unit::default())?;
        let extent = self.joint_extent(&condition, &branches)?;
        let is_difference =
            [&yes, &no].iter().all(|side| side.is_difference || side.fits_any_unit());
        let value =
            Value { is_difference, ..Value::new(kind, extent, yes.unit.clone(), &condition.span) };
        Ok(value.within(range::hull(yes.range.into_iter().chain(no.range))))
    }

    fn initial(&mut self, call: &Call) -> Typed {
        let ([operand], []) = self.arguments(call, [])?;
        if self.schema.time().is_none_or(|time| self.schema.axes[time].given == 0) {
            let help = "say how many the model was given, \
                        as in `time t = nodes(0, 1, 11) given 3`";
            return self.fail(
                Diagnostic::error("nothing-given", "this object has no given frames")
                    .at(call.span, "needs the last of them")
                    .help(help),
            );
        }
        let outer = std::mem::replace(&mut self.initial, true);
        let value = self.value(operand);
        self.initial = outer;
        value
    }

    fn pilot(&mut self, call: &Call) -> Typed {
        let (level, of) = match self.claim_coordinate.clone() {
            _ if self.pilots.is_none() => {
                let fault = Diagnostic::error("stray-pilot", "a pilot belongs in a claim");
                return self.fail(
                    fault.at(call.span, "cannot shape a schema").help("write a number here"),
                );
            }
            Some(coordinate) if call.items.len() == 1 => (self.share(&call.items[0]), coordinate),
            None if call.items.len() == 1 => {
                let why = "inside a coordinate, a pilot must say what it is a quantile of";
                return self.wrong_arguments(call.span, why, call.usage);
            }
            _ => {
                let ([level, of], []) = self.arguments(call, [])?;
                (self.share(level), self.coordinate(of))
            }
        };
        let (level, of) = (level?.value(), of?);
        let pilots = self.pilots.get_or_insert_default();
        let is_same = |pilot: &Pilot| pilot.level == level && Arc::ptr_eq(&pilot.of.term, &of.term);
        let twin = pilots.iter().position(is_same);
        let kind = TermKind::Pilot(twin.unwrap_or(pilots.len()));
        let value =
            Value::new(kind, Extent::default(), of.unit.clone(), call.span).within(of.range);
        let value = Value { is_difference: of.is_difference, ..value };
        if twin.is_none() {
            pilots.push(Pilot { level, of, span: call.span.clone(), value: None });
        }
        Ok(value)
    }
}

pub(in crate::check) struct Call<'e> {
    pub items: &'e [Expr],
    pub span: &'e Span,
    pub usage: &'static str,
}
