//! A field on a flat mesh or a surface, laid over square pixels so that any mesh gives a small file.

use common::{ReadError, ReadResult, file_error};
use engine::{Mesh, Source, read_array};
use itertools::{Itertools, iproduct};
use lang::contract::{AxisId, COORDINATES, FieldId, GridRegion};
use lang::plan::Footprint;
use ndarray::Array2;

use super::picture::{Cell, DrawingRequest, Picture};

/// Along the longer side.
const PIXELS: f64 = 240.0;

pub(super) fn picture(
    request: &DrawingRequest,
    footprint: &Footprint,
    field: FieldId,
    id: AxisId,
) -> ReadResult<Picture> {
    let (schema, sample) = (request.schema, request.sample);
    let (axis, mut name) = (&schema.axes[id], schema.fields[field].name.clone());
    let on = axis.mesh.as_ref().ok_or_else(|| file_error!("`{}` has no mesh", axis.name))?;
    let mesh = request.inputs.mesh(id, sample)?;
    if mesh.kind().dimension == 3 {
        return Err(file_error!(
            "`{name}` lies in a solid, and only flat meshes and surfaces are drawn"
        ));
    }
    let mut region: GridRegion = std::array::from_fn(|_| 0..1);
    for &other in schema.fields[field].axes.iter().filter(|&&other| other != id) {
        let mut read =
            footprint.frames().into_iter().filter(|it| it.field == field && it.inside > 0.0);
        let last = read.next_back().and_then(|it| it.index).filter(|_| schema.axes[other].is_time);
        let index = last.unwrap_or(schema.axes[other].given);
        region[other] = index..index + 1;
        name += &format!(" at {} = {}", schema.axes[other].name, schema.axes[other].show(index));
    }
    region[id] = 0..mesh.len(on.is_of_nodes);
    let read = |source: &dyn Source, whose: &str| {
        let len = source.field_len(field, id, sample)?;
        if len != region[id].len() {
            let why = format!("the {whose} has {len} values, and the mesh {}", region[id].len());
            return Err(ReadError::of_sample(why));
        }
        read_array(source, field, sample, &region, &[id])
    };
    let (prediction, reference) =
        (read(request.prediction, "prediction")?, read(request.reference, "reference")?);

    let mut canvas = Canvas::over(&mesh);
    for (index, corners) in (0..mesh.len(false)).filter_map(|it| Some((it, mesh.outline(it)?))) {
        let items = if on.is_of_nodes { &corners[..] } else { &[index] };
        let cells = items.iter().map(|&at| Cell::of_values(prediction[at], reference[at]));
        canvas.paint(
            &corners.iter().map(|&at| mesh.points()[at]).collect_vec(),
            &cells.collect_vec(),
        );
    }
    let [across, up, depth] = canvas.axes;
    let seen_from = format!("The surface is seen from the side of greater {}.", COORDINATES[depth]);
    let edges = |side: usize| {
        (0..=canvas.pixels.shape()[side])
            .map(|at| canvas.origin[side] + at as f64 * canvas.step)
            .collect()
    };
    Ok(Picture {
        name,
        notes: Vec::from_iter((!mesh.is_flat_along(depth)).then_some(seen_from)),
        axes: [across, up].map(|along| (COORDINATES[along].to_owned(), axis.unit.clone())).into(),
        is_to_scale: true,
        edges: vec![edges(0), edges(1)],
        cells: canvas.pixels.map(|pixel| pixel.map_or(Cell::OUTSIDE, |(_, cell)| cell)),
    })
}

struct Canvas {
    /// The coordinates that run across, up, and towards the reader.
    axes: [usize; 3],
    origin: [f64; 2],
    step: f64,
    /// Each with how near it is.
    pixels: Array2<Option<(f64, Cell)>>,
}

impl Canvas {
    /// It looks along the coordinate in which the mesh is thinnest.
    fn over(mesh: &Mesh) -> Self {
        let [low, high] = mesh.bounds();
        let extent = |along: usize| high[along] - low[along];
        let depth = (0..3).rev().min_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or(2);
        let axes = [[1, 2, 0], [0, 2, 1], [0, 1, 2]][depth];
        let longest = extent(axes[0]).max(extent(axes[1])).max(f64::MIN_POSITIVE);
        // A panel is neither much flatter nor much taller than it is wide.
        let sides = [extent(axes[0]).max(longest / 1.5), extent(axes[1]).max(0.4 * longest)];
        let step = longest / PIXELS;
        let shape = sides.map(|side| (side / step).min(PIXELS) as usize + 3);
        let origin = |side: usize| {
            low[axes[side]].midpoint(high[axes[side]]) - shape[side] as f64 * step / 2.0
        };
        Self { axes, origin: [origin(0), origin(1)], step, pixels: Array2::from_elem(shape, None) }
    }

    /// A segment or a polygon, with one value or one for each corner. A pixel takes the nearest corner's.
    fn paint(&mut self, corners: &[[f64; 3]], cells: &[Cell]) {
        let at = |point: &[f64; 3]| {
            [0, 1].map(|side| (point[self.axes[side]] - self.origin[side]) / self.step)
        };
        let points = corners.iter().map(at).collect_vec();
        let nearness =
            corners.iter().map(|it| it[self.axes[2]]).sum::<f64>() / corners.len() as f64;
        let range = |side: usize| {
            let (low, high) =
                points.iter().map(|it| it[side]).minmax().into_option().unwrap_or_default();
            (low - 1.0) as usize..((high + 2.0) as usize).min(self.pixels.shape()[side])
        };
        let sides = || points.iter().zip(points.iter().cycle().skip(1));
        for (i, j) in iproduct!(range(0), range(1)) {
            let [x, y] = [i as f64 + 0.5, j as f64 + 0.5];
            let distance = |[a, b]: [f64; 2]| (a - x).hypot(b - y);
            let crosses = |(a, b): &(&[f64; 2], &[f64; 2])| {
                (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            };
            let is_covered = match points[..] {
                [a, b] => {
                    let [dx, dy] = [b[0] - a[0], b[1] - a[1]];
                    let share =
                        (((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
                    distance([a[0] + share * dx, a[1] + share * dy]) <= 1.5
                }
                _ => sides().filter(crosses).count() % 2 == 1,
            };
            if !is_covered && points[0].map(|it| it as usize) != [i, j] {
                continue;
            }
            let nearest =
                points.iter().position_min_by(|a, b| distance(**a).total_cmp(&distance(**b)));
            let cell = cells[nearest.unwrap_or(0).min(cells.len() - 1)];
            // Among cells that are as near, the largest error shows, so that no spike is hidden.
            let is_hidden = self.pixels[(i, j)].is_some_and(|(other, known)| {
                other > nearness + self.step
                    || other > nearness - self.step && known.interest() > cell.interest()
            });
            if !is_hidden {
                self.pixels[(i, j)] = Some((nearness, cell));
            }
        }
    }
}
