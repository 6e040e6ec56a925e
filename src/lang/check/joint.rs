//! Checks that the claims of a joint region can share one score and one radius.

use common::diagnostic::{Diagnostic, Diagnostics, Span};
use itertools::Itertools;

use crate::contract::{Conformal, Contract, Object, Unit};

struct JointMember<'a> {
    contract: &'a Contract,
    conformal: &'a Conformal,
    name: &'a Span,
    span: &'a Span,
}

/// Each of the object's claims must already have passed its checks.
pub(super) fn check(object: &Object, diagnostics: &mut Diagnostics) {
    let mut members = vec![];
    for contract in &object.contracts {
        for standard in &contract.standards {
            if let Some(conformal @ Conformal { joint: Some(name), .. }) = standard.conformal() {
                members.push(JointMember { contract, conformal, name, span: &standard.span });
            }
        }
    }
    for name in members.iter().map(|member| member.name.text()).unique() {
        let mut joined = members.iter().filter(|member| member.name.text() == name).collect_vec();
        if let [only] = joined.as_slice() {
            diagnostics.push(alone(only));
        }
        joined.retain(|member| member.contract.not_applicable.is_none());
        for (first, second) in joined.into_iter().tuple_windows() {
            diagnostics.push_all(mismatch(first, second));
        }
    }
}

fn alone(member: &JointMember) -> Diagnostic {
    let title = format!("no other claim on this object names `{}`", member.name.quote());
    Diagnostic::warning("lone-joint", title)
        .at(member.name, "joins nothing")
        .help("give the same name to each claim that is to be covered with this one")
}

fn mismatch(first: &JointMember, second: &JointMember) -> Option<Diagnostic> {
    let name = first.name.quote();
    if std::ptr::eq(first.contract, second.contract) {
        let fault = Diagnostic::error("joint", format!("this claim names `{name}` twice"))
            .at(second.name, "again")
            .at(first.name, "first here");
        return Some(fault.help("a name stands for one radius, so give each standard its own"));
    }
    let differ = |what: &str, describe: fn(&JointMember) -> String, help: &str| {
        let title = format!("the claims of `{name}` differ in {what}");
        Diagnostic::error("joint", title)
            .at(second.span, describe(second))
            .at(first.span, describe(first))
            .note("They share one score for each group, and so one radius.")
            .help(help)
    };
    let factor = first.score_unit().factor_to(&second.score_unit());
    if first.conformal.level != second.conformal.level {
        let describe = |member: &JointMember| format!("is at {}", member.conformal.level);
        Some(differ("level", describe, "give them one level"))
    } else if first.conformal.confidence != second.conformal.confidence {
        let describe = |member: &JointMember| match &member.conformal.confidence {
            Some(confidence) => format!("asks for {confidence}"),
            None => "asks for none".to_owned(),
        };
        Some(differ("confidence", describe, "give them one `confidence`, or none"))
    } else if first.reweight() != second.reweight() {
        let describe = |member: &JointMember| match member.reweight() {
            Some(weight) => format!("weighs by `{weight}`"),
            None => "has no weights".to_owned(),
        };
        Some(differ("weight", describe, "give them one `reweight`, or none"))
    } else if first.contract.stratum() != second.contract.stratum() {
        let describe = |member: &JointMember| match member.contract.stratum() {
            Some(column) => format!("is calibrated by `{column}`"),
            None => "is calibrated by lineage".to_owned(),
        };
        Some(differ("stratum", describe, "give them the same `stratum` clause"))
    } else if factor.is_none_or(|factor| factor != 1.0.into()) {
        let describe =
            |member: &JointMember| format!("its score is {}", member.score_unit().phrase());
        let help = "give each a `scale` in its coordinate's unit, such as a typical error; \
                    a constant will do";
        Some(differ("the unit of their scores", describe, help))
    } else {
        None
    }
}

impl JointMember<'_> {
    fn reweight(&self) -> Option<&str> {
        self.conformal.reweight.as_ref().map(|weight| weight.text.as_str())
    }

    fn score_unit(&self) -> Unit {
        let unit = &self.contract.coordinate.unit;
        match &self.conformal.scale {
            Some(scale) => unit.times(&scale.unit.power(-1.0)),
            None => unit.clone(),
        }
    }
}
