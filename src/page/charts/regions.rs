//! One contract's regions, sorted by estimate, against its sets. Each method has a panel.

use itertools::Itertools;

use crate::document::figure::ink::{self, Ink};
use crate::document::figure::text::{self, LINE};
use crate::document::figure::{Drawing, Figure, Font, KeyMark, PANEL, PixelScale, SvgPath, extent};
use crate::evidence::Verdict;
use crate::results::excerpts::RegionCase;

pub(crate) struct RegionChart<'a> {
    /// The coordinate and its unit.
    pub axis: String,
    pub focal: [f64; 2],
    pub complements: Vec<(&'a str, [f64; 2])>,
    /// Each method's cases, with the title of its panel.
    pub panels: Vec<(String, &'a [RegionCase])>,
}

const HEIGHT: f64 = 150.0;
const TICKS: usize = 6;
/// Where the plot ends, and the names of the sets begin.
const RIGHT: f64 = PANEL - 50.0;
const DRAWN: [Verdict; 4] =
    [Verdict::Unknown, Verdict::NoRegion, Verdict::Refuted, Verdict::Supported];

impl RegionChart<'_> {
    pub fn figure(&self, mut caption: String) -> Figure {
        let scale = self.scale();
        if self.cases().flat_map(ends).any(|end| !scale.holds(end)) {
            caption += " Regions that reach far beyond the truths are cut off at the frame.";
        }
        let panels = self.panels.iter().map(|(title, cases)| self.panel(title, cases, scale));
        let figure = Figure::new("regions", panels.collect(), caption);
        let has_truths = self.cases().any(|case| case.truth.is_some());
        let verdicts = DRAWN.into_iter().rev().map(|verdict| {
            let is_used = self.cases().any(|case| case.verdict == verdict);
            (is_used, KeyMark::Stroke, region_ink(verdict, 3.0), verdict.name())
        });
        let keys = verdicts.chain([
            (has_truths, KeyMark::Dot, ink::TRUTH, "truth"),
            (self.cases().any(is_missed), KeyMark::Cross, ink::MISS, "truth outside its region"),
            (true, KeyMark::Patch, ink::FOCAL, "focal set"),
            (!self.complements.is_empty(), KeyMark::Patch, ink::COMPLEMENT, "complement"),
        ]);
        let used = keys.filter(|(is_used, ..)| *is_used);
        used.fold(figure, |figure, (_, mark, ink, meaning)| figure.key(mark, ink, meaning))
    }

    fn cases(&self) -> impl Iterator<Item = &RegionCase> {
        self.panels.iter().flat_map(|(_, cases)| *cases)
    }

    /// The panels share one scale. A method that has blown up must not flatten the others.
    fn scale(&self) -> PixelScale {
        let boundaries = self.complements.iter().flat_map(|(_, set)| *set).chain(self.focal);
        let known = self.cases().filter_map(|case| case.truth.or(case.estimate));
        let [low, high] = extent(known.chain(boundaries)).unwrap_or([0.0, 1.0]);
        let reach = if high > low { high - low } else { f64::INFINITY };
        let regions = self.cases().flat_map(ends).map(|end| end.clamp(low - reach, high + reach));
        PixelScale::around(regions.chain([low, high]), [HEIGHT, 0.0])
    }

    fn panel(&self, title: &str, cases: &[RegionCase], scale: PixelScale) -> Drawing {
        let mut drawing = Drawing::new(&format!("The regions of {title}"), PANEL);
        let top = drawing.paragraph([1.0, 1.0], PANEL - 2.0, title, Font::BOLD);
        let top = drawing.paragraph([1.0, top], PANEL - 2.0, &self.axis, Font::QUIET) + 8.0;
        let scale = scale.over([top + HEIGHT, top]);

        let left = scale.gutter(TICKS);
        self.draw_sets(&mut drawing, scale, left);
        let mut frame = SvgPath::default();
        frame.rectangle([left, RIGHT], scale.pixels);
        scale.draw_up(&mut drawing, left, TICKS, &mut frame);
        drawing.shape(&frame, ink::AXIS);
        draw_cases(&mut drawing, cases, scale, left);

        let has_estimates = cases.iter().any(|case| case.estimate.is_some());
        let below = if has_estimates { "samples, by estimate" } else { "no valid sample" };
        drawing.label([(left + RIGHT) / 2.0, top + HEIGHT + 19.0], below, Font::QUIET.centred());
        drawing.down_to(top + HEIGHT + 24.0)
    }

    /// Draws the sets as bands, with the gap left white between them. A name is left out if it has no room.
    fn draw_sets(&self, drawing: &mut Drawing, scale: PixelScale, left: f64) {
        let complements = self.complements.iter().map(|&(name, set)| (name, set, ink::COMPLEMENT));
        let mut named: Vec<f64> = vec![];
        for (name, set, ink) in [("focal", self.focal, ink::FOCAL)].into_iter().chain(complements) {
            let [bottom, top] = set.map(|end| scale.at(end));
            // A set of one point is still seen.
            drawing
                .shape(SvgPath::default().rectangle([left, RIGHT], [top - 0.3, bottom + 0.3]), ink);
            let y = (top + bottom) / 2.0 + 4.0;
            let fits = text::width(name) <= PANEL - RIGHT - 4.0;
            if fits && named.iter().all(|other| (other - y).abs() >= LINE) {
                drawing.label([RIGHT + 4.0, y], name, Font::QUIET);
                named.push(y);
            }
        }
    }
}

fn draw_cases(drawing: &mut Drawing, cases: &[RegionCase], scale: PixelScale, left: f64) {
    let valid = cases.iter().filter_map(|case| Some((case.estimate?, case)));
    let sorted = valid.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let step = (RIGHT - left - 6.0) / sorted.len() as f64;
    let x = |at: usize| left + 3.0 + step * (at as f64 + 0.5);
    let placed = || sorted.iter().enumerate().map(|(at, &(_, case))| (x(at), case));
    for verdict in DRAWN {
        let mut regions = SvgPath::default();
        for (x, case) in placed().filter(|(_, case)| case.verdict == verdict) {
            let [low, high] = extent(ends(case)).unwrap_or_default().map(|end| scale.at(end));
            // A stroke has a least length, so that a bare estimate shows too.
            let least = ((3.0 - (low - high)) / 2.0).max(0.0);
            regions.line([x, low + least], [x, high - least]);
        }
        drawing.shape(&regions, region_ink(verdict, (7.5 * step).clamp(10.0, 50.0).round() / 10.0));
    }
    let (mut truths, mut misses) = (SvgPath::default(), SvgPath::default());
    for (x, case) in placed() {
        let Some(at) = case.truth.map(|truth| [x, scale.at(truth)]) else { continue };
        match is_missed(case) {
            true => misses.cross(at),
            false => truths.dot(at),
        };
    }
    drawing.shape(&truths, ink::TRUTH);
    drawing.shape(&misses, ink::MISS);
}

/// The ends of a case's region, or its estimate if it has none.
fn ends(case: &RegionCase) -> impl Iterator<Item = f64> {
    [case.lower, case.upper].into_iter().filter_map(|end| end.or(case.estimate))
}

fn is_missed(case: &RegionCase) -> bool {
    case.lower.is_some() && case.covered == Some(false)
}

fn region_ink(verdict: Verdict, weight: f64) -> Ink {
    match verdict {
        Verdict::Supported => ink::line("#2b8cc4", weight),
        Verdict::Refuted => ink::line(ink::ORANGE, weight),
        _ => ink::line("#b4b4b4", weight),
    }
}
