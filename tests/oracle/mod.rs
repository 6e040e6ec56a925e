//! Holds the interpreter against a slow, plain evaluator, on generated schemas and contracts.

mod case;
mod evaluate;
mod expression;
mod files;
mod generate;
mod memory;
mod number;
mod reduce;
mod region;
mod schema;

use case::{Batch, Case, Tally};
use schema::Options;

fn hold(batch: Batch) {
    let check: fn(Case, &mut Tally) =
        if batch.options.study { files::check } else { memory::check };
    let mut tally = Tally::default();
    batch.cases().for_each(|case| check(case, &mut tally));
    tally.conclude();
}

#[test]
fn small_samples_in_memory() {
    let options = Options { size: None, study: false, items: false };
    hold(Batch { seeds: 0..400, options, samples: 3, claims: 8, depth: 5 });
}

#[test]
fn samples_with_their_own_items() {
    let options = Options { size: None, study: false, items: true };
    hold(Batch { seeds: 6000..6300, options, samples: 4, claims: 8, depth: 5 });
}

#[test]
fn items_that_fill_several_blocks() {
    let options = Options { size: Some(200_000), study: false, items: true };
    hold(Batch { seeds: 7000..7003, options, samples: 2, claims: 6, depth: 3 });
}

#[test]
fn small_samples_in_files() {
    let options = Options { size: None, study: true, items: false };
    hold(Batch { seeds: 1000..1080, options, samples: 3, claims: 8, depth: 4 });
}

#[test]
fn samples_that_fill_several_batches() {
    let options = Options { size: Some(4_000), study: true, items: false };
    hold(Batch { seeds: 2000..2003, options, samples: 21, claims: 5, depth: 3 });
}

#[test]
fn samples_of_several_blocks_in_memory() {
    let options = Options { size: Some(400_000), study: false, items: false };
    hold(Batch { seeds: 3000..3003, options, samples: 1, claims: 8, depth: 3 });
}

#[test]
fn samples_of_several_blocks_in_files() {
    let options = Options { size: Some(320_000), study: true, items: false };
    hold(Batch { seeds: 4000..4003, options, samples: 1, claims: 6, depth: 3 });
}

#[test]
#[ignore = "slow: millions of values through the plain evaluator"]
fn samples_too_large_to_keep_whole() {
    let options = Options { size: Some(2_200_000), study: true, items: false };
    hold(Batch { seeds: 5000..5003, options, samples: 1, claims: 8, depth: 3 });
}
