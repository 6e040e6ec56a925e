//! Writes the study's files in the layouts that `study.toml` and `dam_break.claim` declare.

use std::fs;
use std::path::Path;

use common::diagnostic::Diagnostic;
use ndarray::ArrayView4;

use super::dam::Dam;

pub(super) fn write_text(path: &Path, text: &str) -> Result<(), Diagnostic> {
    create_parent(path)?;
    fs::write(path, text).map_err(|cause| Diagnostic::cannot_write(path, cause))
}

/// The study needs only `sample` and `role`. The dam's parameters are there to plot verdicts against.
pub(super) fn write_samples(path: &Path, roles: &[&str], dams: &[Dam]) -> Result<(), Diagnostic> {
    let mut table = String::from("sample,role,dam_x,dam_y,dam_radius,dam_depth\n");
    for (sample, (role, Dam { x, y, radius, depth })) in roles.iter().zip(dams).enumerate() {
        table += &format!("{sample},{role},{x},{y},{radius},{depth}\n");
    }
    write_text(path, &table)
}

/// Writes a reference, or with `first_sample` one method's predictions for consecutive samples.
pub(super) fn write_depths(
    path: &Path,
    first_sample: Option<usize>,
    depths: ArrayView4<f32>,
) -> Result<(), Diagnostic> {
    let write = |file: hdf5::File| {
        if let Some(first) = first_sample {
            let samples: Vec<i64> = (first as i64..).take(depths.dim().0).collect();
            file.new_dataset_builder().with_data(&samples).create("sample")?;
        }
        file.new_dataset_builder().with_data(depths).create("h")?;
        // Dropping the file would swallow a failure to flush it.
        file.close()
    };
    create_parent(path)?;
    hdf5::File::create(path).and_then(write).map_err(|cause| Diagnostic::cannot_write(path, cause))
}

fn create_parent(path: &Path) -> Result<(), Diagnostic> {
    let Some(folder) = path.parent() else { return Ok(()) };
    fs::create_dir_all(folder).map_err(|cause| Diagnostic::cannot_write(folder, cause))
}
