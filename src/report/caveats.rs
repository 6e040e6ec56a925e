//! What the summary says of the bootstrap: the luck of calibration, and what was resampled.

use itertools::Itertools;

use crate::diagnostic::listing;
use crate::leaderboard::Leaderboard;
use crate::study::Resample;

/// Resampling this many families or lineages says little, and hides much.
const FEW: std::ops::RangeInclusive<usize> = 2..=4;

/// Nothing, unless recalibration changes the winner set of S. It can only add to it.
pub(super) fn luck(board: &Leaderboard) -> Option<String> {
    let entries = board.entries.iter();
    let spared = entries.filter(|entry| entry.s_recalibrated.wins && !entry.s.wins).collect_vec();
    let verb = match spared.len() {
        0 => return None,
        1 => "is",
        _ => "are",
    };
    Some(format!(
        "Support's pick may be luck in calibration: \
         allowing for that, {} {verb} not clearly behind, and support picks {}.",
        listing(spared.iter().map(|entry| &entry.method)),
        listing(board.s_winners_recalibrated())
    ))
}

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
