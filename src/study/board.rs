//! The study's leaderboards: who is ranked on which objects and claims.

use common::diagnostic::{Diagnostic, Diagnostics, listing, offer};
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::{Contract, Metric, Object};
use serde::Deserialize;

use super::file::{SpannedText, StudyFile};
use super::method::{Method, names_object};

const COMMON_SUPPORT: &str =
    "A leaderboard uses only the objects that all its methods are entered for.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BoardEntry {
    pub name: SpannedText,
    objects: Option<Vec<SpannedText>>,
    claims: Option<Vec<SpannedText>>,
    methods: Option<Vec<SpannedText>>,
    #[serde(default)]
    headline: bool,
}

#[derive(Clone)]
pub(crate) struct Board {
    pub name: String,
    pub metric: Metric,
    /// In the study's order.
    pub methods: Vec<usize>,
    /// Secondary methods that are ranked beside these, but apart.
    pub guests: Vec<usize>,
    /// Those that all the methods are entered for, and that have one of the claims.
    pub objects: Vec<String>,
    /// All of them, if absent.
    pub claims: Option<Vec<String>>,
    /// It sums up other leaderboards, so it is not counted among them.
    pub is_headline: bool,
}

impl Board {
    pub fn ranks(&self, contract: &Contract) -> bool {
        self.claims.as_ref().is_none_or(|claims| claims.contains(&contract.claim))
    }
}

pub(super) struct Boards<'a> {
    pub file: &'a StudyFile,
    pub namespace: &'a Namespace,
    pub objects: &'a [&'a Object],
    pub methods: &'a [Method],
}

impl Boards<'_> {
    /// Those that the study declares. With none it gets one, or one per accuracy metric, since
    /// errors of different kinds are never averaged.
    pub fn resolve(&self, diagnostics: &mut Diagnostics) -> Vec<Board> {
        let entries = self.file.leaderboards.iter();
        let declared = entries.filter_map(|entry| self.declared(entry, diagnostics)).collect_vec();
        if !declared.is_empty() {
            return declared;
        }
        let judged = self.objects.iter().copied().filter(|own| own.applicable().next().is_some());
        let of = |metric| judged.clone().filter(|own| own.accuracy.metric == metric).collect_vec();
        let groups = Metric::ALL.map(of).into_iter().filter(|own| !own.is_empty()).collect_vec();
        let board = |objects: &Vec<&Object>| {
            let name = if groups.len() == 1 { "all" } else { objects[0].accuracy.metric.name() };
            self.on_common_support(name, objects, None, diagnostics)
        };
        groups.iter().map(board).collect()
    }

    fn declared(&self, entry: &BoardEntry, diagnostics: &mut Diagnostics) -> Option<Board> {
        let (name, span) = (entry.name.get_ref(), self.file.span(&entry.name));
        diagnostics.push_all(self.unknown_names(entry));
        let lists = |list: &Option<Vec<SpannedText>>, test: &dyn Fn(&str) -> bool| {
            list.as_ref().is_none_or(|list| list.iter().any(|own| test(own.get_ref())))
        };
        let is_meant = |object: &&Object| {
            lists(&entry.objects, &|written| names_object(written, &object.name))
                && object.applicable().any(|own| lists(&entry.claims, &|claim| claim == own.claim))
        };
        let objects = self.objects.iter().copied().filter(is_meant).collect_vec();
        let methods =
            self.methods.iter().positions(|own| lists(&entry.methods, &|m| m == own.name));
        let methods = entry.methods.is_some().then(|| methods.collect_vec());
        if objects.is_empty() || methods.as_ref().is_some_and(Vec::is_empty) {
            let title = format!("leaderboard `{name}` has nothing to rank in this study");
            diagnostics
                .push(Diagnostic::remark("empty-leaderboard", title).at(&span, "is left out"));
            return None;
        }
        if let Some(other) =
            objects.iter().find(|own| own.accuracy.metric != objects[0].accuracy.metric)
        {
            let uses = |own: &Object| format!("`{}` uses {}", own.name, own.accuracy.metric.name());
            diagnostics.push(
                Diagnostic::error(
                    "mixed-metrics",
                    format!("leaderboard `{name}` mixes accuracy metrics"),
                )
                .at(&span, format!("{}, and {}", uses(objects[0]), uses(other)))
                .help("errors of different kinds cannot be averaged; list its `objects`"),
            );
        }
        let claims =
            entry.claims.as_ref().map(|own| own.iter().map(|c| c.get_ref().clone()).collect());
        let board = self.on_common_support(name, &objects, methods, diagnostics);
        Some(Board { claims, is_headline: entry.headline, ..board })
    }

    /// Without `listed` methods, it takes those that are entered for any of the objects.
    fn on_common_support(
        &self,
        name: &str,
        objects: &[&Object],
        listed: Option<Vec<usize>>,
        diagnostics: &mut Diagnostics,
    ) -> Board {
        let is_entered =
            |method: usize, own: &Object| self.methods[method].objects.contains(&own.name);
        let (guests, methods) = listed.map(|methods| (vec![], methods)).unwrap_or_else(|| {
            (0..self.methods.len())
                .filter(|&method| objects.iter().any(|object| is_entered(method, object)))
                .partition(|&method| self.methods[method].is_secondary)
        });
        let (common, left_out): (Vec<&Object>, Vec<_>) =
            objects.iter().partition(|own| methods.iter().all(|&method| is_entered(method, own)));
        if common.is_empty() {
            let title = format!("the methods of leaderboard `{name}` have no object in common");
            let help = "give each set of them a `[[leaderboard]]`, with its `methods`";
            diagnostics
                .push(Diagnostic::error("no-common-object", title).note(COMMON_SUPPORT).help(help));
        } else if !left_out.is_empty() {
            let left_out = listing(left_out.iter().map(|object| format!("`{}`", object.name)));
            let title = format!("leaderboard `{name}` leaves out {left_out}");
            diagnostics.push(Diagnostic::remark("left-out", title).note(COMMON_SUPPORT));
        }
        Board {
            name: name.to_owned(),
            metric: objects[0].accuracy.metric,
            methods,
            guests,
            objects: common.iter().map(|object| object.name.clone()).collect(),
            claims: None,
            is_headline: false,
        }
    }

    /// An object that the study leaves out is no fault, nor is its claim, so that objects can be
    /// commented out.
    fn unknown_names(&self, entry: &BoardEntry) -> Vec<Diagnostic> {
        let objects = self.namespace.object_names().collect_vec();
        let families = objects.iter().filter_map(|name| name.split('.').next());
        let known = [
            (
                &entry.objects,
                "object",
                families.chain(objects.iter().copied()).unique().collect_vec(),
            ),
            (&entry.claims, "claim", self.namespace.claim_names().unique().collect()),
            (&entry.methods, "method", self.methods.iter().map(|own| own.name.as_str()).collect()),
        ];
        let mut faults = vec![];
        for (written, kind, known) in known {
            let unknown =
                written.iter().flatten().filter(|own| !known.contains(&own.get_ref().as_str()));
            faults.extend(unknown.map(|name| unknown_name(self.file, name, kind, &known)));
        }
        faults
    }
}

pub(super) fn unknown_name(
    file: &StudyFile,
    name: &SpannedText,
    kind: &str,
    known: &[&str],
) -> Diagnostic {
    Diagnostic::error("not-in-study", format!("this study has no {kind} `{}`", name.get_ref()))
        .at(&file.span(name), "not known")
        .help(offer(name.get_ref(), known, &format!("{kind}s")))
}
