//! Colours, from Okabe and Ito's set for colour-blind readers. Those that stand side by side also
//! differ in lightness, so that they can be told apart in grey.

use serde::Serialize;

pub(crate) const BLUE: &str = "#0072b2";
pub(crate) const ORANGE: &str = "#e69f00";
pub(crate) const BLACK: &str = "#1a1a1a";
pub(crate) const GREY: &str = "#595959";
pub(crate) const WHITE: &str = "#fff";

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Ink {
    fill: &'static str,
    line: Option<&'static str>,
    weight: f64,
    attributes: &'static str,
}

impl Ink {
    /// With more attributes of an SVG path, which are written as they are.
    pub const fn with(self, attributes: &'static str) -> Self {
        Self { attributes, ..self }
    }

    pub(super) fn is_pattern(self) -> bool {
        self.fill.starts_with("url(")
    }
}

pub(crate) const fn fill(fill: &'static str) -> Ink {
    Ink { fill, line: None, weight: 0.0, attributes: "" }
}

pub(crate) const fn line(colour: &'static str, weight: f64) -> Ink {
    Ink { fill: "none", line: Some(colour), weight, attributes: "" }
}

pub(crate) const PAPER: Ink = fill(WHITE);
pub(crate) const GRID: Ink = line("#e2e2e2", 1.0);
pub(crate) const AXIS: Ink = line("#767676", 1.0);
pub(crate) const LINK: Ink = line("#999", 1.2);
pub(crate) const WINNER_LINK: Ink = line(BLUE, 2.0);
pub(crate) const INTERVAL: Ink = line(BLACK, 1.5);
pub(crate) const FOCAL: Ink = fill("#dcecf7");
pub(crate) const COMPLEMENT: Ink = fill("#fdf0d9");
pub(crate) const TRUTH: Ink = line(BLACK, 2.6).with(r#"stroke-linecap="round""#);
pub(crate) const MISS: Ink = line(BLACK, 1.4);
pub(crate) const HOLLOW: Ink = Ink { fill: WHITE, ..line(BLACK, 1.2) };
pub(crate) const SOLID: Ink = Ink { fill: BLUE, ..line(WHITE, 0.8) };
pub(crate) const TICK: Ink = line("#8c8c8c", 1.0);
pub(crate) const REFERENCE: Ink = line("#d55e00", 1.5);
pub(crate) const BAND: Ink = fill("#e9e9e9");
/// These two are patterns that the template defines.
pub(crate) const MASKED: Ink = fill("url(#masked)").with(r#"class="masked""#);
pub(crate) const NOT_FINITE: Ink = fill("url(#not_finite)").with(r#"class="not_finite""#);

/// Five fills, each with the colour of text on it.
pub(crate) const SHARES: [(Ink, &str); 5] = [
    (fill(BLUE), WHITE),
    (fill(ORANGE), BLACK),
    (fill("#dcdcdc"), BLACK),
    (Ink { fill: WHITE, ..line(GREY, 0.8) }, BLACK),
    (fill(BLACK), WHITE),
];
