//! Reads each mesh whose sizes or normals a claim uses, and tells which way the normals point.

use std::sync::Arc;

use common::diagnostic::Diagnostic;
use engine::{Mesh, Source};
use lang::contract::Geometry;
use lang::plan::{Derived, Plan};
use rayon::prelude::*;

use crate::data::{Files, bad_inputs};
use crate::study::Subject;

/// For each closed surface a remark, or an error on the first of the `samples` that differs.
pub(super) fn check(subject: &Subject, samples: &[usize]) -> Vec<Diagnostic> {
    let (schema, reference) = (&subject.object.schema, &subject.reference);
    let (plan, catalogue) =
        (Plan::of_object(&subject.object), subject.inputs.as_ref().unwrap_or(reference));
    let files = Files::inputs(catalogue, reference, schema);
    let of_axis = |id: usize| {
        let (axis, kind) = (&schema.axes[id], schema.axes[id].mesh.as_ref()?.kind);
        let uses = |part: Geometry| {
            let derived = Some(Derived::Geometry(part));
            plan.fields.iter().any(|field| field.axes == [id] && field.derived == derived)
        };
        let has_normals = (0..3).map(Geometry::Normal).any(uses);
        let is_used = has_normals || uses(Geometry::Size);
        let check = |mesh: Arc<Mesh>| {
            if has_normals {
                mesh.normals(0, kind).map(drop)
            } else {
                mesh.sizes(false, kind).map(drop)
            }
        };
        let fault = |&sample: &usize| {
            let fault = files.mesh(id, sample).and_then(check).err()?;
            let holder = axis.file.as_ref().map_or(catalogue, |name| &reference.others[name]);
            let path = holder.path_of(holder.position_of(reference, sample).unwrap_or(0));
            Some(bad_inputs(path, format!("sample {}: {fault}", reference.ids[sample])))
        };
        let remark = kind.is_outward.map(|is_outward| {
            let (name, side) = (&axis.name, if is_outward { "out" } else { "in" });
            let object = &subject.object.name;
            let title =
                format!("`{name}` of `{object}` encloses a body, and its normals point {side}");
            let sign = if is_outward { "-" } else { "" };
            let force = format!("`integral({sign}p * {name}.nx)`");
            Diagnostic::remark("normals", title)
                .note(format!("A pressure p from outside pushes it along x with {force}."))
        });
        let faulty = is_used.then(|| samples.par_iter().find_map_first(fault)).flatten();
        faulty.or(remark.filter(|_| axis.mesh.as_ref().is_some_and(|it| !it.is_of_nodes)))
    };
    schema.items().filter_map(of_axis).collect()
}
