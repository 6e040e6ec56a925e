//! A document as one page that needs no other file.

use common::diagnostic::printable;
use itertools::Itertools;
use minijinja::context;
use minijinja::value::{Serde, Value};
use rayon::prelude::*;

use super::model::{Document, Part};
use super::template::fill;

impl Document {
    /// What comes before the first heading stands above the table of contents.
    pub fn to_html(&self) -> String {
        let parts = self.parts().collect_vec();
        let first = parts.iter().take_while(|part| title(part).is_none()).count();
        let (opening, rest) = parts.split_at(first);
        let sections = rest.par_chunk_by(|_, next| title(next).is_none()).map(|parts| {
            let is_inner = matches!(parts[0], Part::Subheading(_));
            context! { title => title(parts[0]), is_inner, body => body(&parts[1..]) }
        });
        let (sections, version) = (sections.collect::<Vec<_>>(), env!("CARGO_PKG_VERSION"));
        let page = fill("page.html", context! { opening => body(opening), sections, version });
        printable(&page) + "\n"
    }
}

fn title(part: &Part) -> Option<String> {
    match part {
        Part::Heading { title, rest } => Some(format!("{title}{rest}")),
        Part::Subheading(title) => Some(title.clone()),
        _ => None,
    }
}

fn body(parts: &[&Part]) -> Value {
    Value::from_safe_string(fill("parts.html", context! { parts => Serde(parts) }))
}
