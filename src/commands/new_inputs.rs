//! What a model was given for samples that the study does not list.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use common::diagnostic::Diagnostic;
use lang::contract::{Object, Schema};

use crate::data::{Catalogue, FileSet, verify_inputs_grid};

/// The name of a file that stands in for the samples table.
const TABLE: &str = "table";

/// Each file by the name of the one that it stands in for. One with no name stands in for the rest.
pub(super) struct NewInputs(BTreeMap<Option<String>, PathBuf>);

impl NewInputs {
    /// `given` are spelt `FILE` or `NAME=FILE`.
    pub fn new(given: &[PathBuf], object: &Object) -> Self {
        let is_name = |name: &str| name == TABLE || object.files.iter().any(|it| it == name);
        let split = |path: &PathBuf| match path.to_str().and_then(|text| text.split_once('=')) {
            Some((name, path)) if is_name(name) => (Some(name.to_owned()), path.into()),
            _ => (None, path.clone()),
        };
        Self(given.iter().map(split).collect())
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.values().cloned().collect()
    }

    fn has(&self, name: &Option<String>) -> bool {
        name.is_some() && self.0.contains_key(name)
    }

    /// Points the schema at these files. Of the `study`'s own, only a series and a mesh that all
    /// samples share have something for a new one.
    pub fn redirect(&self, schema: &mut Schema, study: &Catalogue) {
        let is_shared = |name: &String| study.others.get(name).is_some_and(|it| it.serves_all);
        let has_mesh = |name: &String| {
            schema.axes.iter().any(|it| it.mesh.is_some() && it.file.as_ref() == Some(name))
        };
        let is_one_sample = schema.answers().all(|(_, it)| it.layout != it.layout.stacked());
        for field in &mut schema.fields {
            let stays = self.has(&field.layout.file) || !field.layout.looked_up.is_empty();
            field.layout.file.take_if(|name| !stays && !is_shared(name) && !has_mesh(name));
            if let Some(column) = field.column() {
                (field.layout.dataset, field.label) = (column.to_owned(), None);
                field.layout.file = Some(TABLE.to_owned()).filter(|it| self.has(&Some(it.clone())));
                field.layout.slots.retain(|_| field.layout.file.is_some() || !is_one_sample);
            }
        }
    }

    /// Adds the named files to the `new` samples, and gives the unnamed one if it is needed.
    pub fn open(
        &self,
        object: &Object,
        study: &Catalogue,
        new: &mut Catalogue,
    ) -> Result<Option<Catalogue>, Diagnostic> {
        let schema = &object.schema;
        let open = |name: Option<&str>, new: &Catalogue| {
            let Some(path) = self.0.get(&name.map(str::to_owned)) else {
                let title = format!("a claim on `{}` reads what the model was given", object.name);
                let flag =
                    name.map_or("--inputs".to_owned(), |name| format!("--inputs {name}=FILE"));
                let help =
                    format!("name the file that holds the new samples' inputs with `{flag}`");
                return Err(Diagnostic::error("no-inputs", title).help(help));
            };
            let files = FileSet::find(Path::new(""), &path.to_string_lossy(), &[])?;
            let inputs = Catalogue::of_inputs(&files, name, schema, new)?;
            verify_inputs_grid(&inputs, name, new, schema).map(|()| inputs)
        };
        for name in object.files.iter().map(String::as_str).chain([TABLE]) {
            let of_study = study.others.get(name).filter(|_| !self.has(&Some(name.to_owned())));
            match of_study.and_then(|other| other.for_samples_of(new, schema)) {
                Some(again) => new.others.insert(name.to_owned(), again),
                None if object.reads_input_from(Some(name)) => {
                    new.others.insert(name.to_owned(), open(Some(name), new)?)
                }
                None => None,
            };
        }
        let shared = new
            .others
            .iter()
            .find(|(name, it)| it.serves_all && !self.has(&Some(name.to_string())));
        match (object.reads_input_files(), shared) {
            (true, _) => open(None, new).map(Some),
            // Passing it over would judge a new design on the old mesh.
            (false, Some((name, _))) if self.0.contains_key(&None) => {
                let title = "nothing is read from the file after `--inputs`";
                let help =
                    format!("if it is to replace the study's mesh, write `--inputs {name}=FILE`");
                Err(Diagnostic::error("no-inputs", title).help(help))
            }
            _ => Ok(None),
        }
    }
}
