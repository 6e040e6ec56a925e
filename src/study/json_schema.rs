//! Makes the JSON Schema of a study file from its types. `INSTA_UPDATE=always` rewrites the file.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::file::StudyFile;
use super::reading::EXAMPLES;
use super::spanned::Spanned;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/editors/study.schema.json");

/// schemars leaves out serde's aliases.
const ALIASES: [(&str, &str); 4] =
    [("train", "fit"), ("val", "validation"), ("calib", "calibration"), ("test", "evaluation")];

impl<T: JsonSchema> JsonSchema for Spanned<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// The types' comments are for programmers, so each key gets the example that its errors show.
fn for_users(schema: &mut Schema) {
    ["description", "title", "format", "default"].iter().for_each(|key| drop(schema.remove(*key)));
}

fn with_examples(schema: &mut Schema) {
    let Some(Value::Object(keys)) = schema.get_mut("properties") else { return };
    for (key, example) in EXAMPLES {
        if let Some(key) = keys.get_mut(*key) {
            key["description"] = json!(format!("Write {example}."));
        }
    }
    for (alias, role) in ALIASES {
        keys.extend(keys.get(role).cloned().map(|share| (alias.to_owned(), share)));
    }
}

#[test]
fn the_shipped_schema_follows_the_types() {
    let settings = SchemaSettings::draft07()
        .with_transform(RecursiveTransform(for_users))
        .with_transform(RecursiveTransform(with_examples));
    let schema = settings.into_generator().into_root_schema_for::<StudyFile>();
    let text = format!("{:#}\n", schema.as_value());
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        std::fs::write(FILE, &text).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == text, "{FILE} is out of date");
}
