//! Reads a unit as CF and UDUNITS spell it. What is not certainly understood gives nothing.

use lang::contract::{Binary, Number, Unit};

/// Names, in the singular, that take the prefixes below.
#[rustfmt::skip]
const NAMES: &[(&str, &str)] = &[
    ("meter", "m"), ("metre", "m"), ("gram", "g"), ("second", "s"), ("sec", "s"), ("kelvin", "K"),
    ("pascal", "Pa"), ("newton", "N"), ("joule", "J"), ("watt", "W"), ("hertz", "Hz"),
    ("mole", "mol"), ("liter", "L"), ("litre", "L"), ("bar", "bar"), ("radian", "rad"),
    ("volt", "V"), ("ampere", "A"), ("tesla", "T"), ("minute", "min"), ("min", "min"), ("hour", "h"),
    ("hr", "h"), ("day", "day"), ("month", "month"), ("year", "yr"), ("percent", "%"), ("degree", "deg"),
];

#[rustfmt::skip]
const PREFIXES: &[(&str, &str)] = &[
    ("", ""), ("kilo", "k"), ("hecto", "h"), ("deci", "d"), ("centi", "c"), ("milli", "m"),
    ("micro", "u"), ("nano", "n"), ("mega", "M"),
];

/// Units that the language lacks, each with its names in lower case and its definition.
const DEFINED: &[(&[&str], &str)] = &[
    (&["knot", "knots", "kt", "kts", "kn"], "1852 m/h"),
    (&["ft", "foot", "feet"], "0.3048 m"),
    (&["in", "inch", "inches"], "0.0254 m"),
    (&["mi", "mile", "miles"], "1609.344 m"),
    (&["nmi", "nautical_mile", "nautical_miles"], "1852 m"),
    (&["mph"], "1609.344 m/h"),
    (&["kph"], "km/h"),
    (&["mb"], "hPa"),
    (&["d"], "day"),
    (&["week", "weeks"], "7 day"),
    (&["ppmv"], "ppm"),
    (&["ppbv"], "ppb"),
];

const PLAIN: [&str; 7] =
    ["dimensionless", "unitless", "nondimensional", "none", "fraction", "-", "(0-1)"];

/// Symbols that files use for something else: Celsius, Fahrenheit, arbitrary units, and capitals
/// for Pa and s.
const AMBIGUOUS: [&str; 5] = ["C", "F", "au", "PA", "S"];

/// A multiple of one of the language's units.
#[derive(Clone)]
pub(super) struct FileUnit {
    pub factor: Number,
    pub unit: Unit,
    /// What it reads at the zero of `unit`. Only degrees Fahrenheit have one.
    pub zero: f64,
}

impl From<Unit> for FileUnit {
    fn from(unit: Unit) -> Self {
        Self { factor: 1.0.into(), unit, zero: 0.0 }
    }
}

impl FileUnit {
    /// Such as `m s-1`, `kg/m**3`, `mm/3hr` or `hours since 2000-01-01`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.split(" since ").next()?.trim();
        let word = text.to_lowercase().replace(['_', ' '], "");
        let degrees =
            ["degrees", "degree", "deg", "°"].iter().find_map(|start| word.strip_prefix(start));
        let named = |name| Unit::named(name).map(Self::from);
        match (word.as_str(), degrees) {
            (word, _) if PLAIN.contains(&word) => return Some(Unit::default().into()),
            ("celsius", _) | (_, Some("c" | "celsius")) => return named("degC"),
            ("fahrenheit", _) | (_, Some("f" | "fahrenheit")) => {
                let factor = &Number::from(5.0) / &9.0.into();
                return Some(Self { factor, zero: 32.0, ..named("degC")? });
            }
            (_, Some("k" | "kelvin")) => return named("K"),
            (_, Some("" | "n" | "e" | "north" | "east")) => return named("deg"),
            _ => {}
        }
        let respellings =
            [(" per ", "/"), ("**", "^"), ("⁻", "-"), ("¹", "1"), ("²", "2"), ("³", "3")];
        let text = respellings.iter().fold(text.to_owned(), |text, (a, b)| text.replace(a, b));
        let mut all = Self::from(Unit::default());
        for (index, part) in text.split('/').map(str::trim).enumerate() {
            let inside = part.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            let factors = factors(inside.unwrap_or(part))?;
            let symbols = factors.iter().filter(|factor| !factor.unit.is_plain()).count();
            // `W/m2 K` is read in two ways.
            if factors.is_empty() || index > 0 && symbols > 1 && inside.is_none() {
                return None;
            }
            for factor in factors {
                all = all.times(&factor.power(if index == 0 { 1.0 } else { -1.0 }));
            }
        }
        (all.unit.is_reasonable() && all.factor.value().is_normal()).then_some(all)
    }

    fn times(&self, other: &Self) -> Self {
        Self { factor: &self.factor * &other.factor, ..self.unit.times(&other.unit).into() }
    }

    fn power(&self, exponent: f64) -> Self {
        let factor = self.factor.binary(Binary::Power, &exponent.into());
        Self { factor, ..self.unit.power(exponent).into() }
    }
}

/// The unit that a text names, if the language has it as it is.
pub(crate) fn parse_unit(text: &str) -> Option<Unit> {
    FileUnit::parse(text).filter(|found| found.factor.value() == 1.0).map(|found| found.unit)
}

/// The numbers and the symbols of a product. A number may lead a symbol, as in `3hr`.
fn factors(product: &str) -> Option<Vec<FileUnit>> {
    let mut factors = vec![];
    for word in product.split([' ', '*', '·']).filter(|word| !word.is_empty()) {
        let is_number = |&end: &usize| word.get(..end).is_some_and(|it| it.parse::<f64>().is_ok());
        let starts_with_digit = word.starts_with(|c: char| c.is_ascii_digit());
        let end = (1..=word.len().min(30)).rfind(is_number).filter(|_| starts_with_digit);
        let (number, mut symbols) = word.split_at(end.unwrap_or(0));
        if !number.is_empty() {
            let mut factor = FileUnit { factor: Number::parse(number)?, ..Unit::default().into() };
            if let Some(exponent) = exponent(symbols) {
                (factor, symbols) = (factor.power(exponent), "");
            } else if symbols.contains(['-', '^']) {
                // In `3hr-1`, the exponent may or may not be the number's too.
                return None;
            }
            factors.push(factor);
        }
        for symbol in symbols.split('.').filter(|symbol| !symbol.is_empty()) {
            factors.push(power(symbol)?);
        }
    }
    Some(factors)
}

fn exponent(text: &str) -> Option<f64> {
    match text.trim_start_matches('^').trim_matches(['(', ')', '{', '}']) {
        "" => Some(1.0),
        written => written.parse::<i8>().ok().map(f64::from),
    }
}

/// One symbol with its exponent, such as `s-1` or `m^2`.
fn power(factor: &str) -> Option<FileUnit> {
    let end = factor.find(|c: char| c.is_ascii_digit() || "^-+".contains(c));
    let (name, written) = factor.split_at(end.unwrap_or(factor.len()));
    let exponent = exponent(written)?;
    // `ms-1` is more often metres per second than per millisecond.
    if AMBIGUOUS.contains(&name) || name == "ms" && exponent < 0.0 {
        return None;
    }
    let lower = name.to_lowercase();
    let defined = |name: &str| {
        let (_, definition) = DEFINED.iter().find(|(names, _)| names.contains(&name))?;
        FileUnit::parse(definition)
    };
    let symbol = || spelt_out(&lower).or_else(|| Unit::named(name)).map(FileUnit::from);
    let of_degrees = || FileUnit::parse(name).filter(|found| found.zero == 0.0);
    let is_degrees = factor != name && lower.starts_with("deg");
    let found = defined(name).or_else(symbol).or_else(|| is_degrees.then(of_degrees)?);
    // In capitals a symbol may be another, as `kN` is, but a word is the same.
    Some(found.or_else(|| defined(&lower).filter(|_| name.len() > 3))?.power(exponent))
}

fn spelt_out(name: &str) -> Option<Unit> {
    PREFIXES.iter().find_map(|(long, short)| {
        let rest = name.strip_prefix(long)?;
        let singular = rest.strip_suffix('s').unwrap_or(rest);
        let (_, symbol) = NAMES.iter().find(|(known, _)| *known == singular)?;
        Unit::named(&format!("{short}{symbol}"))
    })
}
