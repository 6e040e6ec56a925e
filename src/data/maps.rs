//! Maps, and so masks and weights, are read from a reference's first file. This holds the other
//! files to them.

use std::collections::BTreeMap;

use common::diagnostic::Diagnostic;
use lang::contract::Schema;
use ndarray::ArrayD;

use super::{FileSet, bad_reference, read_dataset};

/// `grid` has what was read from the first file, by dataset. Coordinates have a check of their own.
pub(crate) fn verify_maps(
    set: &FileSet,
    grid: &BTreeMap<String, ArrayD<f64>>,
    schema: &Schema,
) -> Result<(), Diagnostic> {
    let is_axis = |name: &String| schema.axes.iter().any(|a| a.dataset.as_ref() == Some(name));
    for (name, first) in grid.iter().filter(|(name, _)| !is_axis(name)) {
        for (path, _) in set.files.iter().skip(1) {
            let own = read_dataset(path, name)?;
            if own.shape() != first.shape() || !own.iter().zip(first).all(|(&a, &b)| agree(a, b)) {
                let why = format!("its `{name}` differs from that of {}", set.files[0].0.display());
                return Err(bad_reference(path, &why)
                    .help("all samples share a `map`; what differs between them is an `input`"));
            }
        }
    }
    Ok(())
}

/// One file may have in single precision what another has in double.
fn agree(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan() || (a / b - 1.0).abs() <= f64::from(f32::EPSILON)
}
