//! Random conditions on the grid: their text, and the cells that they hold.

use ndarray::Array4;

use super::schema::{Axes, Axis, Point, Schema, at};
use crate::support::dice::Dice;

#[derive(Clone)]
pub enum Region {
    /// Reversed ends cross the seam.
    Interval {
        axis: usize,
        ends: [f64; 2],
        closed: [bool; 2],
    },
    Beyond {
        axis: usize,
        sign: &'static str,
        value: f64,
    },
    Disc {
        axes: [usize; 2],
        centre: [f64; 2],
        radius: f64,
    },
    MapAbove(f64),
    And(Box<Region>, Box<Region>),
    Or(Box<Region>, Box<Region>),
    Not(Box<Region>),
}

/// A predicted point as a person would round it, or a value a little above one.
fn position(dice: &mut Dice, axis: &Axis) -> f64 {
    let i = axis.given + dice.below(axis.len() - axis.given);
    let offset = dice.pick([0.0, 0.0, 0.0002, -0.0002, 0.003, 0.2]);
    axis.points[i] + offset * axis.cell_size(i)
}

/// How far point `i` lies above a value: not at all within a thousandth of the spacing.
fn excess(axis: &Axis, i: usize, value: f64) -> f64 {
    let excess = axis.points[i] - value;
    if excess.abs() <= axis.cell_size(i) / 1000.0 { 0.0 } else { excess }
}

impl Region {
    /// One on some of these axes.
    pub fn random(dice: &mut Dice, schema: &Schema, axes: &Axes) -> Self {
        let id = *dice.pick(axes);
        let axis = &schema.axes[id];
        // One that mixed items with other axes could leave a row empty.
        let is_on_items = schema.items() == Some(id);
        let axes = &if is_on_items { [id].into() } else { schema.ordered(axes) };
        let part = |dice: &mut Dice| Box::new(Self::random(dice, schema, axes));
        match dice.below(14) {
            0 => Self::And(part(dice), part(dice)),
            1 | 2 => Self::Or(part(dice), part(dice)),
            3 | 4 => Self::Not(part(dice)),
            _ if is_on_items => Self::MapAbove(dice.between(0.1, 0.4)),
            5 => {
                let sign = dice.pick(["<", "<=", ">", ">=", "!="]);
                Self::Beyond { axis: id, sign, value: position(dice, axis) }
            }
            6..=8 if axes.len() > 1 => {
                let axes = [id, *dice.pick(axes.iter().filter(|&&other| other != id))];
                let centre = axes.map(|axis| position(dice, &schema.axes[axis]));
                Self::Disc { axes, centre, radius: dice.between(0.4, 1.5) }
            }
            9 | 10 if schema.map.as_ref().is_some_and(|(own, _)| own.is_subset(axes)) => {
                Self::MapAbove(dice.between(0.1, 0.4))
            }
            _ => {
                let mut ends = [position(dice, axis), position(dice, axis)];
                if ends[0] > ends[1] && !axis.periodic {
                    ends.reverse();
                }
                let mut closed = [dice.chance(0.8), dice.chance(0.8)];
                if dice.chance(0.2) {
                    let side = dice.below(2);
                    (ends[side], closed[side]) = ([-f64::INFINITY, f64::INFINITY][side], false);
                }
                Self::Interval { axis: id, ends, closed }
            }
        }
    }

    pub fn axes(&self, schema: &Schema) -> Axes {
        match self {
            Self::Interval { axis, .. } | Self::Beyond { axis, .. } => [*axis].into(),
            Self::Disc { axes, .. } => (*axes).into(),
            Self::MapAbove(_) => schema.map.as_ref().unwrap().0.clone(),
            Self::And(a, b) | Self::Or(a, b) => &a.axes(schema) | &b.axes(schema),
            Self::Not(a) => a.axes(schema),
        }
    }

    pub fn cells(&self, schema: &Schema) -> Array4<bool> {
        let shape = schema.shape(&self.axes(schema));
        Array4::from_shape_fn(shape, |point| self.holds(schema, point.into()))
    }

    fn holds(&self, schema: &Schema, point: Point) -> bool {
        let excess = |axis: usize, value| excess(&schema.axes[axis], point[axis], value);
        match self {
            &Self::Interval { axis, ends, closed } => {
                let [from, to] = ends.map(|end| excess(axis, end));
                let from = from > 0.0 || from == 0.0 && closed[0];
                let to = to < 0.0 || to == 0.0 && closed[1];
                if ends[0] <= ends[1] { from && to } else { from || to }
            }
            &Self::Beyond { axis, sign, value } => satisfies(sign, excess(axis, value), 0.0),
            Self::Disc { axes, centre, radius } => {
                let [x, y] =
                    [0, 1].map(|i| schema.axes[axes[i]].points[point[axes[i]]] - centre[i]);
                x.hypot(y) < *radius
            }
            Self::MapAbove(level) => at(&schema.map.as_ref().unwrap().1, point) > *level,
            Self::And(a, b) => a.holds(schema, point) && b.holds(schema, point),
            Self::Or(a, b) => a.holds(schema, point) || b.holds(schema, point),
            Self::Not(a) => !a.holds(schema, point),
        }
    }

    pub fn text(&self, schema: &Schema) -> String {
        let name = |axis: &usize| schema.axes[*axis].name;
        match self {
            Self::Interval { axis, ends: [low, high], closed } => {
                let open = if closed[0] { '[' } else { '(' };
                let close = if closed[1] { ']' } else { ')' };
                format!("{} in {open}{low}, {high}{close}", name(axis))
            }
            Self::Beyond { axis, sign, value } => format!("{} {sign} {value}", name(axis)),
            Self::Disc { axes: [x, y], centre: [a, b], radius } => {
                format!("({} - {a})^2 + ({} - {b})^2 < {radius}^2", name(x), name(y))
            }
            Self::MapAbove(level) => format!("m > {level}"),
            Self::And(a, b) => format!("({} and {})", a.text(schema), b.text(schema)),
            Self::Or(a, b) => format!("({} or {})", a.text(schema), b.text(schema)),
            Self::Not(a) => format!("not {}", a.text(schema)),
        }
    }
}

pub fn satisfies(sign: &str, a: f64, b: f64) -> bool {
    match sign {
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        "==" => a == b,
        "!=" => a != b,
        _ => unreachable!("`{sign}` is no comparison"),
    }
}
