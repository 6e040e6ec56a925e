//! K and degC. No factor turns one into the other, but a difference is the same in both.

use common::diagnostic::Diagnostic;

use super::{Call, Checker, Typed, Value};
use crate::contract::{Binary, Number, Unit};

impl Checker<'_> {
    /// Takes a temperature from one scale to the other, by adding or subtracting the freezing point.
    pub(super) fn temperature(
        &mut self,
        call: &Call,
        scales: [&str; 2],
        operator: Binary,
    ) -> Typed {
        let ([operand], []) = self.arguments(call, [])?;
        let [from, to] = scales.map(|name| Unit::named(name).unwrap_or_default());
        let value = self.number(operand)?;
        if value.is_difference && value.unit.has_temperature() {
            return self.fail(
                Diagnostic::error("units", "a difference of temperatures needs no converting")
                    .at(&value.span, "is the same in K and in degC")
                    .help("use it as it is, or convert each temperature before subtracting"),
            );
        }
        let value = self.convert(value, &from, None)?;
        let freezing = Number::parse(Unit::FREEZING_POINT).expect("it is a decimal");
        let converted =
            self.combine(operator, &value, &Value::constant(freezing, from, call.span), to)?;
        Ok(Value { is_difference: false, ..converted })
    }
}

impl Value {
    /// A difference on the scale of `unit`, if only that makes them agree.
    pub(super) fn on_scale_of(self, unit: &Unit) -> Value {
        let other = self.unit.on_other_temperature_scale();
        match self.is_difference && other.factor_to(unit).is_some() {
            true => Value { unit: other, ..self },
            false => self,
        }
    }

    /// Whether the temperature in `self operator other`, if it has one, is a difference.
    pub(super) fn gives_difference(&self, operator: Binary, other: &Value) -> bool {
        match operator {
            Binary::Subtract => self.is_difference || !other.is_difference,
            _ => {
                [self, other].iter().all(|side| side.is_difference || !side.unit.has_temperature())
            }
        }
    }
}
