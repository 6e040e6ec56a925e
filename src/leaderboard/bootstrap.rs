//! The nested mean, and its hierarchical bootstrap.
//!
//! A draw comes down to how often each group and each seed was drawn. Q and S are then weighted
//! sums over the panel, and the estimate itself is the draw that takes everything once.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::panel::Panel;
use crate::random::Stream;
use crate::study::Bootstrap;

/// Q and S of each method.
pub(super) type Means = Vec<[f64; 2]>;

/// Draws that go through the panel together, so that a large one is fetched from memory less often.
const BUNDLE: usize = 8;

#[derive(Default)]
struct Draw {
    /// For the groups of all lineages in turn.
    groups: Vec<u32>,
    /// Positions, by number of seeds: methods with equally many share them.
    seeds: BTreeMap<usize, Vec<usize>>,
}

impl Draw {
    /// `pick(i, n)` is the `i`th choice among `n`.
    #[inline]
    fn make(&mut self, panel: &Panel, mut pick: impl FnMut(usize, usize) -> usize) {
        let mut next = 0;
        let mut start = |groups: usize| {
            next += groups;
            next - groups
        };
        let starts = panel
            .families
            .iter()
            .map(|family| family.iter().map(|lineage| start(lineage.groups)).collect_vec())
            .collect_vec();
        self.groups.clear();
        self.groups.resize(next, 0);
        for i in 0..starts.len() {
            let family = pick(i, starts.len());
            for j in 0..starts[family].len() {
                let lineage = pick(j, starts[family].len());
                let counts = &mut self.groups[starts[family][lineage]..]
                    [..panel.families[family][lineage].groups];
                (0..counts.len()).for_each(|k| counts[pick(k, counts.len())] += 1);
            }
        }
        self.seeds = panel
            .seeds
            .iter()
            .sorted()
            .dedup()
            .map(|&n| (n, (0..n).map(|i| pick(i, n)).collect()))
            .collect();
    }
}

pub(super) fn estimate(panel: &Panel) -> Means {
    let mut everything = Draw::default();
    everything.make(panel, |i, _| i);
    means(panel, &[everything]).remove(0)
}

/// Each draw has a random stream of its own, so the threads' timing has no effect.
pub(super) fn draw(panel: &Panel, settings: Bootstrap) -> Vec<Means> {
    let bundles = (0..settings.draws).into_par_iter().step_by(BUNDLE);
    let bundle = |draws: &mut Vec<Draw>, first: usize| {
        draws.resize_with(BUNDLE.min(settings.draws - first), Draw::default);
        for (number, draw) in (first as u64..).zip(draws.iter_mut()) {
            let mut stream = Stream::new(settings.seed, number);
            draw.make(panel, |_, n| stream.below(n));
        }
        means(panel, draws)
    };
    bundles.map_init(Vec::new, bundle).flatten_iter().collect()
}

fn means(panel: &Panel, draws: &[Draw]) -> Vec<Means> {
    let width = panel.width();
    let add_mean = |sums: &mut [f64], part: &[f64], n: usize| {
        sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += part / n as f64)
    };
    let zeros = || vec![0.0; draws.len() * width];
    let (mut overall, mut first) = (zeros(), 0);
    for family in &panel.families {
        let mut of_family = zeros();
        for lineage in family {
            let mut of_lineage = zeros();
            weighted_sums(&lineage.values, width, draws, first, &mut of_lineage);
            add_mean(&mut of_family, &of_lineage, lineage.groups);
            first += lineage.groups;
        }
        add_mean(&mut overall, &of_family, family.len());
    }
    let over_seeds = |(draw, mut runs): (&Draw, &[f64])| {
        let method = |&n: &usize| {
            let own = runs.split_off(..2 * n).unwrap_or_default();
            [0, 1].map(|endpoint| {
                draw.seeds[&n].iter().map(|seed| own[2 * seed + endpoint]).sum::<f64>()
                    / (n * panel.families.len()) as f64
            })
        };
        panel.seeds.iter().map(method).collect()
    };
    draws.iter().zip(overall.chunks(width)).map(over_seeds).collect()
}

/// For each draw, adds each row as often as its group was drawn.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn weighted_sums(rows: &[f64], width: usize, draws: &[Draw], first: usize, sums: &mut [f64]) {
    const ROWS: usize = 128;
    const LANES: usize = 12;
    for (block, rows) in rows.chunks(ROWS * width).enumerate() {
        for (draw, sums) in draws.iter().zip(sums.chunks_mut(width)) {
            let counts = &draw.groups[first + block * ROWS..];
            // A fixed number of columns at a time keeps the sums in registers.
            let (wide, rest) = sums.as_chunks_mut::<LANES>();
            for (chunk, sums) in wide.iter_mut().enumerate() {
                add_columns(sums, rows, width, chunk * LANES, counts);
            }
            let done = wide.len() * LANES;
            for (pair, sums) in rest.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                add_columns(sums, rows, width, done + 2 * pair, counts);
            }
        }
    }
}

#[inline(always)]
fn add_columns<const N: usize>(
    sums: &mut [f64; N],
    rows: &[f64],
    width: usize,
    column: usize,
    counts: &[u32],
) {
    let mut local = *sums;
    for (row, &count) in rows.chunks_exact(width).zip(counts) {
        let cells = &row[column..column + N];
        for lane in 0..N {
            local[lane] += f64::from(count) * cells[lane];
        }
    }
    *sums = local;
}
