//! Units: products of symbols, each with a dimension and an exact scale.

use std::fmt;

use common::diagnostic::decimal;
use itertools::Itertools;

use super::{Binary, Number};

/// Angles and degrees Celsius are dimensions of their own: a bare 30 must not pass for 30 degrees,
/// and no factor turns Celsius into kelvin. So is the month, whose length is the calendar's.
const BASES: [&str; 10] = ["m", "kg", "s", "A", "K", "mol", "cd", "rad", "degC", "month"];
type BasePowers = [f64; BASES.len()];

/// Symbol, whether it takes SI prefixes, its scale, and its dimension in terms of [`BASES`].
const SYMBOLS: &[(&str, bool, &str, &[i8])] = &[
    ("m", true, "1", &[1]),
    ("g", true, "0.001", &[0, 1]),
    ("s", true, "1", &[0, 0, 1]),
    ("A", true, "1", &[0, 0, 0, 1]),
    ("K", true, "1", &[0, 0, 0, 0, 1]),
    ("mol", true, "1", &[0, 0, 0, 0, 0, 1]),
    ("cd", true, "1", &[0, 0, 0, 0, 0, 0, 1]),
    ("rad", true, "1", &[0, 0, 0, 0, 0, 0, 0, 1]),
    ("deg", false, "0.017453292519943295769", &[0, 0, 0, 0, 0, 0, 0, 1]),
    ("°", false, "0.017453292519943295769", &[0, 0, 0, 0, 0, 0, 0, 1]),
    ("degC", false, "1", &[0, 0, 0, 0, 0, 0, 0, 0, 1]),
    ("°C", false, "1", &[0, 0, 0, 0, 0, 0, 0, 0, 1]),
    ("Hz", true, "1", &[0, 0, -1]),
    ("N", true, "1", &[1, 1, -2]),
    ("Pa", true, "1", &[-1, 1, -2]),
    ("J", true, "1", &[2, 1, -2]),
    ("W", true, "1", &[2, 1, -3]),
    ("C", true, "1", &[0, 0, 1, 1]),
    ("V", true, "1", &[2, 1, -3, -1]),
    ("F", true, "1", &[-2, -1, 4, 2]),
    ("ohm", true, "1", &[2, 1, -3, -2]),
    ("Ω", true, "1", &[2, 1, -3, -2]),
    ("S", true, "1", &[-2, -1, 3, 2]),
    ("Wb", true, "1", &[2, 1, -2, -1]),
    ("T", true, "1", &[0, 1, -2, -1]),
    ("H", true, "1", &[2, 1, -2, -2]),
    ("L", true, "0.001", &[3]),
    ("bar", true, "1e5", &[-1, 1, -2]),
    ("atm", false, "101325", &[-1, 1, -2]),
    ("eV", true, "1.602176634e-19", &[2, 1, -2]),
    ("St", true, "1e-4", &[2, 0, -1]),
    ("P", true, "0.1", &[-1, 1, -1]),
    ("darcy", true, "9.869233e-13", &[2]),
    ("au", false, "149597870700", &[1]),
    ("pc", true, "3.0856775814913673e16", &[1]),
    ("min", false, "60", &[0, 0, 1]),
    ("h", false, "3600", &[0, 0, 1]),
    ("day", false, "86400", &[0, 0, 1]),
    ("month", false, "1", &[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]),
    ("yr", true, "31557600", &[0, 0, 1]),
    ("%", false, "0.01", &[]),
    ("ppm", false, "1e-6", &[]),
    ("ppb", false, "1e-9", &[]),
];

#[rustfmt::skip]
const PREFIXES: &[(&str, i8)] = &[
    ("", 0), ("k", 3), ("c", -2), ("m", -3), ("u", -6), ("µ", -6), ("μ", -6), ("n", -9),
    ("p", -12), ("f", -15), ("a", -18), ("z", -21), ("y", -24), ("d", -1), ("da", 1), ("h", 2),
    ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18), ("Z", 21), ("Y", 24),
];

#[derive(Clone, Debug)]
struct UnitSymbol {
    name: String,
    scale: Number,
    dimension: BasePowers,
}

/// A product of symbols with their exponents. The default is a plain number.
#[derive(Clone, Debug, Default)]
pub struct Unit(Vec<(UnitSymbol, f64)>);

/// Exponents such as 1/3 are rounded, so they are compared with some slack.
fn is_zero(exponent: f64) -> bool {
    exponent.abs() < 1e-9
}

fn same(a: &BasePowers, b: &BasePowers) -> bool {
    a.iter().zip(b).all(|(a, b)| is_zero(a - b))
}

impl Unit {
    /// 0 degC in K, as a decimal.
    pub const FREEZING_POINT: &str = "273.15";

    pub fn named(name: &str) -> Option<Unit> {
        let (power, scale, exponents) = PREFIXES.iter().find_map(|&(prefix, power)| {
            let rest = name.strip_prefix(prefix)?;
            let fits = |entry: &&(&str, bool, _, _)| entry.0 == rest && (entry.1 || power == 0);
            SYMBOLS.iter().find(fits).map(|&(_, _, scale, exponents)| (power, scale, exponents))
        })?;
        let scale = &Number::parse(scale)? * &Number::parse(&format!("1e{power}"))?;
        let dimension = std::array::from_fn(|base| exponents.get(base).map_or(0.0, |&e| e.into()));
        Some(Unit(vec![(UnitSymbol { name: name.to_owned(), scale, dimension }, 1.0)]))
    }

    pub fn symbols() -> impl Iterator<Item = &'static str> {
        SYMBOLS.iter().map(|entry| entry.0)
    }

    fn dimension(&self) -> BasePowers {
        std::array::from_fn(|base| {
            self.0.iter().map(|(symbol, e)| symbol.dimension[base] * e).sum()
        })
    }

    fn scale(&self) -> Number {
        self.0.iter().fold(1.0.into(), |scale, (symbol, exponent)| {
            &scale * &symbol.scale.binary(Binary::Power, &(*exponent).into())
        })
    }

    pub fn is_plain(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_symbol(&self, name: &str) -> bool {
        self.0.iter().any(|(symbol, _)| symbol.name == name)
    }

    /// Whether both have the same symbols and exponents, where `g/kg` and `mm/m` differ.
    pub fn is_spelt_like(&self, other: &Unit) -> bool {
        self.times(&other.power(-1.0)).is_plain()
    }

    pub fn is_dimensionless(&self) -> bool {
        self.dimension().into_iter().all(is_zero)
    }

    /// What to multiply by to express a value of this unit in another, if their dimensions agree.
    pub fn factor_to(&self, other: &Unit) -> Option<Number> {
        same(&self.dimension(), &other.dimension()).then(|| &self.scale() / &other.scale())
    }

    /// Whether a value of this unit is the same number in the other.
    pub fn equals(&self, other: &Unit) -> bool {
        self.factor_to(other).is_some_and(|factor| (factor.value() - 1.0).abs() < 1e-12)
    }

    /// The exponent of a base unit, such as `m` or `K`.
    pub fn exponent_of(&self, base: &str) -> f64 {
        BASES.iter().position(|&known| known == base).map_or(0.0, |at| self.dimension()[at])
    }

    /// With degC for K and K for degC, which a difference of temperatures may be in just as well.
    pub fn on_other_temperature_scale(&self) -> Unit {
        let [kelvin, celsius] = ["K", "degC"].map(|name| Unit::named(name).unwrap_or_default());
        let excess = self.exponent_of("K") - self.exponent_of("degC");
        self.times(&celsius.times(&kelvin.power(-1.0)).power(excess))
    }

    pub fn has_temperature(&self) -> bool {
        ["K", "degC"].iter().any(|base| !is_zero(self.exponent_of(base)))
    }

    pub fn times(&self, other: &Unit) -> Unit {
        let mut factors = self.0.clone();
        for (symbol, exponent) in &other.0 {
            match factors.iter_mut().find(|(known, _)| known.name == symbol.name) {
                Some((_, known)) => *known += exponent,
                None => factors.push((symbol.clone(), *exponent)),
            }
        }
        factors.retain(|(_, exponent)| !is_zero(*exponent));
        Unit(factors)
    }

    pub fn power(&self, power: f64) -> Unit {
        let factors = self.0.iter().map(|(symbol, exponent)| (symbol.clone(), exponent * power));
        Unit::default().times(&Unit(factors.collect()))
    }

    /// Whether the exponents are small enough for the scale to be a meaningful number.
    pub fn is_reasonable(&self) -> bool {
        self.0.iter().all(|(_, exponent)| exponent.abs() <= 100.0)
            && self.scale().value().is_normal()
    }

    /// This unit in the symbols of `preferred` wherever they measure the same thing.
    pub fn restated<'a>(&self, preferred: impl Iterator<Item = &'a Unit>) -> Unit {
        let preferred = preferred.flat_map(|unit| &unit.0).map(|(symbol, _)| symbol).collect_vec();
        let restate = |(symbol, exponent): &(UnitSymbol, f64)| {
            let twin = preferred.iter().find(|twin| same(&twin.dimension, &symbol.dimension));
            (twin.map_or(symbol, |twin| twin).clone(), *exponent)
        };
        Unit::default().times(&Unit(self.0.iter().map(restate).collect()))
    }

    /// A value in this unit, as it would be written in a claim.
    pub fn show(&self, value: f64) -> String {
        if self.is_plain() || !value.is_finite() {
            decimal(value)
        } else {
            format!("{} {self}", decimal(value))
        }
    }

    /// "in m/s", or "a plain number".
    pub fn phrase(&self) -> String {
        if self.is_plain() { "a plain number".to_owned() } else { format!("in {self}") }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let factor = |(symbol, exponent): &(UnitSymbol, f64)| match decimal(exponent.abs()).as_str()
        {
            "1" => symbol.name.clone(),
            power => format!("{}^{power}", symbol.name),
        };
        let above = self.0.iter().filter(|(_, exponent)| *exponent > 0.0).map(factor).join("*");
        f.write_str(if above.is_empty() { "1" } else { &above })?;
        let mut below = self.0.iter().filter(|(_, exponent)| *exponent < 0.0);
        below.try_for_each(|divisor| write!(f, "/{}", factor(divisor)))
    }
}
