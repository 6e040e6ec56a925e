//! Stacked shares: a bar for each row, divided among up to five kinds.

use super::drawing::{Drawing, Font, SvgPath};
use super::ink;
use super::panels::{Figure, KeyMark};
use super::text::{self, LINE};

/// A row's name, and its count of each kind.
pub(crate) type Bar<'a> = (&'a str, Vec<usize>);

const HEIGHT: f64 = 20.0;

pub(crate) fn figure(kind: &'static str, kinds: &[&str], bars: &[Bar], caption: &str) -> Figure {
    let mut figure = Figure::at_both_widths(kind, |width| draw(kinds, bars, width), caption);
    for (place, (name, (ink, _))) in kinds.iter().zip(ink::SHARES).enumerate() {
        if bars.iter().any(|(_, counts)| counts[place] > 0) {
            figure = figure.key(KeyMark::Patch, ink, name);
        }
    }
    figure
}

fn draw(kinds: &[&str], bars: &[Bar], width: f64) -> Drawing {
    let mut drawing = Drawing::new(&format!("The shares of {}", kinds.join(", ")), width);
    let longest = bars.iter().map(|(name, _)| text::width(name)).fold(0.0, f64::max);
    let room = longest.ceil().min(0.3 * width);
    let mut top = 1.0;
    for (name, counts) in bars {
        let bottom = drawing.paragraph([room, top + 2.0], room, name, Font::PLAIN.flush_right());
        let (mut left, total) = (room + 8.0, counts.iter().sum::<usize>() as f64);
        for ((kind, &count), (ink, colour)) in kinds.iter().zip(counts).zip(ink::SHARES) {
            if count == 0 {
                continue;
            }
            let share = count as f64 / total;
            let length = share * (width - room - 9.0);
            let (across, down) = ([left, left + length], [top, top + HEIGHT]);
            drawing.shape(SvgPath::default().rectangle(across, down), ink);
            let percent = format!("{:.0}%", 100.0 * share);
            let labels = [format!("{percent} {kind}"), percent];
            if let Some(label) = labels.iter().find(|label| text::width(label) + 4.0 <= length) {
                let font = Font::PLAIN.coloured(colour).centred();
                drawing.label([left + length / 2.0, top + LINE - 1.0], label, font);
            }
            left += length;
        }
        top = bottom.max(top + HEIGHT) + 6.0;
    }
    drawing.down_to(top)
}
