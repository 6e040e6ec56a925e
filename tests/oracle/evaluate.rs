//! The plain evaluator. Every expression is worked out in full on the whole grid, with a hole at
//! each point that is given, masked or not selected. It shares no code with the crate.

use itertools::Itertools;
use ndarray::{Array4, indices};

use super::expression::Node;
use super::number::{MOOT, Number};
use super::reduce;
use super::region::satisfies;
use super::schema::{Axes, Kind, Point, Sample, Schema, at};

pub struct Grid {
    pub axes: Axes,
    pub cells: Array4<Option<Number>>,
}

impl Grid {
    pub fn at(&self, point: Point) -> Option<Number> {
        at(&self.cells, point)
    }

    fn beside(&self, mut point: Point, axis: usize, index: usize) -> Option<Number> {
        point[axis] = index;
        self.at(point)
    }
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub schema: &'a Schema,
    /// What is judged: a prediction, or the reference.
    pub answer: &'a Sample,
    /// Holds the inputs and the given frames.
    pub reference: &'a Sample,
}

impl Evaluator<'_> {
    /// None if some part of the expression has no point left, which the language refuses.
    pub fn coordinate(&self, expr: &Node) -> Option<Number> {
        self.evaluate(expr, false)?.at([0; 4])
    }

    pub fn evaluate(&self, expr: &Node, initial: bool) -> Option<Grid> {
        let schema = self.schema;
        let of = |operand: &Node| self.evaluate(operand, initial);
        let exact = |value: f64| Some(Number::exact(value));
        match expr {
            Node::Constant(value) => self.grid(Axes::new(), |_| exact(*value)),
            Node::Field(field) => self.field(*field, initial),
            Node::Coordinate(axis) => self.grid([*axis].into(), |p| Some(self.position(*axis, p))),
            Node::Map => {
                let (axes, values) = schema.map.as_ref().unwrap();
                self.grid(axes.clone(), |p| exact(at(values, p)))
            }
            Node::Inside(region) => {
                let cells = region.cells(schema);
                self.grid(region.axes(schema), |p| exact(at(&cells, p).into()))
            }
            Node::Initial(a) => self.evaluate(a, true),
            Node::Unary(function, a) => {
                let (a, function) = (of(a)?, unary(function));
                self.grid(a.axes.clone(), |p| a.at(p).map(function))
            }
            Node::Binary(sign, a, b) => {
                let (a, b) = (of(a)?, of(b)?);
                self.grid(&a.axes | &b.axes, |p| Some(binary(sign, a.at(p)?, b.at(p)?)))
            }
            Node::Within(a, low, high) => {
                let (a, [low, high]) = (of(a)?, [*low, *high].map(Number::exact));
                let within = |a| binary("and", binary(">=", a, low), binary("<", a, high));
                self.grid(a.axes.clone(), |p| a.at(p).map(within))
            }
            Node::Where(a, b, c) => {
                let (a, b, c) = (of(a)?, of(b)?, of(c)?);
                let axes = &(&a.axes | &b.axes) | &c.axes;
                self.grid(axes, |p| Some(choose(a.at(p)?, b.at(p)?, c.at(p)?)))
            }
            Node::Select(a, regions, points) => {
                let a = of(a)?;
                let regions = regions.iter().map(|region| region.cells(schema)).collect_vec();
                self.grid(&a.axes - &points.iter().map(|point| point.0).collect(), |mut p| {
                    points.iter().for_each(|&(axis, index, _)| p[axis] = index);
                    a.at(p).filter(|_| regions.iter().all(|cells| at(cells, p)))
                })
            }
            Node::Reduce { function, of: a, over, percent, .. } => {
                let a = of(a)?;
                self.grid(&a.axes - over, |p| {
                    let terms = self.behind(&a, over, p).into_iter();
                    let terms = terms.map(|(q, value)| (self.weight(function, &a, over, q), value));
                    reduce::apply(function, terms.collect(), *percent as f64 / 100.0)
                })
            }
            Node::First(condition, otherwise) => self.first(&of(condition)?, &of(otherwise)?),
            Node::Derivative(a, axis) => self.derivative(&of(a)?, *axis),
        }
    }

    fn grid(&self, axes: Axes, cell: impl Fn(Point) -> Option<Number>) -> Option<Grid> {
        let mask = self.schema.mask_over(&axes);
        let timed = self.schema.time().is_some_and(|time| axes.contains(&time));
        let cells = Array4::from_shape_fn(self.schema.shape(&axes), |point| {
            let point = point.into();
            let masked = mask.as_ref().is_some_and(|mask| !at(mask, point));
            if masked || timed && self.schema.is_given(point) { None } else { cell(point) }
        });
        cells.iter().any(Option::is_some).then_some(Grid { axes, cells })
    }

    fn field(&self, id: usize, initial: bool) -> Option<Grid> {
        let field = &self.schema.fields[id];
        let values = if initial || field.is_input { &self.reference[id] } else { &self.answer[id] };
        let time = self.schema.time().filter(|_| initial);
        self.grid(&field.set() - &time.into_iter().collect(), |mut point| {
            time.into_iter().for_each(|time| point[time] = self.schema.axes[time].given - 1);
            Some(Number::exact(at(values, point)))
        })
    }

    fn position(&self, axis: usize, point: Point) -> Number {
        Number::exact(self.schema.axes[axis].points[point[axis]]).rounded_at(2.0)
    }

    /// The points that a reduction gathers into one, with their values.
    pub fn behind(&self, grid: &Grid, over: &Axes, point: Point) -> Vec<(Point, Number)> {
        let along = indices(self.schema.shape(over))
            .into_iter()
            .map(|(a, b, c, d)| [point[0] + a, point[1] + b, point[2] + c, point[3] + d]);
        along.filter_map(|point| Some((point, grid.at(point)?))).collect()
    }

    fn weight(&self, function: &str, grid: &Grid, over: &Axes, point: Point) -> f64 {
        let schema = self.schema;
        let size = |&id: &usize| {
            let axis = &schema.axes[id];
            if function != "integral"
                || axis.periodic
                || matches!(axis.kind, Kind::Cells | Kind::Items)
            {
                return axis.cell_size(point[id]);
            }
            let neighbours = axis.neighbours(point[id]).into_iter().flatten();
            let counted = neighbours.filter(|&(j, _)| grid.beside(point, id, j).is_some());
            counted.map(|(_, distance)| distance.abs() / 2.0).sum()
        };
        let size: f64 = over.iter().map(size).product();
        if schema.weight.is_disjoint(over) {
            return size;
        }
        size * schema.weight_at(point)
    }

    fn derivative(&self, grid: &Grid, id: usize) -> Option<Grid> {
        self.grid(grid.axes.clone(), |point| {
            let own = grid.at(point)?;
            let sides = self.schema.axes[id].neighbours(point[id]).map(|side| {
                side.and_then(|(j, distance)| Some((grid.beside(point, id, j)?, distance)))
            });
            let [(before, a), (after, b)] = sides.map(|side| side.unwrap_or((own, 0.0)));
            let run = Number::exact(a + b).rounded();
            sides.iter().any(Option::is_some).then(|| binary("-", after, before).over(run))
        })
    }

    /// A condition that is undecidable in any frame leaves the time undecided.
    fn first(&self, condition: &Grid, otherwise: &Grid) -> Option<Grid> {
        let time = self.schema.time().unwrap();
        self.grid(&condition.axes - &[time].into(), |point| {
            let frames = self.behind(condition, &[time].into(), point);
            let found = frames.iter().find(|(_, holds)| holds.is(1.0));
            match found {
                _ if frames.is_empty() => None,
                _ if frames.iter().any(|(_, holds)| holds.is_moot()) => Some(MOOT),
                _ if frames.iter().any(|(_, holds)| holds.value.is_nan()) => {
                    Some(Number::exact(f64::NAN))
                }
                Some(&(point, _)) => Some(self.position(time, point)),
                None => otherwise.at(point),
            }
        })
    }
}

fn unary(function: &str) -> fn(Number) -> Number {
    match function {
        "-" => |a| a.map(|a| -a),
        "not" => |a| a.map(|a| 1.0 - a),
        "abs" => |a| a.map(f64::abs),
        "sqrt" => |a| a.map(f64::sqrt),
        "log" => |a| a.map(f64::ln).rounded(),
        "log10" => |a| a.map(f64::log10).rounded(),
        "exp" => |a| a.map(f64::exp).rounded(),
        "sin" => |a| if a.slack > 0.1 { MOOT } else { a.map(f64::sin).rounded() },
        "cos" => |a| if a.slack > 0.1 { MOOT } else { a.map(f64::cos).rounded() },
        _ => unreachable!("there is no `{function}`"),
    }
}

fn binary(sign: &str, a: Number, b: Number) -> Number {
    match sign {
        "+" => a.zip(b, |a, b| a + b),
        "-" => a.zip(b, |a, b| a - b),
        "*" => a.zip(b, |a, b| a * b),
        "/" => a.over(b),
        "^" if b.value < 0.0 && a.value.abs() <= a.slack => MOOT,
        "^" => {
            a.zip(b, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.powf(b) }).rounded()
        }
        "and" if a.is(0.0) || b.is(0.0) => Number::exact(0.0),
        "and" => a.zip(b, |a, b| a * b),
        "or" if a.is(1.0) || b.is(1.0) => Number::exact(1.0),
        "or" => a.zip(b, |a, b| a + b),
        _ => a.compare(b, |a, b| satisfies(sign, a, b)),
    }
}

fn choose(condition: Number, yes: Number, no: Number) -> Number {
    match condition.value {
        1.0 => yes,
        0.0 => no,
        _ => condition,
    }
}
