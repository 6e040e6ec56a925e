//! Converts a file's values to the unit that the study needs, or refuses them.

use std::fmt::Display;

use common::diagnostic::{Diagnostic, decimal, listing};
use common::{Linear, ReadResult, file_error};
use lang::contract::{Field, Number, Unit};
use num_traits::ToPrimitive;

use super::unit_text::FileUnit;

/// The unit that values are needed in.
#[derive(Clone, Copy)]
pub(crate) enum WantedUnit<'a> {
    Declared(&'a Unit),
    /// The schema declares none, so it is the reference's, if that has one.
    OfReference(Option<&'a str>),
}

/// What is said of the unit of some values.
#[derive(Clone, Copy)]
pub(crate) struct FoundUnit<'a> {
    /// What holds the values, and what the schema calls them.
    pub owner: &'a str,
    pub name: &'a str,
    pub attribute: Option<&'a str>,
    /// The study's word, which outweighs the attribute.
    pub stated: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct Conversion {
    pub linear: Linear,
    /// What is done, in words, unless the values stay as they are.
    pub account: Option<String>,
}

impl FoundUnit<'_> {
    pub fn text(&self) -> Option<&str> {
        self.stated.or(self.attribute)
    }

    /// For the values of a study's file.
    pub fn convert_to(&self, wanted: WantedUnit) -> ReadResult<Conversion> {
        let key =
            if self.name.contains('.') { format!("{:?}", self.name) } else { self.name.to_owned() };
        self.conversion(
            wanted,
            &format!("say in the study what they are in, with `units = {{ {key} = \"…\" }}`"),
        )
    }

    pub fn conversion(&self, wanted: WantedUnit, remedy: &str) -> ReadResult<Conversion> {
        let (shown, target) = match wanted {
            WantedUnit::Declared(unit) => (unit.to_string(), Some(unit.clone().into())),
            WantedUnit::OfReference(Some(text)) => (text.to_owned(), FileUnit::parse(text)),
            WantedUnit::OfReference(None) => return Ok(Conversion::default()),
        };
        let Some(text) = self.text().filter(|text| *text != shown) else {
            return Ok(Conversion::default());
        };
        let Self { owner, name, .. } = self;
        let refuse = |why: &str| {
            let whose = match wanted {
                WantedUnit::Declared(_) => "schema",
                WantedUnit::OfReference(_) => "reference",
            };
            file_error!(
                "`{owner}` has values in \"{text}\", and the {whose} has `{name}` in {shown}; {why}; {remedy}"
            )
        };
        let is_count_of_time = |text: &str| text.contains(" since ");
        let (Some(found), Some(target), false) =
            (FileUnit::parse(text), target, is_count_of_time(&shown))
        else {
            return Err(refuse("claimc cannot tell how those relate"));
        };
        let linear =
            linear(&found, &target).ok_or_else(|| refuse("those measure different things"))?;
        if linear.plus != 0.0 && self.stated.is_none() {
            return Err(refuse("the offset between those would be wrong for anomalies"));
        }
        let mut how = format!("× {}", decimal(linear.slope()));
        if linear.plus != 0.0 {
            how += &format!(
                " {} {}",
                if linear.plus < 0.0 { '-' } else { '+' },
                decimal(linear.plus.abs())
            );
        }
        let account = format!("`{name}` from {text} to {shown} ({how})");
        Ok(Conversion { linear, account: (!linear.is_identity()).then_some(account) })
    }
}

/// For a field that no dataset holds, so that only the study can state a unit.
pub(crate) fn stated_conversion(
    Field { name, unit, declares_unit, layout, .. }: &Field,
) -> ReadResult<Linear> {
    let found = FoundUnit { owner: name, name, attribute: None, stated: layout.unit.as_deref() };
    let wanted =
        if *declares_unit { WantedUnit::Declared(unit) } else { WantedUnit::OfReference(None) };
    Ok(found.convert_to(wanted)?.linear)
}

/// An attribute can be stale, so each conversion is told. `holder` is a file or an argument.
pub(crate) fn converted_units(
    holder: impl Display,
    accounts: impl IntoIterator<Item = String>,
) -> Option<Diagnostic> {
    let accounts = listing(accounts);
    let warning =
        Diagnostic::warning("converted-units", format!("values of {holder} are converted"))
            .note(format!("They are {accounts}."))
            .help(
                "if a `units` attribute is out of date, correct it, or state `units` in the study",
            );
    (!accounts.is_empty()).then_some(warning)
}

/// How many of a `unit` a text such as `6 h` is, if that is a positive whole number.
pub(crate) fn duration(text: &str, unit: &str) -> Option<i64> {
    let length = linear(&FileUnit::parse(text)?, &FileUnit::parse(unit)?)?.slope();
    ((1.0..1e15).contains(&length) && (length - length.round()).abs() < 1e-6)
        .then(|| length.round() as i64)
}

/// Whether claimc can convert from this unit.
pub(crate) fn is_known_unit(text: &str) -> bool {
    FileUnit::parse(text).is_some()
}

/// Nothing if the two measure different things.
pub(super) fn linear(from: &FileUnit, to: &FileUnit) -> Option<Linear> {
    let named = |name| Unit::named(name).unwrap_or_default();
    let factor_from = |unit: &Unit| Some(&(&unit.factor_to(&to.unit)? * &from.factor) / &to.factor);
    // CF has angles in radians as plain numbers.
    let with_angle = |power: f64| {
        factor_from(&from.unit.times(&named("rad").power(power))).filter(|it| it.value() == 1.0)
    };
    let factor = factor_from(&from.unit)
        .or_else(|| factor_from(&from.unit.on_other_temperature_scale()))
        .or_else(|| with_angle(1.0).or_else(|| with_angle(-1.0)))?;
    // What each reads at the freezing point. A rate or a gradient has no such point.
    let freezing = |it: &FileUnit| match named("K").factor_to(&it.unit) {
        Some(kelvin) => Some(&(&Number::parse(Unit::FREEZING_POINT)? * &kelvin) / &it.factor),
        None => it.unit.equals(&named("degC")).then(|| it.zero.into()),
    };
    let plus =
        freezing(from).zip(freezing(to)).map(|(from, to)| (&to - &(&from * &factor)).value());
    let fraction = factor.exact().and_then(|it| it.numer().to_f64().zip(it.denom().to_f64()));
    let is_exact = |&(times, over): &(f64, f64)| times.max(over) < 1e15;
    let (times, over) = fraction.filter(is_exact).unwrap_or((factor.value(), 1.0));
    Some(Linear { times, over, plus: plus.unwrap_or(0.0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(value: f64, from: &str, to: &str, is_stated: bool) -> ReadResult<f64> {
        let (attribute, stated) = (Some(from), is_stated.then_some(from));
        let found = FoundUnit { owner: "u", name: "u", attribute, stated };
        Ok(found.convert_to(WantedUnit::OfReference(Some(to)))?.linear.apply(value))
    }

    #[test]
    fn spellings_of_one_unit_leave_the_values_alone() {
        for spellings in [
            &["m", "meters", "Metre", " m "][..],
            &["m s-1", "m/s", "m s**-1", "m.s^-1", "meters per second", "m s⁻¹"],
            &["Pa", "pascals", "N m-2", "kg/m/s2", "kg/(m s2)"],
            &["millibars", "mbar", "hPa", "mb", "100 Pa"],
            &["degC", "degrees_Celsius", "deg C", "°C", "Celsius"],
            &["K", "kelvin", "degK"],
            &["deg", "degrees_north", "degree_E", "degrees"],
            &["1", "unitless", "dimensionless", "none", "kg kg-1", "(0 - 1)", "rad"],
            &["K m-1", "degC/m"],
            &["s-1", "rad/s", "Hz", "1/s"],
            &["1e-3", "0.001", "10^-3", "g/kg"],
        ] {
            for (from, to) in itertools::iproduct!(spellings, spellings) {
                assert_eq!(converted(7.0, from, to, false), Ok(7.0), "{from} to {to}");
            }
        }
    }

    #[test]
    fn multiples_are_converted_with_one_rounding() {
        for (value, from, to, expected) in [
            (12.0, "mm/3hr", "mm/h", 4.0),
            (12.0, "mm/(6 h)", "mm d-1", 48.0),
            (9.0, "knots", "m/s", 4.63),
            (10.0, "ft", "m", 3.048),
            (70.0, "%", "1", 0.7),
            (36.0, "hours", "days", 1.5),
            (7.0, "0.1 mm", "cm", 0.07),
        ] {
            assert_eq!(converted(value, from, to, false), Ok(expected), "{from}");
        }
    }

    #[test]
    fn an_offset_is_added_only_at_the_word_of_the_study() {
        for (value, from, to, expected) in
            [(0.0, "degC", "K", 273.15), (300.0, "K", "degC", 26.85), (212.0, "degF", "K", 373.15)]
        {
            assert!(converted(value, from, to, false).is_err());
            assert!((converted(value, from, to, true).unwrap() - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn what_is_not_certain_is_refused_by_name() {
        for from in ["ms-1", "gpm", "m of water equivalent", "a.u.", "W/m2 K", "m^999", "kg", "0 m"]
        {
            let error = converted(1.0, from, "m", false).unwrap_err();
            assert!(error.message().contains(from), "{error}");
        }
        assert_eq!(converted(1.0, "psu", "psu", false), Ok(1.0));
    }
}
