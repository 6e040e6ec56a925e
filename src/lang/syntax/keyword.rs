//! Which clauses there are, where each may stand, and an example of each.

use common::diagnostic::nearest;

use super::ast::Keyword::{self, *};
use super::grammar::Rule;

/// What people call a clause before they know its keyword.
const SYNONYMS: &[(&str, Keyword)] = &[
    ("contract", Claim),
    ("import", Use),
    ("include", Use),
    ("dim", Axis),
    ("dimension", Axis),
    ("var", Field),
    ("variable", Field),
    ("metric", Accuracy),
    ("const", Let),
    ("assumption", Assume),
    ("assumptions", Assume),
    ("coord", Coordinate),
    ("quantity", Coordinate),
    ("strata", Stratum),
    ("stratify", Stratum),
    ("level", Evidence),
    ("confidence", Evidence),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Block {
    File,
    Schema,
    Lineage,
    Claim,
}

impl Block {
    pub fn keywords(self) -> &'static [Keyword] {
        match self {
            Block::File => &[Schema, Claim, Region, Let, Use],
            Block::Schema => &[
                Time, Axis, Field, Input, Map, Mask, Weight, Size, Accuracy, Windows, File,
                Lineage, Let, Region,
            ],
            Block::Lineage => &[Let, Region, Time, Axis, File],
            Block::Claim => &[
                Sentence,
                Object,
                Assume,
                For,
                Coordinate,
                Focal,
                Gap,
                Complements,
                Stratum,
                Evidence,
                Let,
                Region,
                NotApplicable,
            ],
        }
    }

    /// The clause that an unknown word most likely stands for.
    pub fn meant(self, word: &str) -> Option<Keyword> {
        let known = || self.keywords().iter().copied().filter(|known| *known != Sentence);
        let near = nearest(word, known().map(Keyword::word));
        known().find(|known| Some(known.word()) == near || SYNONYMS.contains(&(word, *known)))
    }

    pub fn place(self) -> &'static str {
        match self {
            Block::File => "at the top level of a file",
            Block::Schema => "in a schema",
            Block::Lineage => "in a lineage",
            Block::Claim => "in a claim",
        }
    }
}

impl Keyword {
    pub fn word(self) -> &'static str {
        match self {
            Sentence => "",
            _ => self.example().split([' ', '(']).next().unwrap_or_default(),
        }
    }

    pub fn example(self) -> &'static str {
        match self {
            Use => "use pdebench",
            Schema => "schema shallow_water { … }",
            Claim => "claim basin_mean { … }",
            Let => "let level = 1.1 m",
            Region => "region basin = x in [0 m, 1 m]",
            Time => "time t = nodes(0 s, 1 s, 11) given 3",
            Axis => "axis x = cells(0 m, 1 m, 64) periodic",
            Field => "field h(t, x): m stored \"depth[sample, t, x]\"",
            Input => "input a(x, y) stored \"nu[sample, x, y]\"",
            Map => "map land(x, y) stored \"land[x, y]\"",
            Mask => "mask drop land > 0",
            Weight => "weight cos(latitude)",
            Size => "size cell_area",
            Accuracy => "accuracy nrmse",
            Windows => "windows(first = 0, every = 20, count = 3)",
            File => "file \"1D_Burgers_Sols_Nu0.01.hdf5\"",
            Lineage => "lineage nu0_01",
            Sentence => "\"The basin stays deeper than 1 m.\"",
            Object => "object shallow_water",
            Assume => "assume \"Grid and units are as released.\"",
            For => "for L = 1 day, 2 day",
            Coordinate => "coordinate mean(h[t = 1 s, basin])",
            Focal => "focal [1.02 m, 1.10 m]",
            Gap => "gap 0.01 m",
            Complements => "complements below, above",
            Stratum => "stratum by regime",
            Evidence => "evidence conformal(95%)",
            NotApplicable => "not_applicable \"Too few independent runs were released.\"",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Use => "Brings in the schemas of a built-in benchmark, without its claims.",
            Schema => "A family of data: its axes, its fields and its error metric.",
            Claim => "A claim, and what would count as evidence for it.",
            Let => "A name for an expression.",
            Region => "A name for a condition on axes, maps and inputs.",
            Time => "The time axis. The `given` frames were the model's input.",
            Axis => "An axis in space, or the cells or nodes of a mesh.",
            Field => "What a method predicts.",
            Input => "What a method was given.",
            Map => "Values that all samples share.",
            Mask => "Which cells count.",
            Weight => "A factor on each cell's size.",
            Size => "The cells' sizes, in place of the grid's own.",
            Accuracy => "The error metric by which methods are ranked.",
            Windows => "Cuts each stored trajectory into several samples.",
            File => "Records the name of a released file.",
            Lineage => "One configuration or regime of the family.",
            Sentence => "The claim in words.",
            Object => "The schemas or lineages that the claim is about.",
            Assume => "What links the data to the claim. It is recorded, not tested.",
            For => "Makes one contract for each value.",
            Coordinate => "The quantity that the claim is about: one number for each sample.",
            Focal => "The values of the coordinate for which the claim holds.",
            Gap => "The least distance from the focal set to a complement.",
            Complements => "The sets that refute the claim.",
            Stratum => "Calibrates apart for each value in a column of the samples table.",
            Evidence => "The guarantee that a verdict must be backed by.",
            NotApplicable => "Lists the claim without judging it.",
        }
    }

    pub(super) fn rule(self) -> Rule {
        match self {
            Use | Schema | Claim | Lineage => Rule::name_clause,
            Sentence | Assume | NotApplicable | File => Rule::text_clause,
            Coordinate | Focal | Gap | Weight | Size => Rule::expression_clause,
            Evidence => Rule::evidence_clause,
            Let | Region => Rule::definition_clause,
            Time | Axis => Rule::axis_clause,
            Field | Input | Map => Rule::field_clause,
            Mask => Rule::mask_clause,
            Accuracy => Rule::accuracy_clause,
            Windows => Rule::windows_clause,
            Object => Rule::object_clause,
            Complements => Rule::complements_clause,
            Stratum => Rule::stratum_clause,
            For => Rule::for_clause,
        }
    }

    /// Whether this clause may stand with a block, or without one.
    pub(super) fn fits_body(self, has_body: bool) -> bool {
        self == Lineage || has_body == self.opens().is_some()
    }

    /// The block that this clause's braces hold.
    pub(crate) fn opens(self) -> Option<Block> {
        match self {
            Schema => Some(Block::Schema),
            Claim => Some(Block::Claim),
            Lineage => Some(Block::Lineage),
            _ => None,
        }
    }
}
