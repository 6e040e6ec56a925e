//! Quantities, and bringing values into one unit.

use common::diagnostic::{Diagnostic, Span, nearest};

use super::{Checker, Typed, Value, range};
use crate::contract::{Binary, Number, TermKind, Unit};
use crate::syntax::ast::WrittenUnit;

/// Units as people write them out.
const SPELT_OUT: &[(&str, &str)] = &[
    ("meter", "m"),
    ("metre", "m"),
    ("second", "s"),
    ("sec", "s"),
    ("minute", "min"),
    ("hour", "h"),
    ("hr", "h"),
    ("days", "day"),
    ("d", "day"),
    ("year", "yr"),
    ("kelvin", "K"),
    ("degree", "deg"),
    ("percent", "%"),
    ("pascal", "Pa"),
    ("gram", "g"),
];

impl Checker<'_> {
    pub fn unit(&mut self, written: Option<&WrittenUnit>) -> Typed<Unit> {
        let Some(written) = written else { return Ok(Unit::default()) };
        let mut unit = Unit::default();
        for (symbol, exponent) in &written.factors {
            match Unit::named(symbol.text()) {
                Some(factor) => unit = unit.times(&factor.power(*exponent)),
                None => return self.fail(self.unknown_unit(symbol)),
            }
        }
        self.reasonable(unit, &written.span)
    }

    pub(super) fn reasonable(&mut self, unit: Unit, span: &Span) -> Typed<Unit> {
        let fault = || {
            Diagnostic::error("unit-exponent", "this unit's exponent is too large")
                .at(span, "the limit is 100")
        };
        self.diagnostics.keep(Some(unit).filter(Unit::is_reasonable).ok_or_else(fault))
    }

    fn unknown_unit(&self, symbol: &Span) -> Diagnostic {
        let name = symbol.text();
        let is_meant = |word: &str| name == word || name.strip_suffix('s') == Some(word);
        let spelt = SPELT_OUT.iter().find(|(word, _)| is_meant(word)).map(|(_, symbol)| *symbol);
        let help = match spelt.or(nearest(name, Unit::symbols())) {
            _ if !self.names.meanings(name).is_empty() => spaced_sign(&format!("`{name}`"), name),
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "units are SI symbols with their prefixes, such as `cm`, `kPa` or `m/s^2`"
                .to_owned(),
        };
        Diagnostic::error("unknown-unit", format!("there is no unit `{}`", symbol.quote()))
            .at(symbol, "read as a unit")
            .help(help)
    }

    pub(super) fn quantity(
        &mut self,
        digits: &Span,
        unit: Option<&WrittenUnit>,
        at: &Span,
    ) -> Typed {
        let Some(number) = Number::parse(digits.text()) else {
            let fault = Diagnostic::error("number-range", "this number is out of range");
            return self.fail(
                fault.at(digits, "does not fit a 64-bit float").help("for no limit, write `inf`"),
            );
        };
        let value = Value::constant(number, self.unit(unit)?, at);
        // `2 h` is two hours. Next to a field called `h`, that must not pass unnoticed.
        let mut symbols = unit.iter().flat_map(|unit| &unit.factors).map(|(symbol, _)| symbol);
        let declared = |name: &str| self.declared_units().any(|unit| unit.has_symbol(name));
        let is_field = |name: &str| self.schema.fields.iter().any(|field| field.name == name);
        let is_ambiguous = |name: &str| is_field(name) && !declared(name);
        if let Some(symbol) = symbols.find(|symbol| is_ambiguous(symbol.text())) {
            let title = format!("`{}` is read as a unit here, not as the field", symbol.text());
            self.diagnostics.push(
                Diagnostic::warning("unit-or-field", title)
                    .at(symbol, "a unit")
                    .help(spaced_sign("the field", symbol.text())),
            );
        }
        if value.unit.is_dimensionless() { self.plain(value) } else { Ok(value) }
    }

    pub(super) fn is_declared(&self, unit: &Unit) -> bool {
        self.declared_units().any(|declared| declared.is_spelt_like(unit))
    }

    fn declared_units(&self) -> impl Iterator<Item = &Unit> {
        let fields = self.schema.fields.iter().map(|field| &field.unit);
        fields.chain(self.schema.axes.iter().map(|axis| &axis.unit))
    }

    /// Expresses a value in a unit. `because` is the expression that has that unit.
    pub(super) fn convert(&mut self, value: Value, unit: &Unit, because: Option<&Span>) -> Typed {
        let value = value.on_scale_of(unit);
        if let Some(converted) = value.in_unit(unit) {
            return Ok(converted);
        }
        let (written, is_literal) = (value.span.quote(), value.term.number().is_some());
        let help = match (value.unit.is_plain(), unit.is_plain()) {
            (true, _) if is_literal && written.parse::<f64>().is_ok() => {
                format!("give it a unit: `{written} {unit}`")
            }
            (_, true) if is_literal => {
                "leave out the unit, or declare one in the schema".to_owned()
            }
            (_, true) => format!("divide by `1 {}` to make it a plain number", value.unit),
            _ if unit.on_other_temperature_scale().factor_to(&value.unit).is_some() => {
                "`celsius(…)` and `kelvin(…)` convert a temperature".to_owned()
            }
            _ => format!("it must be in {unit}, or in a unit that converts to it"),
        };
        let fault = Diagnostic::error("units", "the units do not agree")
            .at(&value.span, format!("is {}", value.unit.phrase()));
        let fault = match because {
            Some(because) => fault.at(because, format!("is {}", unit.phrase())),
            None => fault.note(format!("What is needed here is {}.", unit.phrase())),
        };
        self.fail(fault.help(help))
    }

    pub(super) fn plain(&mut self, value: Value) -> Typed {
        self.convert(value, &Unit::default(), None)
    }

    /// Brings two values into one unit: that of the one closer to the data.
    pub(super) fn unify(&mut self, a: Value, b: Value) -> Typed<(Value, Value)> {
        let a = a.on_scale_of(&b.unit);
        let b = b.on_scale_of(&a.unit);
        if a.precedence() >= b.precedence() {
            let b = self.convert(b, &a.unit, Some(&a.span))?;
            Ok((a, b))
        } else {
            Ok((self.convert(a, &b.unit, Some(&b.span))?, b))
        }
    }

    /// Restates a constant factor in the declared units, so that `200 cm * h` is in m^2.
    pub(super) fn in_declared_units(&self, factor: Value, other: &Value) -> Value {
        if factor.term.number().is_none() || other.term.number().is_some() {
            return factor;
        }
        let unit = factor.unit.restated([&other.unit].into_iter().chain(self.declared_units()));
        factor.in_unit(&unit).unwrap_or(factor)
    }
}

fn spaced_sign(what: &str, name: &str) -> String {
    format!("to multiply or divide by {what}, write the sign with spaces around it: `2 * {name}`")
}

impl Value {
    /// A bare 0 or `inf` fits any unit.
    pub(super) fn fits_any_unit(&self) -> bool {
        let value = self.term.number().map(Number::value);
        self.unit.is_plain() && value.is_some_and(|value| value == 0.0 || value.is_infinite())
    }

    /// Of two values, the one that ranks higher here keeps its unit.
    fn precedence(&self) -> [bool; 4] {
        let term = &self.term;
        [term.reads_answer, term.reads_input, term.number().is_none(), !self.fits_any_unit()]
    }

    pub(super) fn in_unit(&self, unit: &Unit) -> Option<Value> {
        let one = Number::from(1.0);
        let factor = if self.fits_any_unit() { one.clone() } else { self.unit.factor_to(unit)? };
        if factor == one {
            return Some(Value { unit: unit.clone(), ..self.clone() });
        }
        // Dividing by 100 rounds once; multiplying by 0.01 rounds twice.
        let (operator, factor) = if factor < one {
            (Binary::Divide, &one / &factor)
        } else {
            (Binary::Multiply, factor)
        };
        let factor = Value::constant(factor, Unit::default(), &self.span);
        let kind = TermKind::Binary(operator, self.term.clone(), factor.term);
        let value = Value::new(kind, self.term.extent.clone(), unit.clone(), &self.span);
        let value = Value { is_difference: self.is_difference, ..value };
        Some(value.within(range::binary(operator, self.range, factor.range)))
    }
}
