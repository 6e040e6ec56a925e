//! The nested mean, and its hierarchical bootstrap.
//!
//! A draw comes down to how often each group and each seed was drawn. Q and S are then weighted
//! sums over the panel, and the estimate itself is the draw that takes everything once.

use rayon::prelude::*;

use super::panel::{Lineage, Panel};
use crate::random::Stream;
use crate::study::Bootstrap;

/// Draws that go through the panel together, so that a large one is fetched from memory less often.
const BUNDLE: usize = 8;

/// Q and S of each method in turn.
pub(super) fn estimate(panel: &Panel) -> Vec<f64> {
    let mut bundle = Bundle::new(panel, 1);
    bundle.draws[0].take_everything(panel);
    let mut means = vec![0.0; 2 * panel.seeds.len()];
    bundle.means(panel, &mut means);
    means
}

/// The same for draw after draw. Each has a random stream of its own, so threads have no effect.
pub(super) fn draw(panel: &Panel, settings: Bootstrap) -> Vec<f64> {
    let row = 2 * panel.seeds.len();
    let mut means = vec![0.0; settings.draws * row];
    let fill = |bundle: &mut Bundle, (index, means): (usize, &mut [f64])| {
        for (number, draw) in (index * BUNDLE..).zip(&mut bundle.draws) {
            draw.resample(panel, &mut Stream::new(settings.seed, number as u64));
        }
        bundle.means(panel, means);
    };
    means
        .par_chunks_mut(BUNDLE * row)
        .enumerate()
        .for_each_init(|| Bundle::new(panel, BUNDLE), fill);
    means
}

#[derive(Clone)]
struct Draw {
    /// How often each group was drawn, for all lineages in turn.
    groups: Vec<u32>,
    /// The drawn positions, for each method in turn.
    seeds: Vec<usize>,
}

impl Draw {
    fn take_everything(&mut self, panel: &Panel) {
        self.groups.fill(1);
        self.seeds = panel.seeds.iter().flat_map(|&n| 0..n).collect();
    }

    fn resample(&mut self, panel: &Panel, stream: &mut Stream) {
        self.groups.fill(0);
        for _ in 0..panel.families.len() {
            let family = &panel.families[stream.below(panel.families.len())];
            for _ in 0..family.len() {
                let lineage = &family[stream.below(family.len())];
                stream.resample(&mut self.groups[lineage.first..][..lineage.groups]);
            }
        }
        self.seeds.clear();
        for (method, &n) in panel.seeds.iter().enumerate() {
            // Methods with equally many seeds share their positions.
            match panel.seeds[..method].iter().position(|&other| other == n) {
                Some(twin) => {
                    let start: usize = panel.seeds[..twin].iter().sum();
                    self.seeds.extend_from_within(start..start + n);
                }
                None => self.seeds.extend((0..n).map(|_| stream.below(n))),
            }
        }
    }
}

struct Bundle {
    draws: Vec<Draw>,
    /// Each has a row of the panel's width for each draw: of a lineage, its family, and all.
    sums: [Vec<f64>; 3],
}

impl Bundle {
    fn new(panel: &Panel, draws: usize) -> Self {
        let groups = panel.families.iter().flatten().map(|lineage| lineage.groups).sum();
        Self {
            draws: vec![Draw { groups: vec![0; groups], seeds: vec![] }; draws],
            sums: std::array::from_fn(|_| vec![0.0; draws * panel.width()]),
        }
    }

    fn means(&mut self, panel: &Panel, means: &mut [f64]) {
        sum_families(panel, &self.draws, &mut self.sums);
        let rows = self.sums[2].chunks(panel.width()).zip(means.chunks_mut(2 * panel.seeds.len()));
        for (draw, (runs, means)) in self.draws.iter().zip(rows) {
            let mut first = 0;
            for (&n, means) in panel.seeds.iter().zip(means.chunks_mut(2)) {
                for (endpoint, mean) in means.iter_mut().enumerate() {
                    let seeds = &draw.seeds[first..first + n];
                    let drawn = seeds.iter().map(|seed| runs[2 * (first + seed) + endpoint]);
                    *mean = drawn.sum::<f64>() / (n * panel.families.len()) as f64;
                }
                first += n;
            }
        }
    }
}

/// Leaves in the last of `sums` the sum over families of their mean over lineages.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn sum_families(panel: &Panel, draws: &[Draw], sums: &mut [Vec<f64>; 3]) {
    let [of_lineage, of_family, overall] = sums;
    overall.fill(0.0);
    for family in &panel.families {
        for lineage in family {
            sum_groups(lineage, panel.width(), draws, of_lineage);
            move_mean(of_lineage, lineage.groups, of_family);
        }
        move_mean(of_family, family.len(), overall);
    }
}

/// Adds `sums / n` to `into`, and clears `sums`.
#[inline(always)]
fn move_mean(sums: &mut [f64], n: usize, into: &mut [f64]) {
    for (into, sum) in into.iter_mut().zip(sums) {
        *into += std::mem::take(sum) / n as f64;
    }
}

/// For each draw, adds each group's row as often as it was drawn.
#[inline(always)]
fn sum_groups(lineage: &Lineage, width: usize, draws: &[Draw], sums: &mut [f64]) {
    const ROWS: usize = 128;
    for (block, rows) in lineage.values.chunks(ROWS * width).enumerate() {
        for (draw, sums) in draws.iter().zip(sums.chunks_mut(width)) {
            let counts = &draw.groups[lineage.first + block * ROWS..][..rows.len() / width];
            // Nearly half the lineages are not drawn at all.
            if counts.iter().any(|&count| count > 0) {
                let done = add_columns::<36>(sums, rows, 0, counts);
                let done = add_columns::<12>(sums, rows, done, counts);
                let done = add_columns::<4>(sums, rows, done, counts);
                add_columns::<2>(sums, rows, done, counts);
            }
        }
    }
}

/// Takes columns from `first` on, `N` at a time so that their sums stay in registers, and tells
/// where it stopped.
#[inline(always)]
fn add_columns<const N: usize>(
    sums: &mut [f64],
    rows: &[f64],
    mut first: usize,
    counts: &[u32],
) -> usize {
    let width = sums.len();
    for sums in sums[first..].as_chunks_mut::<N>().0 {
        let mut lanes = *sums;
        for (row, &count) in counts.iter().enumerate() {
            let (cells, count) = (&rows[row * width + first..][..N], f64::from(count));
            for lane in 0..N {
                lanes[lane] += count * cells[lane];
            }
        }
        *sums = lanes;
        first += N;
    }
    first
}
