//! The study's leaderboards: who is ranked on which objects and claims.

use common::diagnostic::{Diagnostic, Diagnostics, listing};
use itertools::Itertools;
use lang::contract::{Contract, Metric, Object, family_of, names_object};

use super::file::{BoardEntry, SpannedText, StudyFile};
use super::method::Method;

const COMMON_SUPPORT: &str =
    "A leaderboard uses only the objects that all its methods are entered for.";

#[derive(Clone)]
pub(crate) struct Board {
    pub name: String,
    pub metric: Metric,
    /// The ranked methods, in the study's order.
    pub methods: Vec<usize>,
    /// Secondary methods that are ranked beside these, but apart.
    pub secondary: Vec<usize>,
    /// The objects that all the methods are entered for, and that have one of the claims.
    pub objects: Vec<String>,
    /// The claims that count, or none if all of them do.
    pub claims: Option<Vec<String>>,
    /// It sums up other leaderboards, so it is not counted among them.
    pub is_headline: bool,
}

impl Board {
    pub fn ranks(&self, contract: &Contract) -> bool {
        self.claims.as_ref().is_none_or(|claims| claims.iter().any(|name| contract.is_named(name)))
    }
}

pub(super) struct BoardResolver<'a> {
    pub file: &'a StudyFile,
    pub objects: &'a [&'a Object],
    pub methods: &'a [Method],
}

impl BoardResolver<'_> {
    /// The leaderboards that the study declares. With none it gets one per accuracy metric, since
    /// errors of different kinds are never averaged.
    pub fn resolve(&self, diagnostics: &mut Diagnostics) -> Vec<Board> {
        let entries = self.file.leaderboards.iter();
        let declared = entries.filter_map(|entry| self.declared(entry, diagnostics)).collect_vec();
        if !declared.is_empty() {
            return declared;
        }
        let judged =
            self.objects.iter().copied().filter(|object| object.applicable().next().is_some());
        // An RMSE has a unit, so that of one family says nothing of another's.
        let kind = |object: &Object| match object.accuracy.metric {
            Metric::Rmse => object.family.clone(),
            metric => metric.name().to_owned(),
        };
        let place =
            |object: &&Object| Metric::ALL.iter().position(|&it| it == object.accuracy.metric);
        let kinds = judged.clone().sorted_by_key(place).map(kind).unique().collect_vec();
        let board = |name: &String| {
            let objects = judged.clone().filter(|object| kind(object) == *name).collect_vec();
            let name = if kinds.len() == 1 { "all" } else { name };
            diagnostics.push_all(mixed_metrics(name, &objects));
            self.on_common_support(name, &objects, None, diagnostics)
        };
        kinds.iter().map(board).collect()
    }

    fn declared(&self, entry: &BoardEntry, diagnostics: &mut Diagnostics) -> Option<Board> {
        let (name, span) = (entry.name.get_ref(), self.file.span(&entry.name));
        diagnostics.push_all(self.unknown_names(entry));
        let lists = |list: &Option<Vec<SpannedText>>, test: &dyn Fn(&str) -> bool| {
            list.as_ref().is_none_or(|list| list.iter().any(|name| test(name.get_ref())))
        };
        let is_meant = |object: &&Object| {
            lists(&entry.objects, &|written| names_object(written, &object.name))
                && object
                    .applicable()
                    .any(|contract| lists(&entry.claims, &|name| contract.is_named(name)))
        };
        let objects = self.objects.iter().copied().filter(is_meant).collect_vec();
        let methods = self
            .methods
            .iter()
            .positions(|method| lists(&entry.methods, &|name| name == method.name));
        let methods = entry.methods.is_some().then(|| methods.collect_vec());
        if objects.is_empty() || methods.as_ref().is_some_and(Vec::is_empty) {
            let title = format!("leaderboard `{name}` has nothing to rank in this study");
            diagnostics
                .push(Diagnostic::remark("empty-leaderboard", title).at(&span, "is left out"));
            return None;
        }
        diagnostics.push_all(mixed_metrics(name, &objects).map(|fault| fault.at(&span, "")));
        let claims =
            entry.claims.as_ref().map(|claims| claims.iter().map(ToString::to_string).collect());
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
            |method: usize, object: &Object| self.methods[method].objects.contains(&object.name);
        let (secondary, methods) = listed.map(|methods| (vec![], methods)).unwrap_or_else(|| {
            (0..self.methods.len())
                .filter(|&method| objects.iter().any(|object| is_entered(method, object)))
                .partition(|&method| self.methods[method].is_secondary)
        });
        let (common, left_out): (Vec<&Object>, Vec<_>) = objects
            .iter()
            .partition(|object| methods.iter().all(|&method| is_entered(method, object)));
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
            secondary,
            objects: common.iter().map(|object| object.name.clone()).collect(),
            claims: None,
            is_headline: false,
        }
    }

    /// An object that the study leaves out is no fault, nor is its claim, so that objects can be
    /// commented out.
    fn unknown_names(&self, entry: &BoardEntry) -> Vec<Diagnostic> {
        let objects = self.file.namespace.object_names().collect_vec();
        let families = objects.iter().map(|name| family_of(name));
        let objects = families.chain(objects.iter().copied()).unique().collect_vec();
        let contracts =
            self.objects.iter().flat_map(|it| &it.contracts).map(|it| it.claim.as_str());
        let known = [
            (&entry.objects, "object", objects),
            (
                &entry.claims,
                "claim",
                self.file.namespace.claim_names().chain(contracts).unique().collect(),
            ),
            (&entry.methods, "method", self.methods.iter().map(|method| &*method.name).collect()),
        ];
        let mut faults = vec![];
        for (written, kind, known) in known {
            let unknown =
                written.iter().flatten().filter(|name| !known.contains(&&**name.get_ref()));
            faults.extend(unknown.map(|name| self.file.unknown_name(name, kind, &known)));
        }
        faults
    }
}

fn mixed_metrics(board: &str, objects: &[&Object]) -> Option<Diagnostic> {
    let metric = |object: &Object| match object.accuracy.metric {
        Metric::Rmse => format!("rmse {}", object.accuracy.unit.phrase()),
        metric => metric.name().to_owned(),
    };
    let other = objects.iter().find(|other| metric(other) != metric(objects[0]))?;
    let [first, other] = [objects[0], other].map(|it| format!("`{}` uses {}", it.name, metric(it)));
    let fault =
        Diagnostic::error("mixed-metrics", format!("leaderboard `{board}` mixes accuracy metrics"))
            .note(format!("{first}, and {other}."))
            .help(
                "errors of different kinds cannot be averaged; list each leaderboard's `objects`",
            );
    Some(fault)
}
