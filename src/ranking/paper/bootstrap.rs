//! The nested mean, and its hierarchical bootstrap.
//!
//! Under a draw, Q and S are weighted sums over the panel.

use common::random::Stream;
use rayon::prelude::*;

use super::draw::Draw;
use crate::ranking::panel::{Lineage, OutcomePanel};
use crate::ranking::standing::Endpoint;
use crate::study::Bootstrap;

/// Draws that go through the panel together, so that a large one is fetched from memory less often.
const BATCH: usize = 8;

/// The endpoints of each method in turn.
pub(in crate::ranking) fn estimate(panel: &OutcomePanel) -> Vec<f64> {
    let mut means = vec![0.0; Endpoint::COUNT * panel.seeds.len()];
    DrawBatch::new(panel, 1).means(panel, &mut means);
    means
}

/// The endpoints under each draw in turn. A draw has its own random stream, so threads have no effect.
pub(super) fn draw(panel: &OutcomePanel, settings: Bootstrap) -> Vec<f64> {
    let row = Endpoint::COUNT * panel.seeds.len();
    let mut means = vec![0.0; settings.draws * row];
    let fill = |batch: &mut DrawBatch, (index, means): (usize, &mut [f64])| {
        for (number, draw) in (index * BATCH..).zip(&mut batch.draws) {
            common::interrupt::checkpoint();
            let mut stream = Stream::new(settings.seed, number as u64);
            draw.resample(panel, settings.resample(), &mut stream);
        }
        batch.means(panel, means);
    };
    means
        .par_chunks_mut(BATCH * row)
        .enumerate()
        .for_each_init(|| DrawBatch::new(panel, BATCH), fill);
    means
}

struct DrawBatch {
    draws: Vec<Draw>,
    /// The sums over a lineage, over its family and over all. Each has a row for each draw.
    sums: [Vec<f64>; 3],
}

impl DrawBatch {
    fn new(panel: &OutcomePanel, draws: usize) -> Self {
        Self {
            draws: vec![Draw::of_everything(panel); draws],
            sums: std::array::from_fn(|_| vec![0.0; draws * panel.width()]),
        }
    }

    fn means(&mut self, panel: &OutcomePanel, means: &mut [f64]) {
        sum_families(panel, &self.draws, &mut self.sums);
        let means = means.as_chunks_mut::<{ Endpoint::COUNT }>().0.chunks_mut(panel.seeds.len());
        let sums = self.sums[2].chunks(panel.width());
        for (draw, sums, means) in itertools::izip!(&self.draws, sums, means) {
            let mut first = 0;
            for (&n, means) in panel.seeds.iter().zip(means) {
                let runs = draw.seeds[first..first + n].iter().map(|seed| first + seed);
                let mean = |of_run: &dyn Fn(usize) -> f64| {
                    runs.clone().map(of_run).sum::<f64>() / (n * panel.families.len()) as f64
                };
                *means = [Endpoint::Q, Endpoint::S]
                    .map(|endpoint| mean(&|run| sums[2 * run + endpoint as usize]));
                first += n;
            }
        }
    }
}

/// Leaves in the last of `sums` the sum over families of their mean over lineages.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn sum_families(panel: &OutcomePanel, draws: &[Draw], sums: &mut [Vec<f64>; 3]) {
    let [of_lineage, of_family, overall] = sums;
    let width = panel.width();
    overall.fill(0.0);
    for family in &panel.families {
        for lineage in family {
            sum_groups(lineage, width, draws, of_lineage);
            let is_drawn = draws.iter().map(|draw| draw.has_lineage[lineage.index]);
            move_means(of_lineage, lineage.groups, of_family, width, is_drawn);
        }
        let is_drawn = |draw: &Draw| family.iter().any(|lineage| draw.has_lineage[lineage.index]);
        move_means(of_family, family.len(), overall, width, draws.iter().map(is_drawn));
    }
}

/// Adds `sums / n` to `into` and clears `sums`, in the rows that were drawn. The others are 0.
#[inline(always)]
fn move_means(
    sums: &mut [f64],
    n: usize,
    into: &mut [f64],
    width: usize,
    is_drawn: impl Iterator<Item = bool>,
) {
    for (draw, is_drawn) in is_drawn.enumerate() {
        if is_drawn {
            let row = draw * width..(draw + 1) * width;
            for (into, sum) in into[row.clone()].iter_mut().zip(&mut sums[row]) {
                *into += std::mem::take(sum) / n as f64;
            }
        }
    }
}

/// For each draw, adds each group's row as often as it was drawn.
#[inline(always)]
fn sum_groups(lineage: &Lineage, width: usize, draws: &[Draw], sums: &mut [f64]) {
    const ROWS: usize = 128;
    for (block, rows) in lineage.values.chunks(ROWS * width).enumerate() {
        let groups = lineage.first + block * ROWS..;
        let len = rows.len() / width;
        for (index, draw) in draws.iter().enumerate() {
            if draw.has_lineage[lineage.index] {
                let (sums, counts) =
                    (&mut sums[index * width..][..width], &draw.groups[groups.clone()][..len]);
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
