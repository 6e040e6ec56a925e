//! Numbers that know how far another correct order of operations could move them.
//!
//! This gives each case its own tolerance, and shows when rounding alone decides a comparison.

const ULPS: f64 = 4.0 * f64::EPSILON;

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub value: f64,
    pub slack: f64,
}

/// A value that rounding decides, so that nothing can be demanded of it.
pub const MOOT: Number = Number { value: f64::NAN, slack: f64::INFINITY };

impl Number {
    pub fn exact(value: f64) -> Self {
        Self { value, slack: 0.0 }
    }

    pub fn is_moot(self) -> bool {
        self.slack == f64::INFINITY
    }

    pub fn is(self, value: f64) -> bool {
        self.value == value && self.slack == 0.0
    }

    /// Allows for a few roundings of numbers of this size.
    pub fn rounded_at(self, size: f64) -> Self {
        let more = if self.value.is_finite() { ULPS * size.abs() } else { 0.0 };
        Self { slack: self.slack + more, ..self }
    }

    pub fn rounded(self) -> Self {
        self.rounded_at(self.value)
    }

    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        self.zip(Self::exact(0.0), |a, _| f(a))
    }

    /// Applies a function that has no jump within the operands' slack.
    pub fn zip(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let value = f(self.value, other.value);
        if self.slack == 0.0 && other.slack == 0.0 {
            return Self::exact(value);
        }
        if self.is_moot() || other.is_moot() {
            return MOOT;
        }
        let mut slack = 0.0f64;
        for (i, j) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
            let moved = f(self.value + i * self.slack, other.value + j * other.slack);
            if moved.is_finite() && value.is_finite() {
                slack = slack.max((moved - value).abs());
            } else if moved != value && !(moved.is_nan() && value.is_nan()) {
                return MOOT;
            }
        }
        Self { value, slack }.rounded()
    }

    pub fn over(self, divisor: Self) -> Self {
        // The sign of a zero, and so of the quotient, depends on the order of a sum.
        let may_be_zero = divisor.value.abs() <= divisor.slack;
        if may_be_zero && !(self.is(0.0) && divisor.is(0.0)) {
            return MOOT;
        }
        self.zip(divisor, |a, b| a / b)
    }

    /// 1, 0, or NaN if either side is.
    pub fn compare(self, other: Self, holds: impl Fn(f64, f64) -> bool) -> Self {
        let slack = self.slack + other.slack;
        if slack == f64::INFINITY || slack > 0.0 && (self.value - other.value).abs() <= slack {
            MOOT
        } else if self.value.is_nan() || other.value.is_nan() {
            Self::exact(f64::NAN)
        } else {
            Self::exact(holds(self.value, other.value).into())
        }
    }

    /// The sum of weight times value.
    pub fn sum(terms: &[(f64, Number)]) -> Self {
        if terms.iter().any(|(_, term)| term.is_moot()) {
            return MOOT;
        }
        let total = |f: &dyn Fn(Number) -> f64| terms.iter().map(|&(w, a)| w * f(a)).sum::<f64>();
        let value = total(&|a| a.value);
        if !value.is_finite() {
            return Self::exact(value);
        }
        // The 64 is for the weights, which are differences of coordinates.
        let size = total(&|a| a.value.abs()) * (terms.len() + 64) as f64;
        Self { value, slack: total(&|a| a.slack) }.rounded_at(size)
    }

    /// Whether it is sharp enough for agreement to mean something.
    pub fn is_telling(self) -> bool {
        self.slack <= 1e-7 * self.value.abs().max(1.0) && !self.is_moot()
    }

    /// Whether claimc may report this, where none stands for "not finite".
    pub fn admits(self, reported: Option<f64>) -> bool {
        match reported {
            Some(reported) => (reported - self.value).abs() <= self.slack,
            None => !self.value.is_finite(),
        }
    }
}
