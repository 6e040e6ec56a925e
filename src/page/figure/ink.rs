//! Colours, from Okabe and Ito's set for colour-blind readers. Those that stand side by side also
//! differ in lightness, so that they can be told apart in grey.

use serde::Serialize;

use crate::evidence::Verdict;

pub(super) const BLUE: &str = "#0072b2";
const ORANGE: &str = "#e69f00";
pub(super) const BLACK: &str = "#1a1a1a";
pub(super) const GREY: &str = "#595959";
pub(super) const WHITE: &str = "#fff";

#[derive(Clone, Copy, Serialize)]
pub(in crate::page) struct Ink {
    fill: &'static str,
    line: Option<&'static str>,
    weight: f64,
    /// With round ends, a line of no length is a dot.
    is_round: bool,
}

const fn fill(fill: &'static str) -> Ink {
    Ink { fill, line: None, weight: 0.0, is_round: false }
}

const fn line(colour: &'static str, weight: f64) -> Ink {
    Ink { fill: "none", line: Some(colour), weight, is_round: false }
}

pub(super) const PAPER: Ink = fill(WHITE);
pub(super) const GRID: Ink = line("#e2e2e2", 1.0);
pub(super) const AXIS: Ink = line("#767676", 1.0);
pub(super) const LINK: Ink = line("#999", 1.2);
pub(super) const WINNER_LINK: Ink = line(BLUE, 2.0);
pub(super) const INTERVAL: Ink = line(BLACK, 1.5);
pub(super) const FOCAL: Ink = fill("#dcecf7");
pub(super) const COMPLEMENT: Ink = fill("#fdf0d9");
pub(super) const TRUTH: Ink = Ink { is_round: true, ..line(BLACK, 2.6) };
pub(super) const MISS: Ink = line(BLACK, 1.4);
pub(super) const HOLLOW: Ink = Ink { fill: WHITE, ..line(BLACK, 1.2) };
pub(in crate::page) const SOLID: Ink = Ink { fill: BLUE, ..line(WHITE, 0.8) };
pub(in crate::page) const TICK: Ink = line("#8c8c8c", 1.0);
pub(in crate::page) const REFERENCE: Ink = line("#d55e00", 1.5);
pub(in crate::page) const BAND: Ink = fill("#e9e9e9");

/// Five fills, in the order of [`Verdict::ALL`], each with the colour of text on it.
pub(super) const SHARES: [(Ink, &str); 5] = [
    (fill(BLUE), WHITE),
    (fill(ORANGE), BLACK),
    (fill("#dcdcdc"), BLACK),
    (Ink { fill: WHITE, ..line(GREY, 0.8) }, BLACK),
    (fill(BLACK), WHITE),
];

pub(super) fn region(verdict: Verdict, weight: f64) -> Ink {
    match verdict {
        Verdict::Supported => line("#2b8cc4", weight),
        Verdict::Refuted => line(ORANGE, weight),
        _ => line("#b4b4b4", weight),
    }
}
