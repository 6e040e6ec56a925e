//! Reads several samples of one dataset.

use itertools::Itertools;
use store::{Dataset, Element, Fault, Run};

use super::cut::{CHEAP_GAP, Cut};

/// Reads rows of a dataset whose first dimension is the sample, in as few calls as pays.
pub(super) fn read_rows<T: Element>(
    dataset: &Dataset,
    mut cut: Cut,
    rows: &[usize],
    mut out: &mut [T],
) -> Result<(), Fault> {
    const MOST_SPAN: usize = 1 << 23;
    let (low, high) = rows.iter().copied().minmax().into_option().unwrap_or_default();
    let span = (high + 1 - low) * cut.size;
    let stretches = rows.chunk_by(|a, b| a + 1 == *b).collect_vec();
    // Rows that share chunks are read together, or each chunk would be inflated again for each.
    let share_chunks =
        dataset.chunk.as_ref().is_some_and(|chunk| chunk[0] * stretches.len() > high - low);
    if stretches.len() > 1
        && span <= MOST_SPAN
        && (share_chunks || span <= out.len() + stretches.len() * CHEAP_GAP)
    {
        let mut all = vec![T::default(); span];
        cut.runs[0] = Run::over(low..high + 1);
        dataset.read(&cut.runs, &mut all)?;
        for (row, out) in rows.iter().zip(out.chunks_mut(cut.size)) {
            out.copy_from_slice(&all[(row - low) * cut.size..][..cut.size]);
        }
        return Ok(());
    }
    stretches.into_iter().try_for_each(|stretch| {
        cut.runs[0] = Run::over(stretch[0]..stretch[0] + stretch.len());
        dataset.read(&cut.runs, out.split_off_mut(..stretch.len() * cut.size).unwrap_or_default())
    })
}
