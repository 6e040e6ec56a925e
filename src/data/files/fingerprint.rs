//! What cached measurements of some files are filed under.

use std::path::PathBuf;

use common::Sparse;
use itertools::Itertools;
use lang::contract::{Axis, Layout, Schema};
use sha2::{Digest, Sha256};

use super::Files;
use crate::data::contents::Addresses;

/// Raised when the same files come to be read as other values, so that the old are not reused.
const EDITION: u32 = 6;

impl Files<'_> {
    /// A digest that changes whenever what these files give for a sample might.
    pub fn fingerprint(&self) -> String {
        let Schema { axes, fields, .. } = self.schema;
        let points =
            |axis: &Axis| Sha256::digest(bytemuck::cast_slice::<_, u8>(&axis.points)).to_vec();
        let axes = axes.iter().map(|a| {
            (
                points(a),
                a.unit.to_string(),
                &a.stated_unit,
                a.given,
                a.stride,
                a.stored_len,
                &a.mesh,
            )
        });
        let fields =
            fields.iter().map(|it| (&it.label, it.declares_unit.then(|| it.unit.to_string())));
        let (axes, fields) = (axes.collect_vec(), fields.collect_vec());
        let reading = serde_json::json!([EDITION, self.layouts, fields, axes, *self.reference]);
        let mut hash = Sha256::new_with_prefix(reading.to_string());
        let stores = self.seen.note(self.stores.iter().map(|it| it.location.path.as_path()));
        let folders = self.dataset_folders();
        for file in stores.into_iter().chain(self.seen.note(folders.iter().map(PathBuf::as_path))) {
            hash.update(file.bytes().collect_vec());
        }
        // Rows are kept by position, and a renamed folder or a new list of ids moves them.
        hash.update([u8::from(matches!(self.addresses, Addresses::InOrder))]);
        for (sample, at) in self.addresses.listed() {
            hash.update(
                [sample, at.store, at.row, at.frame].map(usize::to_le_bytes).as_flattened(),
            );
        }
        for (sample, number) in self.from_table.values().flat_map(Sparse::written) {
            hash.update([sample.to_le_bytes(), number.to_le_bytes()].as_flattened());
        }
        let starts = self.stores.first().and_then(|it| it.series.as_ref()?.1.as_ref());
        starts.inspect(|starts| hash.update(bytemuck::cast_slice(&starts.times)));
        self.others.values().for_each(|other| hash.update(other.fingerprint()));
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The folders of the fields' datasets, which their stores' own fingerprints may pass over.
    fn dataset_folders(&self) -> Vec<PathBuf> {
        let stores = self.stores.iter().filter(|contents| contents.location.path.is_dir());
        let meshes = self.schema.axes.iter().flat_map(|it| &it.mesh).flat_map(|it| &it.datasets);
        let paths = self.layouts.iter().map(|it| &it.dataset).chain(meshes.flatten()).unique();
        let folders = stores.cartesian_product(paths).flat_map(|(contents, path)| {
            let rows = if path.contains(Layout::SAMPLE) { contents.rows } else { 1 };
            (0..rows).filter_map(|row| contents.folder_of(path, row))
        });
        folders.collect()
    }
}
