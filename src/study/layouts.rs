//! Where a method keeps each predicted field: the keys of `stored`, and what they resolve to.

use std::collections::HashSet;

use common::diagnostic::{Diagnostic, Diagnostics, offer};
use itertools::Itertools;
use lang::check;
use lang::contract::{Field, Layout, Object, family_of};

use super::file::{ByName, MethodEntry, SpannedText, StudyFile};
use super::spread::Spread;

#[derive(Clone, Copy, PartialEq)]
enum LayoutUse {
    /// A field that is not listed lies as in the schema.
    Estimate,
    Ensemble,
    IntervalEnd,
}

/// One table of layouts, resolved for object after object.
pub(super) struct Layouts<'a> {
    file: &'a StudyFile,
    /// The method's name.
    owner: &'a SpannedText,
    stored: &'a ByName,
    units: &'a ByName,
    part: LayoutUse,
    used_keys: HashSet<String>,
}

impl<'a> Layouts<'a> {
    /// The layouts of a method's point estimate, and then those of any spread. Where `stored`
    /// has members, there is only that of the ensemble.
    pub fn of_method(
        entry: &'a MethodEntry,
        file: &'a StudyFile,
        spread: Option<Spread>,
    ) -> Vec<Self> {
        let owner = &entry.name;
        let table = |stored, part| Self {
            file,
            owner,
            stored,
            units: &entry.units,
            part,
            used_keys: HashSet::new(),
        };
        if spread == Some(Spread::Ensemble { members: None }) {
            return vec![table(&entry.stored, LayoutUse::Ensemble)];
        }
        let mut tables = vec![table(&entry.stored, LayoutUse::Estimate)];
        tables.extend(entry.ensemble.iter().map(|all| table(&all.stored, LayoutUse::Ensemble)));
        let ends = entry.interval.iter().flat_map(|ends| [&ends.lower, &ends.upper]);
        tables.extend(ends.map(|end| table(end, LayoutUse::IntervalEnd)));
        tables
    }

    /// The layout of each of an object's fields.
    pub fn of(&mut self, object: &Object, diagnostics: &mut Diagnostics) -> Vec<Layout> {
        let mut layout = |field: &Field| {
            let written = diagnostics.keep(self.written(object, field)).ok().flatten();
            let unit = keys(object, field).iter().find_map(|(key, _)| self.units.get(key.as_str()));
            let unit = unit.map(|unit| unit.get_ref().trim().to_owned());
            Layout { unit, ..written.unwrap_or_else(|| field.layout.of_artifact()) }
        };
        object.schema.fields.iter().map(&mut layout).collect()
    }

    fn written(&mut self, object: &Object, field: &Field) -> Result<Option<Layout>, Diagnostic> {
        if field.is_input {
            return Ok(None);
        }
        let keys = keys(object, field);
        let written =
            keys.iter().find_map(|(key, whole)| Some((self.stored.get(key.as_str())?, *whole)));
        self.used_keys.extend(keys.into_iter().map(|(key, _)| key));
        let Some((text, whole)) = written else {
            let is_optional = self.part == LayoutUse::Estimate;
            return if is_optional { Ok(None) } else { Err(self.no_spread(object, field)) };
        };
        let member = (self.part == LayoutUse::Ensemble).then_some(Spread::MEMBER);
        let scope = format!(
            "It is read for `{}`. A layout for one family alone has the key \"{}.{}\".",
            object.name, object.family, field.name
        );
        check::layout(&self.file.inside(text), field, &object.schema.axes, whole, member)
            .map(Some)
            .map_err(|fault| if self.file.objects.len() > 1 { fault.note(scope) } else { fault })
    }

    fn no_spread(&self, object: &Object, field: &Field) -> Diagnostic {
        let kind = if self.part == LayoutUse::Ensemble { "ensemble" } else { "interval" };
        let title = format!("this method's `{kind}` does not say where `{}` lies", field.name);
        Diagnostic::error("spread", title)
            .at(&self.file.span(self.owner), format!("is entered for `{}`", object.name))
            .help("give it a layout for every predicted field")
    }

    pub fn unused_keys(&self, objects: &[&Object]) -> Vec<Diagnostic> {
        let units = self.units.keys().filter(|_| self.part == LayoutUse::Estimate);
        let unused =
            self.stored.keys().chain(units).filter(|key| !self.used_keys.contains(key.get_ref()));
        unused.filter_map(|key| unused_key(key, objects, self.file)).collect()
    }
}

/// The keys of `stored` or `units` that can mean a field, from the most particular: each with whether it names
/// the whole vector.
fn keys(object: &Object, field: &Field) -> Vec<(String, bool)> {
    let vector = field.component.as_ref().map(|(vector, _)| (vector, true));
    let names = [(&field.name, false)].into_iter().chain(vector);
    let prefixes = [format!("{}.", object.name), format!("{}.", object.family), String::new()];
    let keys = prefixes.iter().cartesian_product(names);
    keys.map(|(prefix, (name, whole))| (format!("{prefix}{name}"), whole)).collect()
}

/// A key for a schema that the study leaves out is no fault, so objects can be commented out.
fn unused_key(key: &SpannedText, objects: &[&Object], file: &StudyFile) -> Option<Diagnostic> {
    let name = key.get_ref();
    let left_out = |known: &&str| objects.iter().all(|object| object.name != *known);
    let qualifies = |known: &str| {
        let family = family_of(known);
        name.starts_with(&format!("{known}."))
            || name.starts_with(&format!("{family}."))
                && objects.iter().all(|object| object.family != family)
    };
    let fields = objects.iter().flat_map(|object| object.schema.answers());
    let help = offer(name, fields.map(|(_, field)| &field.name).unique(), "predicted fields");
    let title = format!("none of this method's objects has a predicted field `{name}`");
    let fault =
        Diagnostic::error("unknown-field", title).at(&file.span(key), "not used").help(help);
    (!file.namespace.object_names().filter(left_out).any(qualifies)).then_some(fault)
}
