//! Arrays that the caller holds, by field.

use std::fmt::Display;

use common::diagnostic::{Diagnostic, offer};
use common::{Encoding, StoredType};
use engine::{FloatView, Memory};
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

/// A field's name, its values, and how those were stored.
type Named<'a> = (String, FloatView<'a>, Encoding);

/// Some samples: one array for each field, with the samples first and then the field's axes in
/// the order of its declaration.
#[derive(Clone, Debug, Default)]
pub struct Arrays<'a> {
    fields: Vec<Named<'a>>,
    inputs: Vec<Named<'a>>,
}

impl<'a> Arrays<'a> {
    /// No fields yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a predicted field. Its time axis has every frame, or only the predicted ones.
    pub fn field<T: Float, D: Dimension>(self, name: &str, view: ArrayView<'a, T, D>) -> Self {
        self.with(name, false, T::view(view.into_dyn()), None)
    }

    /// Adds what the model was given: an `input` field, or the frames that `initial(h)` reads.
    ///
    /// Calibration takes these from the references, and judging from the predictions.
    pub fn input<T: Float, D: Dimension>(self, name: &str, view: ArrayView<'a, T, D>) -> Self {
        self.with(name, true, T::view(view.into_dyn()), None)
    }

    /// Without an `encoding`, the values were stored as they are.
    #[doc(hidden)]
    pub fn with(
        mut self,
        name: &str,
        is_input: bool,
        view: FloatView<'a>,
        encoding: Option<Encoding>,
    ) -> Self {
        let stored = if matches!(view, FloatView::Single(_)) {
            StoredType::Single
        } else {
            StoredType::Double
        };
        let named = (name.to_owned(), view, encoding.unwrap_or(Encoding::of(stored)));
        if is_input { &mut self.inputs } else { &mut self.fields }.push(named);
        self
    }

    pub(crate) fn len(&self) -> usize {
        let Some((_, first, _)) = self.all().next() else { return 0 };
        first.shape().first().copied().unwrap_or(0)
    }

    fn all(&self) -> impl Iterator<Item = &Named<'a>> {
        self.fields.iter().chain(&self.inputs)
    }

    /// A prediction's own copy of the given frames must not pass for the input.
    pub(super) fn inputs_only(&self) -> Self {
        Self { fields: vec![], inputs: self.inputs.clone() }
    }

    /// The predicted fields, if they fit the schema.
    #[doc(hidden)]
    pub fn answers<'s>(&'s self, schema: &'s Schema) -> Result<Memory<'s>, Diagnostic> {
        self.all().try_for_each(|(name, ..)| field_named(schema, name).map(drop))?;
        if self.inputs.iter().any(|(_, view, _)| view.shape().first() != Some(&self.len())) {
            return Err(misfit("The inputs and the fields differ in their number of samples."));
        }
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
        let mut fields = vec![None; schema.fields.len()];
        let mut encodings = vec![Encoding::default(); fields.len()];
        for &id in wanted {
            let field = &schema.fields[id];
            let whole = field.axes.iter().map(|&axis| schema.axes[axis].len()).collect_vec();
            // The predicted frames alone may be as many as the given ones, but are not those.
            let serves = |(_, view, _): &&Named| {
                !as_inputs || field.is_input || view.shape().iter().skip(1).eq(&whole)
            };
            let inputs = self.inputs.iter().filter(|_| as_inputs);
            let mut arrays = self.fields.iter().filter(serves).chain(inputs);
            let Some((_, view, encoding)) = arrays.rfind(|(name, ..)| *name == field.name) else {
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
            let axes = field.axes.iter().map(|&axis| lengths(&schema.axes[axis]));
            check_shape(field, view.shape(), &chain([[self.len(); 2]], axes).collect_vec())?;
            (fields[id], encodings[id]) = (Some(view.reborrow()), *encoding);
        }
        Ok(Memory { schema, fields, encodings, starts_at_zero: as_inputs })
    }
}

pub(super) fn field_named<'s>(schema: &'s Schema, name: &str) -> Result<&'s Field, Diagnostic> {
    schema.fields.iter().find(|field| field.name == name).ok_or_else(|| {
        let help = offer(name, schema.fields.iter().map(|field| &field.name), "fields");
        misfit(format!("The schema has no field `{name}`.")).help(help)
    })
}

/// `allowed` has the lengths that each dimension may have.
fn check_shape(field: &Field, shape: &[usize], allowed: &[[usize; 2]]) -> Result<(), Diagnostic> {
    let fits = allowed.iter().zip(shape).all(|(lengths, len)| lengths.contains(len));
    if fits && allowed.len() == shape.len() {
        return Ok(());
    }
    let found = shape.iter().join(", ");
    let needed = allowed.iter().map(|lengths| lengths.iter().dedup().join(" or ")).join(", ");
    Err(misfit(format!("`{}` has the shape ({found}), but needs ({needed}).", field.name)))
}

pub(crate) fn misfit(why: impl Display) -> Diagnostic {
    Diagnostic::error("arrays", "these arrays do not fit the schema").note(why)
}
