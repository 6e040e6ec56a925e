//! What the summary says of the bootstrap: what was resampled.

use crate::ranking::Leaderboard;
use crate::study::Resample;

/// Resampling this many families or lineages says little, and hides much.
const FEW: std::ops::RangeInclusive<usize> = 2..=4;

/// What the intervals hold fixed, or a hint if they had better.
pub(super) fn resampling(board: &Leaderboard) -> Option<String> {
    let hint = |few: usize, level: &str| {
        format!(
            "Resampling only {few} {level} can hide even a large lead. To compare the methods on \
             these objects alone, set `resample = \"groups\"` in `[bootstrap]`."
        )
    };
    let fixed =
        |level: &str| format!("The {level} are held fixed, so the intervals speak of these alone.");
    let (families, lineages) = (board.families, board.objects.len());
    match board.resample {
        Resample::Groups => Some(fixed("objects")),
        _ if families == 1 && FEW.contains(&lineages) => Some(hint(lineages, "lineages")),
        Resample::Lineages => Some(fixed("families")),
        Resample::Families => FEW.contains(&families).then(|| hint(families, "families")),
    }
}
