//! Fills the templates, which escape every value.

use std::sync::LazyLock;

use minijinja::value::Value;
use minijinja::{AutoEscape, Environment};

const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("templates/page.html")),
    ("page.css", include_str!("templates/page.css")),
    ("parts.html", include_str!("templates/parts.html")),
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

pub(super) fn fill(name: &str, values: Value) -> String {
    let template = ENVIRONMENT.get_template(name).expect("the template is listed");
    template.render(values).expect("the templates fit their values")
}
