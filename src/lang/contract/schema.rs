//! What an object's data are, and where they lie in a file.

use std::fmt;
use std::sync::Arc;

use common::diagnostic::Span;
use serde::Serialize;

use super::{
    Axis, AxisId, Condition, Extent, FieldId, GridTable, Reduction, Spacing, Term, TermKind, Unit,
};

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub axes: Vec<Axis>,
    /// Each component of a vector is a field of its own, named like `velocity.x`.
    pub fields: Vec<Field>,
    /// Their values are in the terms that use them.
    pub maps: Vec<Field>,
    /// 1 for the cells that count.
    pub mask: Option<GridTable>,
    /// The same, where the sample decides it.
    pub sample_mask: Option<Arc<Term>>,
    /// The fields whose missing cells the mask takes from the reference, with 1 at each of those.
    pub missing: Vec<(FieldId, GridTable)>,
    pub weight: Option<Weight>,
    /// The cells' sizes over some axes, in place of the grid's own. No two share an axis.
    pub sizes: Vec<Weight>,
    /// Whether the weight and the sizes enter accuracy.
    pub weighs_accuracy: bool,
    /// Whether a lock holds `quantile` to the rule that it registered.
    pub has_format_1_quantile: bool,
    pub windows: Option<Windows>,
}

impl Schema {
    pub fn time(&self) -> Option<AxisId> {
        self.axes.iter().position(|axis| axis.is_time)
    }

    /// The axes whose length is each sample's own.
    pub fn items(&self) -> impl Iterator<Item = AxisId> + '_ {
        (0..self.axes.len()).filter(|&axis| self.axes[axis].is_items())
    }

    pub fn has_mask(&self) -> bool {
        self.mask.is_some() || self.sample_mask.is_some()
    }

    pub fn has_items(&self) -> bool {
        self.items().next().is_some()
    }

    /// Its mask, weight and sizes, as far as the sample decides them.
    pub fn sample_terms(&self) -> impl Iterator<Item = &Arc<Term>> {
        let weights = self.sizes.iter().chain(&self.weight);
        self.sample_mask.iter().chain(weights.filter_map(|weight| weight.term.as_ref()))
    }

    /// The fields that a method predicts.
    pub fn answers(&self) -> impl Iterator<Item = (FieldId, &Field)> {
        self.fields.iter().enumerate().filter(|(_, field)| !field.is_input)
    }

    /// Whether a sample is a start date, and a frame has the valid time start + lead.
    pub fn is_dated(&self) -> bool {
        self.answers().any(|(_, field)| !field.layout.looked_up.is_empty())
    }

    /// The weight, if a reduction over these axes involves it.
    pub fn weight_over(&self, over: &[AxisId]) -> Option<&Weight> {
        self.weight.as_ref().filter(|weight| weight.axes.iter().any(|axis| over.contains(axis)))
    }

    /// The declared sizes that a reduction over these axes involves.
    pub fn sizes_over(&self, over: &[AxisId]) -> impl Iterator<Item = &Weight> {
        self.sizes.iter().filter(|size| size.axes.iter().any(|axis| over.contains(axis)))
    }

    pub fn has_size_along(&self, axis: AxisId) -> bool {
        self.sizes_over(&[axis]).next().is_some()
    }

    /// What counts in a mean over these axes, as factors. Equal cells need none.
    pub fn mean_weights(&self, over: &[AxisId]) -> Vec<GridTable> {
        let own_sizes = |&id: &AxisId| {
            let axis = &self.axes[id];
            let sizes = (0..axis.len()).map(|i| axis.cell_size(i));
            (axis.spacing == Spacing::Uneven && !self.has_size_along(id))
                .then(|| GridTable::along(id, sizes.collect()))
        };
        let declared = self.sizes_over(over).chain(self.weight_over(over));
        over.iter()
            .filter_map(own_sizes)
            .chain(declared.map(|weight| weight.table.clone()))
            .collect()
    }

    /// The further factors in a mean or an integral over these axes, which the sample decides.
    pub fn sample_weights(&self, over: &[AxisId]) -> Vec<Arc<Term>> {
        let declared = self.sizes_over(over).chain(self.weight_over(over));
        declared.filter_map(|weight| weight.term.clone()).collect()
    }

    /// What counts in the accuracy of values on this extent, as factors from the grid and from the
    /// sample. Along an axis that the values lack, a weight is added up. Items all count alike.
    pub fn accuracy_weights(&self, extent: &Extent) -> (Vec<GridTable>, Vec<Arc<Term>>) {
        let axes: Vec<_> = extent.axes().filter(|_| self.weighs_accuracy).collect();
        let (mut tables, mut terms) = (vec![], vec![]);
        for weight in self.sizes_over(&axes).chain(self.weight_over(&axes)) {
            if weight.axes.iter().any(|&axis| self.axes[axis].is_items()) {
                continue;
            }
            let lacking = Vec::from_iter(weight.axes.iter().copied().filter(|&it| !extent.has(it)));
            tables.push(lacking.iter().fold(weight.table.clone(), |table, &axis| {
                table.fold(axis, 0.0, |sum, weight| sum + weight)
            }));
            terms.extend(weight.term.clone().map(|term| {
                let rest = term.extent.reduced(&lacking);
                match lacking.is_empty() {
                    true => term,
                    false => Term::new(TermKind::Reduce(Reduction::Sum, term, lacking), rest),
                }
            }));
        }
        (tables, terms)
    }

    /// Every predicted point along some axes, less the masked cells if the mask lies on them.
    pub fn extent(&self, axes: impl IntoIterator<Item = AxisId>) -> Extent {
        let whole = |axis: AxisId| (axis, self.axes[axis].predicted().collect());
        let extent = Extent { points: axes.into_iter().map(whole).collect(), ..Extent::default() };
        let conditions = Vec::from_iter(self.sample_mask_on(&extent));
        Extent { mask: self.mask_on(&extent).cloned(), conditions, ..extent }
    }

    pub fn field_extent(&self, field: FieldId) -> Extent {
        self.extent(self.fields[field].axes.iter().copied())
    }

    /// The mask, if the extent has all of its axes.
    pub fn mask_on(&self, extent: &Extent) -> Option<&GridTable> {
        self.mask.as_ref().filter(|mask| mask.axes().all(|axis| extent.has(axis)))
    }

    pub fn sample_mask_on(&self, extent: &Extent) -> Option<Condition> {
        let mask = self.sample_mask.clone().filter(|it| it.extent.axes().all(|it| extent.has(it)));
        mask.map(|term| Condition { term, text: None })
    }
}

/// Each cell's size, or a factor on it such as the cosine of latitude.
#[derive(Clone, Debug)]
pub struct Weight {
    pub table: GridTable,
    /// Present if the sample decides it, and the table is then 1.
    pub term: Option<Arc<Term>>,
    /// The axes over which it varies, of which there is at least one.
    pub axes: Vec<AxisId>,
    pub unit: Unit,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub name: String,
    /// Its axes, in the order of the declaration.
    pub axes: Vec<AxisId>,
    pub unit: Unit,
    /// False if it has no unit, and true even for `: 1`.
    pub declares_unit: bool,
    /// The model was given this field; it is no part of the answer.
    pub is_input: bool,
    /// For a vector's component: the vector's name and the component's index.
    pub component: Option<(String, usize)>,
    pub layout: Layout,
    /// Where the reference keeps the value, if not in `layout`.
    pub label: Option<FileLabel>,
}

impl Field {
    pub fn is_list(&self) -> bool {
        matches!(self.label, Some(FileLabel::List(_)))
    }

    /// The column of the samples table that holds it, if one does.
    pub fn column(&self) -> Option<&str> {
        if let Some(FileLabel::Column(name)) = &self.label { Some(name) } else { None }
    }
}

/// `stored "PATH[SLOTS]"`, resolved for one field.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Layout {
    pub dataset: String,
    pub slots: Vec<Slot>,
    /// A method has written it, so its fixed indices mean those very places.
    pub is_own: bool,
    /// What the study says that the values are in, whatever the file says.
    pub unit: Option<String>,
    /// Which of the object's `files` has the dataset, if not the reference. Artifacts pay no heed.
    pub file: Option<String>,
    /// The stored dimensions that are looked up by each frame's valid time, with their places.
    /// `slots` has the sample and the time axis in their stead, as an artifact does.
    pub looked_up: Vec<(usize, DatePart)>,
    /// The slot that holds an ensemble's members, whose mean is taken.
    pub members: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum DatePart {
    /// The whole of it.
    Date,
    Year,
    Season,
    Month,
    DayOfYear,
    Hour,
}

impl DatePart {
    pub const IN_LAYOUTS: [Self; 4] = [Self::Date, Self::Month, Self::DayOfYear, Self::Hour];
    pub const OF_STRATA: [Self; 4] = [Self::Season, Self::Month, Self::Hour, Self::Year];

    pub fn name(self) -> &'static str {
        match self {
            Self::Date => "date",
            Self::Year => "year",
            Self::Season => "season",
            Self::Month => "month",
            Self::DayOfYear => "dayofyear",
            Self::Hour => "hour",
        }
    }

    pub fn named(name: &str, among: [Self; 4]) -> Option<Self> {
        among.into_iter().find(|part| part.name() == name)
    }
}

impl Slot {
    pub fn index(&self) -> Option<usize> {
        if let Slot::Index(index) = *self { Some(index) } else { None }
    }
}

impl Layout {
    /// What a dataset's path holds where each sample has a group of its own.
    pub const SAMPLE: &str = "{sample}";

    /// A dataset's path without the `{file}/` that it starts with where each sample has a file.
    pub fn within_file(path: &str) -> &str {
        path.strip_prefix("{file}/").unwrap_or(path)
    }

    pub fn is_grouped(&self) -> bool {
        self.dataset.contains(Self::SAMPLE)
    }

    /// The layout of a file with many samples, where this one may describe a file with one.
    pub fn stacked(&self) -> Layout {
        let mut layout = self.clone();
        if !self.is_grouped() && !self.slots.contains(&Slot::Sample) {
            layout.slots.insert(0, Slot::Sample);
        }
        layout
    }

    /// The layout of an artifact that states none of its own.
    pub fn of_artifact(&self) -> Layout {
        Layout { file: None, looked_up: vec![], ..self.stacked() }
    }

    pub fn show(&self, axes: &[Axis]) -> String {
        let is_hidden = |slot: &Slot| match *slot {
            Slot::Axis(axis) => axes[axis].is_time,
            slot => slot == Slot::Sample,
        };
        let slots = self.slots.iter().enumerate();
        let slots = slots.filter(|(_, slot)| self.looked_up.is_empty() || !is_hidden(slot));
        let mut slots = Vec::from_iter(slots.map(|(at, slot)| match *slot {
            _ if self.members == Some(at) => "member".to_owned(),
            Slot::Sample => "sample".to_owned(),
            Slot::Axis(axis) => axes[axis].name.clone(),
            Slot::Index(index) => index.to_string(),
        }));
        self.looked_up.iter().for_each(|&(at, part)| slots.insert(at, part.name().to_owned()));
        format!("{}[{}]", self.dataset, slots.join(", "))
    }
}

/// What one dimension of a dataset holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Sample,
    Axis(AxisId),
    Index(usize),
}

/// Where a number comes from that no dataset holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileLabel {
    /// The part of the file's name that `{}` matches in this pattern.
    Name(String),
    Attribute(String),
    /// A column of the samples table.
    Column(String),
    /// A dataset of the indices of the items at which the field is 1.
    List(String),
}

impl fmt::Display for FileLabel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            FileLabel::Name(pattern) => write!(f, "the file's name, \"{pattern}\""),
            FileLabel::Attribute(name) => write!(f, "the attribute `{name}`"),
            FileLabel::List(path) => write!(f, "the list `{path}`"),
            FileLabel::Column(name) => write!(f, "the column `{name}` of the samples table"),
        }
    }
}

/// Cuts each stored trajectory into samples as long as the time axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Windows {
    pub first: usize,
    pub every: usize,
    /// Without a count, there are as many as fit.
    pub count: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Accuracy {
    pub metric: Metric,
    /// What is compared between artifact and reference: by default, every predicted field.
    pub of: Vec<Arc<Term>>,
    /// That of the first of those.
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Nrmse,
    RelativeL2,
    Vrmse,
    Rmse,
}

impl Metric {
    pub const ALL: [Metric; 4] = [Metric::Nrmse, Metric::RelativeL2, Metric::Vrmse, Metric::Rmse];

    pub fn name(self) -> &'static str {
        match self {
            Metric::Nrmse => "nrmse",
            Metric::RelativeL2 => "relative_l2",
            Metric::Vrmse => "vrmse",
            Metric::Rmse => "rmse",
        }
    }

    /// Whether it adds up the squared errors of all fields and frames, which then need one unit.
    pub fn pools_fields(self) -> bool {
        matches!(self, Metric::RelativeL2 | Metric::Rmse)
    }
}
