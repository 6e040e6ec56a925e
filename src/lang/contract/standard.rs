//! Evidence standards: what a verdict must be backed by.

use std::fmt;
use std::sync::Arc;

use common::diagnostic::Span;
use itertools::Itertools;

use super::{Level, Term, Unit, confidence};

/// It prints as its canonical name, which does not depend on how the claim is laid out.
#[derive(Clone, Debug)]
pub struct Standard {
    pub guarantee: Guarantee,
    /// Its regions grow from a method's own spread, and not from its estimate.
    pub is_native: bool,
    pub span: Span,
    /// Where its level or its rate is written.
    pub level_span: Span,
}

#[derive(Clone, Debug)]
pub enum Guarantee {
    /// A radius from the calibration scores, for regions or for decisions.
    Conformal(Box<Conformal>),
    /// Few of the supported groups have a truth outside the focal set.
    Selection { fdr: Level },
}

#[derive(Clone, Debug)]
pub struct Conformal {
    /// The guarantee is on the verdict alone, and there is no region that covers the truth.
    pub is_decision: bool,
    pub level: Level,
    /// The chance, over calibration sets, that the coverage reaches the level.
    pub confidence: Option<Level>,
    /// What a residual is divided by. It has the coordinate's unit, if their dimensions agree.
    pub scale: Option<SampleTerm>,
    /// How much likelier a group is in evaluation than in calibration.
    pub reweight: Option<SampleTerm>,
    /// The name under which claims share one radius.
    pub joint: Option<Span>,
}

/// An option that gives one number per sample.
#[derive(Clone, Debug)]
pub struct SampleTerm {
    pub term: Arc<Term>,
    pub unit: Unit,
    /// Its expression, as `fmt` would put it on one line.
    pub text: String,
}

impl Standard {
    pub fn conformal(&self) -> Option<&Conformal> {
        match &self.guarantee {
            Guarantee::Conformal(conformal) => Some(conformal),
            Guarantee::Selection { .. } => None,
        }
    }

    /// This guarantee for one claim alone, on the native track. Selection has none.
    pub fn native(&self) -> Option<Self> {
        let conformal = Conformal { scale: None, joint: None, ..self.conformal()?.clone() };
        let guarantee = Guarantee::Conformal(Box::new(conformal));
        Some(Self { guarantee, is_native: true, ..self.clone() })
    }

    pub fn fdr(&self) -> Option<&Level> {
        match &self.guarantee {
            Guarantee::Conformal(_) => None,
            Guarantee::Selection { fdr } => Some(fdr),
        }
    }

    pub fn scale(&self) -> Option<&SampleTerm> {
        self.conformal()?.scale.as_ref()
    }

    pub fn reweight(&self) -> Option<&SampleTerm> {
        self.conformal()?.reweight.as_ref()
    }

    pub fn is_decision(&self) -> bool {
        self.conformal().is_some_and(|conformal| conformal.is_decision)
    }

    /// Whether it promises regions that hold the truth.
    pub fn has_regions(&self) -> bool {
        self.conformal().is_some_and(|conformal| !conformal.is_decision)
    }

    pub fn joint(&self) -> Option<&str> {
        self.conformal()?.joint.as_ref().map(Span::text)
    }

    /// With fewer calibration groups than this, all of one weight, nothing can be supported.
    pub fn groups_needed(&self) -> usize {
        match &self.guarantee {
            Guarantee::Conformal(conformal) => conformal.groups_needed(),
            // The least p-value is 1 / (n + 1).
            Guarantee::Selection { fdr } => fdr.complement().groups_needed(),
        }
    }

    pub fn is_unusual(&self) -> bool {
        self.conformal().is_none_or(Conformal::is_unusual)
    }

    /// The promises of those among some standards that are unusual. Of several, each is named.
    pub fn promises<'a>(all: impl Iterator<Item = &'a Self>) -> Vec<String> {
        let all = all.unique_by(ToString::to_string).collect_vec();
        let promise = |standard: &&Self| match all.len() {
            1 => standard.promise(),
            _ => format!("Under {standard}: {}", standard.promise()),
        };
        all.iter().filter(|standard| standard.is_unusual()).map(promise).collect()
    }

    /// What it guarantees, as a sentence.
    pub fn promise(&self) -> String {
        match &self.guarantee {
            Guarantee::Conformal(conformal) => conformal.promise(),
            Guarantee::Selection { fdr } => format!(
                "On average at most {fdr} of the supported groups have a truth outside the focal \
                 set. The rate is over the supported groups in one batch (a stratum, run and \
                 contract), judged together. It says nothing of one verdict, or of a subset."
            ),
        }
    }
}

impl Conformal {
    /// The region at this level, with no option.
    pub fn plain(level: Level) -> Self {
        let (confidence, scale, reweight, joint) = Default::default();
        Self { is_decision: false, level, confidence, scale, reweight, joint }
    }

    /// Whether it promises something else than plain coverage on average.
    fn is_unusual(&self) -> bool {
        self.is_decision
            || self.confidence.is_some()
            || self.reweight.is_some()
            || self.joint.is_some()
    }

    /// Which of the groups' scores is the radius, counted from the least. It may exceed their number.
    pub fn rank(&self, groups: usize) -> usize {
        match &self.confidence {
            Some(confidence) => confidence::rank(&self.level, confidence, groups),
            None => self.level.rank(groups),
        }
    }

    pub fn groups_needed(&self) -> usize {
        match &self.confidence {
            Some(confidence) => confidence::groups_needed(&self.level, confidence),
            None => self.level.groups_needed(),
        }
    }

    fn promise(&self) -> String {
        let truths = match &self.joint {
            Some(name) => format!("its truths for all the claims of `{}` at once", name.text()),
            None => "its truths".to_owned(),
        };
        let when = match &self.confidence {
            Some(confidence) => format!("for at least {confidence} of calibration sets"),
            None => "on average over calibration sets".to_owned(),
        };
        let (level, risk) = (&self.level, self.level.complement());
        let proviso = if self.reweight.is_some() { ", if the weights are right" } else { "" };
        match self.is_decision {
            true => format!(
                "A new group gets a wrong verdict with probability {risk} or less, {when}{proviso}. \
                 That is a share of all groups, not of those that are decided. There is no error bar."
            ),
            false => format!(
                "A new group's regions hold {truths} with probability {level} or more, {when}{proviso}.{}",
                self.reweight.as_ref().map_or("", |_| " A group with no region counts as no miss.")
            ),
        }
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Conformal { is_decision, level, confidence, scale, reweight, joint } =
            match &self.guarantee {
                Guarantee::Conformal(conformal) => &**conformal,
                Guarantee::Selection { fdr } => return write!(f, "selection(fdr = {fdr})"),
            };
        let name = match (self.is_native, is_decision) {
            (false, false) => "conformal",
            (false, true) => "decision",
            (true, false) => "native",
            (true, true) => "native decision",
        };
        write!(f, "{name}({level}")?;
        if let Some(confidence) = confidence {
            write!(f, ", confidence = {confidence}")?;
        }
        if let Some(scale) = scale {
            write!(f, ", scale = {}", scale.text)?;
        }
        if let Some(reweight) = reweight {
            write!(f, ", reweight = {}", reweight.text)?;
        }
        if let Some(joint) = joint {
            write!(f, ", joint = {}", joint.text())?;
        }
        f.write_str(")")
    }
}
