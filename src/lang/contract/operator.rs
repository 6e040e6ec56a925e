//! What each operator does to one number. Constants, tables and the interpreter all use these.
//!
//! A condition is 1, 0, or NaN where it is undecidable. NaN thus survives a comparison, and
//! `sqrt(-1) > 0` makes a coordinate invalid instead of quietly counting as false.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unary {
    Negate,
    Abs,
    Square,
    Sqrt,
    Log,
    Log10,
    Exp,
    Sin,
    Cos,
    Not,
    NotFinite,
    Missing,
}

/// `a > b` is `b < a`, so there is no `Greater`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

#[inline(always)]
pub fn truth(holds: bool) -> f64 {
    if holds { 1.0 } else { 0.0 }
}

impl Unary {
    /// Locks hold these, so they never change.
    pub fn name(self) -> &'static str {
        match self {
            Unary::Negate => "-",
            Unary::Abs => "abs",
            Unary::Square => "square",
            Unary::Sqrt => "sqrt",
            Unary::Log => "log",
            Unary::Log10 => "log10",
            Unary::Exp => "exp",
            Unary::Sin => "sin",
            Unary::Cos => "cos",
            Unary::Not => "not",
            Unary::NotFinite => "not_finite",
            Unary::Missing => "missing",
        }
    }

    #[inline(always)]
    pub fn apply(self, a: f64) -> f64 {
        match self {
            Unary::Negate => -a,
            Unary::Abs => a.abs(),
            Unary::Square => a * a,
            Unary::Sqrt => a.sqrt(),
            Unary::Log => a.ln(),
            Unary::Log10 => a.log10(),
            Unary::Exp => a.exp(),
            Unary::Sin => a.sin(),
            Unary::Cos => a.cos(),
            Unary::Not => 1.0 - a,
            Unary::NotFinite => truth(!a.is_finite()),
            Unary::Missing => truth(a.is_nan()),
        }
    }
}

impl Binary {
    pub fn compares(self) -> bool {
        matches!(self, Binary::Less | Binary::LessOrEqual | Binary::Equal | Binary::NotEqual)
    }

    /// Locks hold these, so they never change.
    pub fn sign(self) -> &'static str {
        match self {
            Binary::Add => "+",
            Binary::Subtract => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
            Binary::Power => "^",
            Binary::Less => "<",
            Binary::LessOrEqual => "<=",
            Binary::Equal => "==",
            Binary::NotEqual => "!=",
            Binary::And => "and",
            Binary::Or => "or",
        }
    }

    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        let undecidable = a.is_nan() | b.is_nan();
        let decided = |holds: bool| if undecidable { f64::NAN } else { truth(holds) };
        match self {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            Binary::Divide => a / b,
            Binary::Power if undecidable => f64::NAN,
            Binary::Power => a.powf(b),
            Binary::Less => decided(a < b),
            Binary::LessOrEqual => decided(a <= b),
            Binary::Equal => decided(a == b),
            Binary::NotEqual => decided(a != b),
            // One side can settle these, which lets `h > 0 and log(h) > 1` work.
            Binary::And if (a == 0.0) | (b == 0.0) => 0.0,
            Binary::And => decided(true),
            Binary::Or if (a == 1.0) | (b == 1.0) => 1.0,
            Binary::Or => decided(false),
        }
    }
}

/// `where(condition, yes, no)`. The branch that is not taken may be NaN.
#[inline(always)]
pub fn choose(condition: f64, yes: f64, no: f64) -> f64 {
    let chosen = if condition == 0.0 { no } else { yes };
    if condition.is_nan() { f64::NAN } else { chosen }
}
