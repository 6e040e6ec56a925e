//! Arrays that the caller holds, by field.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, listing, offer};
use common::{Encoding, StoredType};
use engine::{FloatView, Memory, Mesh};
use itertools::{Itertools, chain};
use lang::contract::{Axis, Field, FieldId, Schema};
use ndarray::{ArrayView, ArrayViewD, Dimension};

/// `f32` or `f64`.
pub trait Float: sealed::Float {}
impl Float for f32 {}
impl Float for f64 {}

#[allow(private_interfaces, reason = "nothing outside the crate can name this trait")]
mod sealed {
    use super::{ArrayViewD, FloatView};

    pub trait Float: Sized {
        fn view(view: ArrayViewD<Self>) -> FloatView;
    }

    impl Float for f32 {
        fn view(view: ArrayViewD<f32>) -> FloatView {
            FloatView::Single(view)
        }
    }

    impl Float for f64 {
        fn view(view: ArrayViewD<f64>) -> FloatView {
            FloatView::Double(view)
        }
    }
}

/// A field's name, one array for all its samples or one for each, and how those were stored.
type Named<'a> = (String, Vec<FloatView<'a>>, Encoding);

fn samples_in(views: &[FloatView]) -> usize {
    views.iter().map(|view| view.shape().first().copied().unwrap_or(0)).sum()
}

/// Some samples: one array for each field, with the samples first and then the field's axes in
/// the order of its declaration.
#[derive(Clone, Debug, Default)]
pub struct Arrays<'a> {
    fields: Vec<Named<'a>>,
    inputs: Vec<Named<'a>>,
    /// By the name of an axis, or under `mesh`: one for all samples, or one for each.
    #[doc(hidden)]
    pub meshes: BTreeMap<String, Vec<Arc<Mesh>>>,
}

impl<'a> Arrays<'a> {
    /// No fields yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a predicted field. Its time axis has every frame, or only the predicted ones.
    pub fn field<T: Float, D: Dimension>(self, name: &str, view: ArrayView<'a, T, D>) -> Self {
        self.with(name, false, vec![T::view(view.into_dyn())], None)
    }

    /// Adds what the model was given: an `input` field, or the frames that `initial(h)` reads.
    ///
    /// Calibration takes these from the references, and judging from the predictions.
    pub fn input<T: Float, D: Dimension>(self, name: &str, view: ArrayView<'a, T, D>) -> Self {
        self.with(name, true, vec![T::view(view.into_dyn())], None)
    }

    /// Without an `encoding`, the values were stored as they are.
    #[doc(hidden)]
    pub fn with(
        mut self,
        name: &str,
        is_input: bool,
        views: Vec<FloatView<'a>>,
        encoding: Option<Encoding>,
    ) -> Self {
        let stored = if matches!(views.first(), Some(FloatView::Single(_))) {
            StoredType::Single
        } else {
            StoredType::Double
        };
        let named = (name.to_owned(), views, encoding.unwrap_or(Encoding::of(stored)));
        if is_input { &mut self.inputs } else { &mut self.fields }.push(named);
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.all().next().map_or(0, |(_, views, _)| samples_in(views))
    }

    /// The meshes of an axis. Those of another axis of the same mesh serve too.
    pub(super) fn meshes_of(&self, axis: &Axis, schema: &Schema) -> Option<&[Arc<Mesh>]> {
        let (alike, others): (Vec<_>, Vec<_>) =
            schema.axes.iter().filter(|it| it.mesh.is_some()).partition(|it| it.has_mesh_of(axis));
        let plain = (others.is_empty() && !alike.is_empty()).then_some("mesh");
        let mut names = alike.iter().map(|it| it.name.as_str()).chain(plain);
        names.find_map(|name| self.meshes.get(name)).map(Vec::as_slice)
    }

    fn check_meshes(&self, schema: &Schema) -> Result<(), Diagnostic> {
        let used = schema.axes.iter().filter_map(|axis| self.meshes_of(axis, schema)).collect_vec();
        for (name, meshes) in &self.meshes {
            if name == "mesh"
                && !used.iter().any(|it| std::ptr::eq(*it, &meshes[..]))
                && self.meshes.len() == 1
            {
                let axes = schema.axes.iter().filter(|it| it.mesh.is_some()).map(|it| &it.name);
                let help = format!("give each under the name of its axis: {}", listing(axes));
                return Err(misfit("The schema has several meshes.").help(help));
            } else if ![1, self.len()].contains(&meshes.len()) {
                let (meshes, samples) = (meshes.len(), self.len());
                return Err(misfit(format!("`{name}` has {meshes} meshes for {samples} samples.")));
            }
        }
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &Named<'a>> {
        self.fields.iter().chain(&self.inputs)
    }

    /// A prediction's own copy of the given frames must not pass for the input.
    pub(super) fn inputs_only(&self) -> Self {
        Self { fields: vec![], ..self.clone() }
    }

    /// The predicted fields, if they fit the schema.
    #[doc(hidden)]
    pub fn answers<'s>(&'s self, schema: &'s Schema) -> Result<Memory<'s>, Diagnostic> {
        self.all().try_for_each(|(name, ..)| field_named(schema, name).map(drop))?;
        if self.inputs.iter().any(|(_, views, _)| samples_in(views) != self.len()) {
            return Err(misfit("The inputs and the fields differ in their number of samples."));
        }
        self.check_meshes(schema)?;
        let wanted = schema.answers().map(|(field, _)| field).collect_vec();
        self.memory(schema, &wanted, false)
    }

    /// The `wanted` fields, as they were predicted or as the model was given them.
    pub(super) fn memory<'s>(
        &'s self,
        schema: &'s Schema,
        wanted: &[FieldId],
        as_inputs: bool,
    ) -> Result<Memory<'s>, Diagnostic> {
        let mut fields = vec![vec![]; schema.fields.len()];
        let mut encodings = vec![Encoding::default(); fields.len()];
        for &id in wanted {
            let field = &schema.fields[id];
            let whole = field.axes.iter().map(|&axis| schema.axes[axis].len()).collect_vec();
            let has_given = field.axes.iter().any(|&axis| schema.axes[axis].given > 0);
            // The predicted frames alone may be as many as the given ones, but are not those.
            let serves = |(_, views, _): &&Named| {
                let is_on_items = field.axes.iter().any(|&axis| schema.axes[axis].is_items());
                let is_whole = |view: &FloatView| view.shape().iter().skip(1).eq(&whole);
                !as_inputs
                    || field.is_input
                    || is_on_items && !has_given
                    || views.iter().all(is_whole)
            };
            let inputs = self.inputs.iter().filter(|_| as_inputs);
            let mut arrays = self.fields.iter().filter(serves).chain(inputs);
            let Some((_, views, encoding)) = arrays.rfind(|(name, ..)| *name == field.name) else {
                let help = match as_inputs {
                    true => "the claim reads it as the model was given it; add it to the inputs",
                    false => "give an array for every predicted field",
                };
                return Err(misfit(format!("There is no array for `{}`.", field.name)).help(help));
            };
            // Each dimension may be whole, or hold only the frames that matter.
            let lengths = |axis: &Axis| match as_inputs {
                true if axis.given > 0 && !field.is_input => [axis.len(), axis.given],
                true => [axis.len(); 2],
                false => [axis.len(), axis.predicted().len()],
            };
            let axes = field.axes.iter().map(|&axis| &schema.axes[axis]);
            let axes = axes.map(|axis| (!axis.is_items()).then(|| lengths(axis)));
            let rows =
                if samples_in(views) == self.len() && views.len() > 1 { 1 } else { self.len() };
            let allowed = chain([Some([rows; 2])], axes).collect_vec();
            views.iter().try_for_each(|view| check_shape(field, view.shape(), &allowed))?;
            (fields[id], encodings[id]) =
                (views.iter().map(FloatView::reborrow).collect(), *encoding);
        }
        let meshes =
            schema.items().filter_map(|id| Some((id, self.meshes_of(&schema.axes[id], schema)?)));
        Ok(Memory {
            schema,
            fields,
            meshes: meshes.collect(),
            encodings,
            starts_at_zero: as_inputs,
        })
    }
}

pub(super) fn field_named<'s>(schema: &'s Schema, name: &str) -> Result<&'s Field, Diagnostic> {
    schema.fields.iter().find(|field| field.name == name).ok_or_else(|| {
        let help = offer(name, schema.fields.iter().map(|field| &field.name), "fields");
        misfit(format!("The schema has no field `{name}`.")).help(help)
    })
}

/// `allowed` has the lengths that each dimension may have, unless it may have any.
fn check_shape(
    field: &Field,
    shape: &[usize],
    allowed: &[Option<[usize; 2]>],
) -> Result<(), Diagnostic> {
    let fits =
        allowed.iter().zip(shape).all(|(lengths, len)| lengths.is_none_or(|it| it.contains(len)));
    if fits && allowed.len() == shape.len() {
        return Ok(());
    }
    let found = shape.iter().join(", ");
    let show = |lengths: [usize; 2]| lengths.iter().dedup().join(" or ");
    let needed = allowed.iter().map(|lengths| lengths.map_or("any".into(), show)).join(", ");
    Err(misfit(format!("`{}` has the shape ({found}), but needs ({needed}).", field.name)))
}

pub(crate) fn misfit(why: impl Display) -> Diagnostic {
    Diagnostic::error("arrays", "these arrays do not fit the schema").note(why)
}
