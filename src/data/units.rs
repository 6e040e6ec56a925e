//! Holds a dataset's `units` attribute against the schema.
//!
//! Files spell units in many ways. Whatever is not certainly understood is passed over, since a
//! false alarm would make sound predictions invalid.

use common::{ReadResult, bail};
use lang::contract::Unit;

/// Names, in the singular, that take the prefixes below.
#[rustfmt::skip]
const NAMES: &[(&str, &str)] = &[
    ("meter", "m"), ("metre", "m"), ("gram", "g"), ("second", "s"), ("sec", "s"), ("kelvin", "K"),
    ("pascal", "Pa"), ("newton", "N"), ("joule", "J"), ("watt", "W"), ("hertz", "Hz"),
    ("mole", "mol"), ("liter", "L"), ("litre", "L"), ("bar", "bar"), ("radian", "rad"),
    ("volt", "V"), ("ampere", "A"), ("tesla", "T"), ("minute", "min"), ("hour", "h"), ("hr", "h"),
    ("day", "day"), ("year", "yr"), ("percent", "%"), ("degree", "deg"),
];

#[rustfmt::skip]
const PREFIXES: &[(&str, &str)] = &[
    ("", ""), ("kilo", "k"), ("hecto", "h"), ("deci", "d"), ("centi", "c"), ("milli", "m"),
    ("micro", "u"), ("nano", "n"), ("mega", "M"),
];

/// Symbols that files use for something else: Celsius, Fahrenheit, arbitrary units, and capitals
/// for Pa and s.
const AMBIGUOUS: [&str; 5] = ["C", "F", "au", "PA", "S"];

/// `text` is the attribute of `owner`, which holds `name`. A schema that declares no unit accepts any.
pub(crate) fn check_unit(
    owner: &str,
    text: Option<&str>,
    name: &str,
    declared: &Unit,
) -> ReadResult<()> {
    let Some(text) = text.filter(|_| !declared.is_plain()) else { return Ok(()) };
    match parse_unit(text) {
        Some(found) if !agree(&found, declared) => bail!(
            "`{owner}` has the units \"{text}\", but the schema has `{name}` in {declared}; \
             convert the values, or correct the attribute"
        ),
        _ => Ok(()),
    }
}

fn agree(found: &Unit, declared: &Unit) -> bool {
    let named = |name| Unit::named(name).unwrap_or_default();
    let (radian, warmer) = (named("rad"), named("K").times(&named("degC").power(-1.0)));
    // CF has angles as plain numbers, and a rate in degC is the same as one in K.
    let mut ratios = vec![Unit::default(), radian.power(-1.0), radian];
    if ["K", "degC"].iter().all(|name| declared.factor_to(&named(name)).is_none()) {
        ratios.extend([warmer.power(-1.0), warmer]);
    }
    let mut factors = ratios.iter().filter_map(|ratio| found.times(ratio).factor_to(declared));
    factors.any(|factor| (factor.value() - 1.0).abs() < 1e-9)
}

/// A unit as CF and UDUNITS spell it, such as `m s-1`, `kg/m**3` or `hours since 2000-01-01`.
pub(crate) fn parse_unit(text: &str) -> Option<Unit> {
    let text = text.split(" since ").next()?.trim();
    let word = text.to_lowercase().replace(['_', ' '], "");
    let degrees =
        ["degrees", "degree", "deg", "°"].iter().find_map(|start| word.strip_prefix(start));
    match (word.as_str(), degrees) {
        ("1" | "dimensionless" | "unitless" | "nondimensional", _) => return Some(Unit::default()),
        ("celsius", _) | (_, Some("c" | "celsius")) => return Unit::named("degC"),
        (_, Some("k" | "kelvin")) => return Unit::named("K"),
        (_, Some("" | "n" | "e" | "north" | "east")) => return Unit::named("deg"),
        // In `deg C/m`, the C is no coulomb.
        (_, Some(_)) if text.contains([' ', '_']) => return None,
        _ => {}
    }
    let text = text.replace(" per ", "/").replace("**", "^");
    let mut unit = Unit::default();
    for (index, part) in text.split('/').enumerate() {
        let factors: Vec<_> = part.split([' ', '*', '.', '·']).filter(|f| !f.is_empty()).collect();
        // `W/m2 K` is read in two ways.
        if factors.is_empty() || index > 0 && factors.len() > 1 {
            return None;
        }
        for factor in factors.into_iter().filter(|&factor| factor != "1") {
            unit = unit.times(&power(factor)?.power(if index == 0 { 1.0 } else { -1.0 }));
        }
    }
    unit.is_reasonable().then_some(unit)
}

/// One symbol with its exponent, such as `s-1` or `m^2`.
fn power(factor: &str) -> Option<Unit> {
    let end = factor.find(|c: char| c.is_ascii_digit() || "^-+".contains(c));
    let (name, exponent) = factor.split_at(end.unwrap_or(factor.len()));
    let exponent: i8 = match exponent.trim_start_matches('^') {
        "" => 1,
        written => written.parse().ok()?,
    };
    // `ms-1` is more often metres per second than per millisecond.
    if AMBIGUOUS.contains(&name) || name == "ms" && exponent < 0 {
        return None;
    }
    Some(spelt_out(name).or_else(|| Unit::named(name))?.power(exponent.into()))
}

fn spelt_out(name: &str) -> Option<Unit> {
    let name = name.to_lowercase();
    PREFIXES.iter().find_map(|(long, short)| {
        let rest = name.strip_prefix(long)?;
        let singular = rest.strip_suffix('s').unwrap_or(rest);
        let (_, symbol) = NAMES.iter().find(|(known, _)| *known == singular)?;
        Unit::named(&format!("{short}{symbol}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(written: &str, declared: &[(&str, f64)]) -> bool {
        let factor = |&(name, power): &(&str, f64)| Unit::named(name).unwrap().power(power);
        let declared =
            declared.iter().map(factor).fold(Unit::default(), |all, one| all.times(&one));
        parse_unit(written).is_some_and(|found| !agree(&found, &declared))
    }

    #[test]
    fn spellings_of_one_unit_agree_with_it_and_with_no_other() {
        type Factors<'a> = &'a [(&'a str, f64)];
        let cases: [(Factors, &[&str]); 9] = [
            (&[("m", 1.0)], &["m", "meters", "Metre", " m "]),
            (&[("km", 1.0)], &["kilometers", "km"]),
            (
                &[("m", 1.0), ("s", -1.0)],
                &["m s-1", "m/s", "m s**-1", "m.s^-1", "meters per second"],
            ),
            (&[("Pa", 1.0)], &["Pa", "pascals", "N m-2", "kg/m/s2"]),
            (&[("hPa", 1.0)], &["millibars", "mbar", "hPa"]),
            (&[("degC", 1.0)], &["degC", "degrees_Celsius", "deg C", "°C", "Celsius"]),
            (&[("K", 1.0)], &["K", "kelvin", "degK"]),
            (&[("deg", 1.0)], &["degrees_north", "degree_E", "degrees"]),
            (&[("h", 1.0)], &["hours since 2000-01-01", "hr"]),
        ];
        for (index, (_, spellings)) in cases.iter().enumerate() {
            for (other, (declared, _)) in cases.iter().enumerate() {
                for written in *spellings {
                    assert_eq!(is_refused(written, declared), index != other, "{written}");
                }
            }
        }
    }

    #[test]
    fn what_may_be_the_same_unit_raises_no_alarm() {
        let speed = [("m", 1.0), ("s", -1.0)];
        for written in ["ms-1", "knots", "-", "a.u.", "au", "W/m2 K", "(m)/(s)", "1e-3", "m^999"] {
            assert!(!is_refused(written, &speed), "{written}");
        }
        assert!(!is_refused("C", &[("degC", 1.0)]));
        assert!(!is_refused("s-1", &[("rad", 1.0), ("s", -1.0)]));
        assert!(!is_refused("K m-1", &[("degC", 1.0), ("m", -1.0)]));
        assert!(!is_refused("1", &[("kg", 1.0), ("g", -1.0), ("mm", 1.0), ("m", -1.0)]));
        assert!(is_refused("1", &[("%", 1.0)]) && is_refused("cm s-1", &speed));
    }
}
