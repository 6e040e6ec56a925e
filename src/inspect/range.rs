//! The range of a dataset's values, from a bounded part of it.

use itertools::Itertools;
use store::{Dataset, Fault, Run};

/// A larger dataset is looked at in [`PLACES`] boxes, which together have this many values.
const MOST_VALUES: usize = 1 << 20;
const PLACES: usize = 4;

pub(super) struct Range {
    /// Of the finite values, if there are any.
    pub ends: Option<(f64, f64)>,
    pub not_finite: usize,
    /// How many values were read.
    pub seen: usize,
}

pub(super) fn of(dataset: &Dataset) -> Result<Range, Fault> {
    let mut range = Range { ends: None, not_finite: 0, seen: 0 };
    for runs in boxes(dataset) {
        let mut values = vec![0.0_f64; runs.iter().map(|run| run.count).product()];
        dataset.read(&runs, &mut values)?;
        range.seen += values.len();
        for value in values {
            if value.is_finite() {
                let (low, high) = range.ends.unwrap_or((value, value));
                range.ends = Some((low.min(value), high.max(value)));
            } else {
                range.not_finite += 1;
            }
        }
    }
    Ok(range)
}

/// The whole, or boxes that are cheap to read, from the first corner to the last.
fn boxes(dataset: &Dataset) -> Vec<Vec<Run>> {
    let shape = &dataset.shape;
    match shape.iter().product::<usize>() {
        0 => return vec![],
        1..=MOST_VALUES => return vec![shape.iter().map(|&len| Run::over(0..len)).collect()],
        _ => {}
    }
    // A box grows from the fastest dimension outwards: to one chunk, and then beyond it.
    let mut counts = vec![1; shape.len()];
    for limits in dataset.chunk.iter().chain([shape]) {
        for at in (0..shape.len()).rev() {
            let others = counts.iter().product::<usize>() / counts[at];
            counts[at] = (MOST_VALUES / PLACES / others).min(limits[at]).min(shape[at]).max(1);
        }
    }
    let place = |place: usize| {
        let run = |(&len, &count): (&usize, &usize)| {
            let start = (len - count) * place / (PLACES - 1);
            Run::over(start..start + count)
        };
        shape.iter().zip(&counts).map(run).collect_vec()
    };
    (0..PLACES).map(place).collect()
}
