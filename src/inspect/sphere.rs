//! Recognises the axes of a sphere, on which cells differ in size and a longitude wraps.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use store::Store;

use super::draft::unit;
use super::overview::DatasetEntry;

/// How far single precision may put an angle beyond a pole or a whole turn.
const ROUNDING: f64 = 1e-5;

/// What a list of degrees is on the globe.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Geographic {
    /// `is_declared` tells that CF's attributes say so, and not its name alone.
    Longitude {
        is_declared: bool,
    },
    Latitude,
}

impl Geographic {
    pub fn of(store: &dyn Store, entry: &DatasetEntry, points: &[f64]) -> Option<Self> {
        let written = entry.dataset.as_ref().ok()?.unit.as_ref().map(|unit| unit.to_lowercase());
        let standard =
            store.attribute(&format!("{}/standard_name", entry.path)).unwrap_or_default();
        let is_declared = |name: &str, ends: [&str; 2]| {
            let has_end = |unit: &String| ends.iter().any(|end| unit.ends_with(end));
            let is_plain = |unit: &String| unit.ends_with("degree");
            standard == [name] || written.iter().any(|unit| has_end(unit) && !is_plain(unit))
        };
        let is_named = |name: &str| [name, &name[..3]].contains(&&*entry.name().to_lowercase());
        let largest = points.iter().fold(0.0, |largest, point| point.abs().max(largest));
        // With no unit, numbers that are too large for radians are taken for degrees.
        let is_in_degrees = |most_radians: f64| match written {
            Some(_) => unit(entry).is_some_and(|unit| unit == "deg"),
            None => largest > most_radians + ROUNDING,
        };
        let is_longitude = is_declared("longitude", ["east", "e"]);
        let is_latitude = is_declared("latitude", ["north", "n"]) || is_named("latitude");
        if (is_longitude || is_named("longitude")) && is_in_degrees(TAU) {
            return Some(Self::Longitude { is_declared: is_longitude });
        }
        (is_latitude && is_in_degrees(FRAC_PI_2) && largest <= 90.0).then_some(Self::Latitude)
    }
}

/// Whether evenly spaced angles in radians go round the whole circle.
pub(super) fn spans_circle(points: &[f64]) -> bool {
    let (span, step) = (points[points.len() - 1] - points[0], points[1] - points[0]);
    [span, span + step].iter().any(|turn| (turn.abs() - TAU).abs() < ROUNDING)
}

/// The factor that one of The Well's spherical axes gives to a cell's size, and what that takes the
/// axis for. The file has it as `called`, and the draft as `name`. Nothing if it is not understood.
pub(super) fn size_factor(
    called: &str,
    name: &str,
    points: &[f64],
) -> Option<(String, &'static str)> {
    let within = |low: f64, high: f64| {
        points.iter().all(|point| (low - ROUNDING..=high + ROUNDING).contains(point))
    };
    // `abs` keeps a weight from turning negative where rounding oversteps a pole.
    Some(match called {
        "r" => (format!("{name}^2"), "the radius"),
        "log_r" if within(-100.0, 100.0) => {
            (format!("exp(3 * {name})"), "the radius's natural logarithm")
        }
        // A simulation's own polar coordinate often runs from 0 to 1.
        "theta" if within(0.0, 1.0) => return None,
        "theta" if within(0.0, PI) => (format!("abs(sin({name}))"), "the angle from the pole"),
        "theta" if within(-FRAC_PI_2, FRAC_PI_2) => (format!("abs(cos({name}))"), "the latitude"),
        _ => return None,
    })
}
