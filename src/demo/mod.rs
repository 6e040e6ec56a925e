//! The study behind `claimc demo`: a dam break in a square tank, and four cheap stand-ins for
//! its solver.
//!
//! This module only writes files. It computes no score and no verdict, and nothing else in the
//! crate sees the solver, so the demo is judged exactly as a user's study would be.

mod dam;
mod files;
mod regression;
mod solver;
mod surrogates;

use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostic;
use dam::Dam;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use solver::Scheme;

const STUDY: &str = include_str!("study.toml");
const CONTRACTS: &str = include_str!("dam_break.claim");

const DAM_SEED: u64 = 0;
const FEATURE_SEEDS: [u64; 3] = [0, 1, 2];

// The dams are drawn independently, so dealing them to roles in order is a fair split.
const FIT: usize = 400;
const CALIBRATION: usize = 200;
const EVALUATION: usize = 200;
const VALIDATION: usize = 60;

/// Simulates the study, writes it into `dir` and returns the path of its `study.toml`.
pub(crate) fn write(dir: &Path) -> Result<PathBuf, Diagnostic> {
    // The texts go first, so that a folder which cannot be written fails before the slow part.
    let study = dir.join("study.toml");
    files::write_text(&study, STUDY)?;
    files::write_text(&dir.join("dam_break.claim"), CONTRACTS)?;

    let roles = [
        ["fit"; FIT].as_slice(),
        &["calibration"; CALIBRATION],
        &["evaluation"; EVALUATION],
        &["validation"; VALIDATION],
    ]
    .concat();
    let mut rng = ChaCha8Rng::seed_from_u64(DAM_SEED);
    let dams: Vec<Dam> = roles.iter().map(|_| Dam::draw(&mut rng)).collect();
    files::write_samples(&dir.join("samples.csv"), &roles, &dams)?;

    let reference = dam::simulate(&dams, dam::CELLS, Scheme::Second);
    files::write_depths(&dir.join("reference.h5"), None, reference.view())?;

    let (fit, held_out) = dams.split_at(FIT);
    let fit = surrogates::FitRole::new(fit, reference.slice(ndarray::s![..FIT, .., .., ..]));
    let write_run = |name: &str, depths: dam::Depths| {
        files::write_depths(&dir.join("runs").join(name), Some(FIT), depths.view())
    };
    write_run("coarse-grid.h5", surrogates::coarse_grid(held_out))?;
    write_run("first-order.h5", surrogates::first_order(held_out))?;
    write_run("low-rank.h5", surrogates::low_rank(&fit, held_out))?;
    for seed in FEATURE_SEEDS {
        let depths = surrogates::random_features(&fit, held_out, seed);
        write_run(&format!("random-features.seed{seed}.h5"), depths)?;
    }
    Ok(study)
}

#[cfg(test)]
mod tests {
    use dam::{CELLS, FRAMES, HALF_WIDTH, HORIZON};

    use super::*;

    #[test]
    fn the_texts_describe_what_is_simulated() {
        assert!(CONTRACTS.contains(&format!("nodes(0 s, {HORIZON} s, {FRAMES}) given 1")));
        for axis in ["x", "y"] {
            let grid = format!("axis {axis} = cells(-{HALF_WIDTH} m, {HALF_WIDTH} m, {CELLS})");
            assert!(CONTRACTS.contains(&grid));
        }
        assert!(STUDY.contains(&format!("seeds = {FEATURE_SEEDS:?}")));
    }
}
