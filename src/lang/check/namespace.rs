//! The one namespace that all files share: schemas, their objects, and the claims on each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Severity, SourceText, Span, offer};
use itertools::Itertools;

use super::names::{Names, defined_twice};
use super::scope::Scope;
use super::{GridData, Setting, claim, joint, schema};
use crate::contract::{Object, family_of, names_object};
use crate::registry;
use crate::stack::with_deep_stack;
use crate::syntax::ast::{Clause, Form, Keyword};
use crate::syntax::parse;

#[derive(Default)]
pub struct Namespace {
    clauses: Vec<Clause>,
    objects: Vec<DeclaredObject>,
}

/// An object, by the positions of its clauses.
struct DeclaredObject {
    name: String,
    schema: usize,
    lineage: Option<usize>,
    claims: Vec<usize>,
}

impl Namespace {
    pub fn new(sources: &[Arc<SourceText>], diagnostics: &mut Diagnostics) -> Self {
        let mut clauses: Vec<_> =
            sources.iter().flat_map(|source| parse(source, diagnostics)).collect();
        clauses.extend(built_in_schemas(&clauses, diagnostics));
        let mut namespace = Self { objects: declare_objects(&clauses, diagnostics), clauses };
        for index in 0..namespace.clauses.len() {
            if namespace.clauses[index].keyword == Keyword::Claim {
                claim::check_clauses(&namespace.clauses[index], diagnostics);
                namespace.assign(index, diagnostics);
            }
        }
        namespace
    }

    pub fn object_names(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().map(|object| object.name.as_str())
    }

    pub fn claim_names(&self) -> impl Iterator<Item = &str> {
        let claims = self.clauses.iter().filter(|clause| clause.keyword == Keyword::Claim);
        claims.filter_map(Clause::name).map(Span::text)
    }

    /// Every object as its schema declares it, leaving out those with a fault in the schema.
    pub fn check_all(&self, diagnostics: &mut Diagnostics) -> Vec<Object> {
        let check = |object| self.check(object, &Setting::default(), diagnostics);
        with_deep_stack(|| self.objects.iter().flat_map(check).collect())
    }

    /// The object that a study names at `span`.
    pub fn check_object(
        &self,
        span: &Span,
        setting: &Setting,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let object = self.objects.iter().find(|object| object.name == span.text());
        if object.is_none() && self.lacks_schemas() {
            return Err(Reported);
        }
        let object = diagnostics.keep(object.ok_or_else(|| self.unknown_object(span)))?;
        with_deep_stack(|| self.check(object, setting, diagnostics))
    }

    /// The clauses that hold a place, from the outermost.
    pub(crate) fn clauses_at(&self, at: &Span) -> Vec<&Clause> {
        let around = |clauses| <[Clause]>::iter(clauses).find(|it| it.whole.holds(at));
        std::iter::successors(around(&self.clauses), |it| around(&it.body)).collect()
    }

    pub(crate) fn clauses(&self) -> &[Clause] {
        &self.clauses
    }

    /// The objects that a place in a schema or a claim concerns. If it tells of none, all do.
    pub(crate) fn objects_at(&self, at: &Span) -> Vec<&str> {
        let path = self.clauses_at(at);
        let lineage = path.iter().find(|it| it.keyword == Keyword::Lineage);
        let is_concerned = |object: &&DeclaredObject| {
            let own = object.lineage.map(|index| &self.clauses[object.schema].body[index]);
            let mut blocks = object.claims.iter().chain([&object.schema]);
            blocks.any(|&index| self.clauses[index].whole.holds(at))
                && lineage.is_none_or(|&it| own.is_some_and(|own| std::ptr::eq(own, it)))
        };
        let names = self.objects.iter().filter(is_concerned).map(|it| &*it.name).collect_vec();
        if names.is_empty() { self.object_names().collect() } else { names }
    }

    /// What can be named at a place, for one object.
    pub(crate) fn scope(&self, object: &str, setting: &Setting, at: &Span) -> Option<Scope<'_>> {
        let declared = self.objects.iter().find(|it| it.name == object)?;
        let (mut names, ignored) = (Names::default(), &mut Diagnostics::default());
        with_deep_stack(|| {
            let object = self.check(declared, setting, ignored).ok()?;
            let meshes = object.schema.axes.iter().map(|axis| axis.mesh.as_ref());
            let assumed = meshes.map(|it| it.map_or(2, |mesh| mesh.kind.dimension)).collect_vec();
            self.check_schema(declared, setting, &assumed, &mut names, ignored).ok()?;
            let claim = self.clauses_at(at).into_iter().find(|it| it.keyword == Keyword::Claim);
            Some(Scope::new(object, names, claim))
        })
    }

    /// The unit of a size depends on its mesh's dimension. While that is unread, the claims are
    /// checked with the dimensions that suit them best.
    fn check(
        &self,
        declared: &DeclaredObject,
        setting: &Setting,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let attempt = |assumed: &[usize]| {
            let mut found = Diagnostics::default();
            (self.check_assuming(declared, setting, assumed, &mut found), found)
        };
        let mut best = attempt(&[]);
        let unread = best.0.iter().filter(|_| setting.datasets.is_none());
        let choices = unread.flat_map(|object| &object.schema.axes).enumerate().collect_vec();
        let choices = choices.iter().map(|&(id, axis)| {
            let first = choices.iter().position(|(_, other)| other.has_mesh_of(axis));
            if first == Some(id) { vec![2, 3, 1] } else { vec![2] }
        });
        for assumed in choices.collect_vec().into_iter().multi_cartesian_product().skip(1) {
            if best.1.gate().is_err() {
                best = std::cmp::min_by_key(best, attempt(&assumed), |(_, found)| {
                    found.count(Severity::Error)
                });
            }
        }
        diagnostics.absorb(best.1);
        best.0
    }

    fn check_assuming(
        &self,
        declared: &DeclaredObject,
        setting: &Setting,
        assumed: &[usize],
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let mut names = Names::default();
        let mut object = self.check_schema(declared, setting, assumed, &mut names, diagnostics)?;
        let check = |&at: &usize| claim::check(&self.clauses[at], &object, &names, diagnostics);
        let checked = declared.claims.iter().map(check).collect_vec();
        let are_sound = checked.iter().all(Result::is_ok);
        object.contracts = checked.into_iter().flatten().flatten().collect();
        if are_sound {
            joint::check(&object, diagnostics);
        }
        Ok(object)
    }

    fn check_schema<'a>(
        &'a self,
        declared: &DeclaredObject,
        setting: &Setting,
        assumed: &[usize],
        names: &mut Names<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let family = &self.clauses[declared.schema];
        let lineage = declared.lineage.map(|index| &family.body[index]);
        names.define_all(&self.clauses, diagnostics);
        let data = GridData { setting, waiting: vec![], assumed };
        schema::check(&declared.name, family, lineage, data, names, diagnostics)
    }

    /// Gives a claim to each object that it names.
    fn assign(&mut self, claim: usize, diagnostics: &mut Diagnostics) {
        let clause = &self.clauses[claim];
        let Some(Form::Objects(paths)) = clause.form(Keyword::Object) else { return };
        for path in paths {
            let named = |object: &&mut DeclaredObject| names_object(path.text(), &object.name);
            let mut found = false;
            for object in self.objects.iter_mut().filter(named) {
                found = true;
                let mut earlier =
                    object.claims.iter().filter_map(|&other| self.clauses[other].name());
                let twin =
                    earlier.find(|other| Some(other.text()) == clause.name().map(Span::text));
                match twin.zip(clause.name()) {
                    Some(_) if object.claims.contains(&claim) => {}
                    Some((first, second)) => diagnostics.push(
                        defined_twice(first, second)
                            .note(format!("Both claims are on `{}`.", object.name)),
                    ),
                    None => object.claims.push(claim),
                }
            }
            if !found && !self.lacks_schemas() {
                diagnostics.push(self.unknown_object(path));
            }
        }
    }

    /// Whether a fault that is already reported may be what keeps an object from being known.
    fn lacks_schemas(&self) -> bool {
        let is_faulty = |clause: &Clause| matches!(clause.form, Form::Faulty(_));
        self.clauses.iter().any(|clause| match clause.keyword {
            Keyword::Use => clause.name().is_none_or(|name| registry::find(name.text()).is_none()),
            Keyword::Schema => is_faulty(clause) || clause.all(Keyword::Lineage).any(is_faulty),
            _ => false,
        })
    }

    fn unknown_object(&self, span: &Span) -> Diagnostic {
        let name = span.text();
        let is_lineage = |known: &&str| known.contains('.') && family_of(known) == family_of(name);
        let lineages = self.object_names().filter(is_lineage).collect_vec();
        let help = if self.objects.is_empty() {
            "name the file that holds its schema too, or `use` a built-in benchmark".to_owned()
        } else if lineages.is_empty() {
            offer(family_of(name), self.object_names().map(family_of).dedup(), "schemas")
        } else {
            offer(name, lineages, "objects of this schema")
        };
        Diagnostic::error("unknown-object", format!("there is no object `{}`", span.quote()))
            .at(span, "not a schema's object")
            .help(help)
    }
}

/// The schemas that `use` clauses ask for. A user's own schema of the same name takes their place.
fn built_in_schemas(clauses: &[Clause], diagnostics: &mut Diagnostics) -> Vec<Clause> {
    let all = |keyword| clauses.iter().filter(move |clause| clause.keyword == keyword);
    let defined: HashSet<_> =
        all(Keyword::Schema).filter_map(Clause::name).map(Span::text).collect();
    let mut used = HashSet::new();
    let mut schemas = vec![];
    for clause in all(Keyword::Use) {
        let Some(name) = clause.name().filter(|name| used.insert(name.text())) else { continue };
        match registry::find(name.text()) {
            Some(benchmark) => schemas.extend(parse(&benchmark.schemas(), diagnostics)),
            None if matches!(clause.form, Form::Faulty(_)) => {}
            None => diagnostics.push(unknown_benchmark(name)),
        }
    }
    schemas.retain(|schema| schema.name().is_some_and(|name| !defined.contains(name.text())));
    schemas
}

fn unknown_benchmark(name: &Span) -> Diagnostic {
    Diagnostic::error("unknown-benchmark", format!("no benchmark `{}` is built in", name.quote()))
        .at(name, "not known")
        .note("Your own files need no `use`: those that are checked together share their names.")
        .help(offer(name.text(), registry::names(), "built-in benchmarks"))
}

fn declare_objects(clauses: &[Clause], diagnostics: &mut Diagnostics) -> Vec<DeclaredObject> {
    let mut seen: HashMap<String, &Span> = HashMap::new();
    let mut objects = vec![];
    for (schema, clause) in clauses.iter().enumerate() {
        let (Keyword::Schema, Some(family)) = (clause.keyword, clause.name()) else { continue };
        if let Some(first) = seen.insert(family.text().to_owned(), family) {
            diagnostics.push(defined_twice(first, family));
            continue;
        }
        let object = |name, lineage| DeclaredObject { name, schema, lineage, claims: vec![] };
        if clause.first(Keyword::Lineage).is_none() {
            objects.push(object(family.text().to_owned(), None));
        }
        for (index, inner) in clause.body.iter().enumerate() {
            let (Keyword::Lineage, Some(lineage)) = (inner.keyword, inner.name()) else { continue };
            let name = format!("{}.{}", family.text(), lineage.text());
            match seen.insert(name.clone(), lineage) {
                Some(first) => diagnostics.push(defined_twice(first, lineage)),
                None => objects.push(object(name, Some(index))),
            }
        }
    }
    objects
}
