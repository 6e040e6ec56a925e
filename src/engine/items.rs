//! How many items a sample has, and the inputs that are worked out for them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use common::{Encoding, Optional, ReadError, ReadResult, StoredType};
use lang::contract::{AxisId, FieldId, GridRegion};
use lang::plan::{Derived, Origin, Plan, PlannedItems};

use crate::mesh::{Mesh, extend_indices, out_of_range};
use crate::source::row_major;
use crate::{ChunkLayout, Placement, Shared, Source, Values};

/// For each of a plan's axes of items: its length if that is known, and what has told it.
#[derive(Clone)]
pub struct Lengths(Vec<Option<(usize, String)>>);

impl Lengths {
    /// Those that a sample's inputs and reference agree on.
    pub fn of(plan: &Plan, shared: Shared, sample: usize) -> Result<Self, (Origin, ReadError)> {
        let sources = [(Origin::Input, shared.inputs), (Origin::Reference, shared.reference)];
        let mut sources =
            sources.into_iter().filter_map(|(origin, source)| Some((origin, source?)));
        sources.try_fold(Self(vec![None; plan.items.len()]), |known, (origin, source)| {
            known.and(plan, origin, source, sample).map_err(|fault| (origin, fault))
        })
    }

    /// An axis that nothing read lies on may have any length.
    pub(crate) fn numbers(&self) -> Vec<usize> {
        self.0.iter().map(|known| known.as_ref().map_or(1, |(len, _)| *len)).collect()
    }

    /// Learns from the arrays of one origin, which must agree with all that is known.
    pub fn and(
        mut self,
        plan: &Plan,
        origin: Origin,
        source: &dyn Source,
        sample: usize,
    ) -> ReadResult<Self> {
        let (fields, whose) = match origin {
            Origin::Input => (plan.reads(Origin::Input), "the input "),
            Origin::Reference => (plan.reads(Origin::Answer), "the reference's "),
            Origin::Answer => (plan.reads(Origin::Answer), ""),
        };
        for (PlannedItems { axis, name, mesh }, known) in plan.items.iter().zip(&mut self.0) {
            if origin == Origin::Input && mesh.is_some() {
                *known = source.mesh_len(*axis, sample)?.map(|len| (len, "the mesh".to_owned()));
            }
            for &id in &fields {
                let field = &plan.fields[id];
                if field.derived.is_some() || !field.axes.contains(axis) {
                    continue;
                }
                let (len, field) = (source.field_len(id, *axis, sample)?, &field.name);
                let (wanted, holder) = known.get_or_insert((len, format!("{whose}`{field}`")));
                if len != *wanted {
                    return Err(ReadError::of_sample(format!(
                        "`{field}` has {len} values along `{name}`, but {holder} has {wanted}"
                    )));
                }
            }
            if let Some((0, holder)) = known {
                return Err(ReadError::of_sample(format!("{holder} has nothing along `{name}`")));
            }
        }
        Ok(self)
    }
}

/// An artifact that brings a mesh of its own must have each item where the sample's mesh has it.
pub(crate) fn check_places(
    plan: &Plan,
    shared: Shared,
    artifact: &dyn Source,
    sample: usize,
) -> ReadResult<()> {
    let Some(known) = shared.inputs.or(shared.reference) else { return Ok(()) };
    for PlannedItems { axis, name, mesh } in &plan.items {
        let is_predicted =
            plan.reads(Origin::Answer).iter().any(|&id| plan.fields[id].axes.contains(axis));
        let Some((of_axis, _)) = mesh.as_ref().filter(|_| is_predicted) else { continue };
        let len =
            |source: &dyn Source| source.mesh_len(*axis, sample).optional().map(Option::flatten);
        let own = len(artifact)?;
        if own.is_none() || own != len(known)? {
            continue;
        }
        // A fault in the sample's own mesh is not the artifact's, and shows where that mesh is needed.
        let Some(wanted) = known.mesh(*axis, sample).optional()? else { continue };
        if let Some(item) = wanted.first_moved(&*artifact.mesh(*axis, sample)?, of_axis.is_of_nodes)
        {
            return Err(ReadError::of_sample(format!(
                "item {item} of `{name}` lies elsewhere than in the sample's mesh, so its own mesh \
                 is renumbered, deformed or of another design"
            )));
        }
    }
    Ok(())
}

/// The inputs of samples with a plan's lengths, along with their geometry and their lists.
pub(crate) struct WithDerived<'a> {
    plan: &'a Plan,
    inputs: &'a dyn Source,
    /// By axis and sample, so that all methods and claims share each.
    meshes: Mutex<HashMap<(AxisId, usize), Arc<Mesh>>>,
}

impl<'a> WithDerived<'a> {
    pub fn new(plan: &'a Plan, inputs: &'a dyn Source) -> Self {
        Self { plan, inputs, meshes: Mutex::default() }
    }

    pub fn forget_meshes(&self) {
        self.meshes.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    fn items(&self, field: FieldId) -> &PlannedItems {
        let on_field = |items: &&PlannedItems| self.plan.fields[field].axes.contains(&items.axis);
        self.plan.items.iter().find(on_field).expect("what is derived lies on items")
    }

    fn kept_mesh(&self, axis: AxisId, sample: usize) -> ReadResult<Arc<Mesh>> {
        let mut meshes = self.meshes.lock().unwrap_or_else(PoisonError::into_inner);
        let known = meshes.get(&(axis, sample)).cloned();
        let mesh = known.map_or_else(|| self.inputs.mesh(axis, sample), Ok)?;
        Ok(meshes.entry((axis, sample)).or_insert(mesh).clone())
    }

    fn mark(&self, field: FieldId, sample: usize, first: usize, out: &mut [f64]) -> ReadResult<()> {
        let (what, items) =
            (format!("the list of `{}`", self.plan.fields[field].name), self.items(field));
        let (mut indices, len) = (vec![], self.plan.axes[items.axis].len());
        extend_indices(&mut indices, &self.inputs.list(field, sample)?, &what)?;
        if len > 2 && indices.len() == len && indices.iter().all(|&index| index < 2) {
            let why = format!("{what} has a 0 or a 1 for each item; read it with `stored`");
            return Err(ReadError::of_sample(why));
        }
        out.fill(0.0);
        for index in indices.into_iter().map(|index| index as usize) {
            if index >= len {
                return Err(out_of_range(&what, index, len, &format!("along `{}`", items.name)));
            } else if let Some(mark) = index.checked_sub(first).and_then(|at| out.get_mut(at)) {
                *mark = 1.0;
            }
        }
        Ok(())
    }
}

impl Source for WithDerived<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.inputs.chunk_layout()
    }

    fn place(&self, sample: usize) -> (usize, usize) {
        self.inputs.place(sample)
    }

    fn encoding(&self, field: FieldId, sample: usize) -> ReadResult<Encoding> {
        let is_single = match &self.plan.fields[field].derived {
            None => return self.inputs.encoding(field, sample),
            Some(Derived::Geometry(_)) if let Some((mesh, first)) = &self.items(field).mesh => {
                mesh.is_of_nodes && self.kept_mesh(*first, sample)?.is_single()
            }
            _ => false,
        };
        Ok(Encoding::of(if is_single { StoredType::Single } else { StoredType::Double }))
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        let Some(derived) = &self.plan.fields[field].derived else {
            return self.inputs.read(field, samples, region, into);
        };
        let PlannedItems { axis, mesh, .. } = self.items(field);
        let items = &region[*axis];
        let room = into.room::<f64>(samples.len() * items.len());
        for (&sample, out) in samples.iter().zip(room.chunks_mut(items.len())) {
            match (derived, mesh) {
                (Derived::Geometry(part), Some((of_axis, first))) => {
                    let on = (of_axis.is_of_nodes, of_axis.kind);
                    self.kept_mesh(*first, sample)?.fill(part, on, items.clone(), out)?
                }
                _ => self.mark(field, sample, items.start, out)?,
            }
        }
        Ok(vec![Placement {
            field,
            offset: 0,
            strides: row_major([(*axis, items.len())].into_iter()),
        }])
    }
}
