//! Compares a share between the two roles where samples depend on each other: Welch's t test on blocks.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::evidence::Sample;
use crate::study::Samples;

/// The chance that the second of two sets of samples has a share of hits this far above the first's.
/// Nothing if the groups are independent.
pub(super) fn chance_of_excess(
    all: &Samples,
    sets: [&[Sample]; 2],
    is_hit: impl Fn(&Sample) -> bool,
) -> Option<f64> {
    // A set's share, its variance, and the degrees of freedom of that.
    let share = |samples: &[Sample]| {
        let (blocks, size) = (all.blocks(&[samples])?, samples.len() as f64);
        let share = samples.iter().filter(|it| is_hit(it)).count() as f64 / size;
        let mut sums = vec![0.0; blocks.count];
        samples.iter().for_each(|it| sums[blocks.of(it.group)] += f64::from(is_hit(it)) - share);
        let (squares, count) = (sums.iter().map(|sum| sum * sum).sum::<f64>(), sums.len() as f64);
        Some([share, squares / size.powi(2) * count / (count - 1.0), count - 1.0])
    };
    let ([first, a, of_a], [second, b, of_b]) = (share(sets[0])?, share(sets[1])?);
    if of_a < 1.0 || of_b < 1.0 || second <= first {
        return Some(1.0);
    }
    let freedom = (a + b).powi(2) / (a * a / of_a + b * b / of_b);
    // With no spread at all, each block is a hit in one set and none is in the other.
    let unanimous = 0.5_f64.powf(of_a + of_b + 2.0);
    Some(StudentsT::new(first, (a + b).sqrt(), freedom).map_or(unanimous, |it| it.sf(second)))
}
