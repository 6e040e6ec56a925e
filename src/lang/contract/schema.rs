//! What an object's data are, and where they lie in a file.

use std::fmt;
use std::sync::Arc;

use common::diagnostic::Span;
use serde::Serialize;

use super::{Axis, AxisId, Extent, FieldId, GridTable, Term, Unit};

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub axes: Vec<Axis>,
    /// Each component of a vector is a field of its own, named like `velocity.x`.
    pub fields: Vec<Field>,
    /// 1 for the cells that count.
    pub mask: Option<GridTable>,
    pub weight: Option<Weight>,
    pub windows: Option<Windows>,
}

impl Schema {
    pub fn time(&self) -> Option<AxisId> {
        self.axes.iter().position(|axis| axis.is_time)
    }

    /// The fields that a method predicts.
    pub fn answers(&self) -> impl Iterator<Item = (FieldId, &Field)> {
        self.fields.iter().enumerate().filter(|(_, field)| !field.is_input)
    }

    /// The weight, if a reduction over these axes involves it.
    pub fn weight_over(&self, over: &[AxisId]) -> Option<&Weight> {
        self.weight.as_ref().filter(|weight| weight.axes.iter().any(|axis| over.contains(axis)))
    }

    /// Every predicted point along some axes, less the masked cells if the mask lies on them.
    pub fn extent(&self, axes: impl IntoIterator<Item = AxisId>) -> Extent {
        let whole = |axis: AxisId| (axis, self.axes[axis].predicted().collect());
        let extent = Extent { points: axes.into_iter().map(whole).collect(), ..Extent::default() };
        Extent { mask: self.mask_on(&extent).cloned(), ..extent }
    }

    pub fn field_extent(&self, field: FieldId) -> Extent {
        self.extent(self.fields[field].axes.iter().copied())
    }

    /// The mask, if the extent has all of its axes.
    pub fn mask_on(&self, extent: &Extent) -> Option<&GridTable> {
        self.mask.as_ref().filter(|mask| mask.axes().all(|axis| extent.has(axis)))
    }
}

/// A factor on each cell's size, such as the cosine of latitude.
#[derive(Clone, Debug)]
pub struct Weight {
    pub table: GridTable,
    /// The axes over which it varies, of which there is at least one.
    pub axes: Vec<AxisId>,
    pub unit: Unit,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// Its axes, in the order of the declaration.
    pub axes: Vec<AxisId>,
    pub unit: Unit,
    /// The model was given this field; it is no part of the answer.
    pub is_input: bool,
    /// For a vector's component: the vector's name and the component's index.
    pub component: Option<(String, usize)>,
    pub layout: Layout,
    /// Where the reference keeps the value, if not in `layout`.
    pub label: Option<FileLabel>,
}

/// `stored "PATH[SLOTS]"`, resolved for one field.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Layout {
    pub dataset: String,
    pub slots: Vec<Slot>,
}

impl Layout {
    /// What a dataset's path holds where each sample has a group of its own.
    pub const SAMPLE: &str = "{sample}";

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

    pub fn show(&self, axes: &[Axis]) -> String {
        let slots = self.slots.iter().map(|slot| match *slot {
            Slot::Sample => "sample".to_owned(),
            Slot::Axis(axis) => axes[axis].name.clone(),
            Slot::Index(index) => index.to_string(),
        });
        format!("{}[{}]", self.dataset, slots.collect::<Vec<_>>().join(", "))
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

/// A value that a whole file carries.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileLabel {
    /// The part of the file's name that `{}` matches in this pattern.
    Name(String),
    Attribute(String),
}

impl fmt::Display for FileLabel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            FileLabel::Name(pattern) => write!(f, "the file's name, \"{pattern}\""),
            FileLabel::Attribute(name) => write!(f, "the attribute `{name}`"),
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Nrmse,
    RelativeL2,
    Vrmse,
}

impl Metric {
    pub const ALL: [Metric; 3] = [Metric::Nrmse, Metric::RelativeL2, Metric::Vrmse];

    pub fn name(self) -> &'static str {
        match self {
            Metric::Nrmse => "nrmse",
            Metric::RelativeL2 => "relative_l2",
            Metric::Vrmse => "vrmse",
        }
    }
}
