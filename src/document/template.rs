//! Fills the templates, which escape every value.

use std::sync::LazyLock;

use minijinja::value::Value;
use minijinja::{AutoEscape, Environment};

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let mut add = |name, source| environment.add_template(name, source).expect("it is valid");
    add("page.html", include_str!("templates/page.html"));
    add("page.css", include_str!("templates/page.css"));
    add("parts.html", include_str!("templates/parts.html"));
    add("drawing.svg", include_str!("templates/drawing.svg"));
    environment
});

pub(super) fn fill(name: &str, values: Value) -> String {
    let template = ENVIRONMENT.get_template(name).expect("the template is listed");
    template.render(values).expect("the templates fit their values")
}
