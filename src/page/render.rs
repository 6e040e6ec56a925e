//! Fills the templates, which escape every value.

use std::sync::LazyLock;

use common::diagnostic::printable;
use minijinja::value::{Serde, Value};
use minijinja::{AutoEscape, Environment, context};
use rayon::prelude::*;

use super::document::{Block, Section};
use super::figure::Drawing;

const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("templates/page.html")),
    ("page.css", include_str!("templates/page.css")),
    ("blocks.html", include_str!("templates/blocks.html")),
    ("drawing.svg", include_str!("templates/drawing.svg")),
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("the templates are valid");
    }
    environment
});

pub(super) fn html(opening: &[Block], sections: &[Section]) -> String {
    let body = |blocks: &[Block]| {
        Value::from_safe_string(fill("blocks.html", context! { blocks => Serde(blocks) }))
    };
    let section = |own: &Section| {
        context! { title => own.title.as_str(), is_part => own.is_part, body => body(&own.blocks) }
    };
    let sections: Vec<Value> = sections.par_iter().map(section).collect();
    let version = env!("CARGO_PKG_VERSION");
    printable(&fill("page.html", context! { opening => body(opening), sections, version })) + "\n"
}

pub(super) fn svg(drawing: &Drawing) -> String {
    printable(&fill("drawing.svg", context! { drawing => Serde(drawing) })) + "\n"
}

fn fill(name: &str, values: Value) -> String {
    let template = ENVIRONMENT.get_template(name);
    template.and_then(|own| own.render(values)).expect("the templates fit their values")
}
