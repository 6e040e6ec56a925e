//! Random schemas, and samples for them.

use std::collections::BTreeSet;

use itertools::Itertools;
use ndarray::Array4;

use super::region::Region;
use crate::support::dice::Dice;

pub type Axes = BTreeSet<usize>;
/// An index for each axis of a schema, and then zeros.
pub type Point = [usize; 4];
/// Values with one dimension for each axis of a schema, of length 1 where they do not vary.
pub type Values = Array4<f64>;
/// By field.
pub type Sample = Vec<Values>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cells,
    Nodes,
    Points,
    /// Its `points` are the items' sizes, and the map is an input on it.
    Items,
}

#[derive(Clone)]
pub struct Axis {
    pub name: &'static str,
    pub kind: Kind,
    pub periodic: bool,
    pub given: usize,
    pub stride: usize,
    /// The coordinates before the stride.
    pub stored: Vec<f64>,
    pub points: Vec<f64>,
    /// The signed spacing of an even axis.
    pub step: f64,
    ends: [f64; 2],
}

#[derive(Clone)]
pub struct Field {
    pub name: &'static str,
    /// In the order of the declaration.
    pub axes: Vec<usize>,
    pub is_input: bool,
}

#[derive(Clone)]
pub struct Schema {
    pub axes: Vec<Axis>,
    pub fields: Vec<Field>,
    /// The map `m`, with its axes.
    pub map: Option<(Axes, Values)>,
    /// The cells that count.
    pub mask: Option<Region>,
    /// The weight is 2 + cos(sum of these coordinates), if there are any.
    pub weight: Axes,
    pub metric: &'static str,
}

#[derive(Clone, Copy)]
pub struct Options {
    /// About how many values a field has, if it is to be large.
    pub size: Option<usize>,
    /// Whether to use what only a study has: strides, `points` axes and maps.
    pub study: bool,
    /// Whether the first axis of space is one of items.
    pub items: bool,
}

impl Axis {
    fn random(dice: &mut Dice, name: &'static str, len: usize, options: Options) -> Self {
        let is_time = name == "t";
        let kind = match dice.below(3) {
            _ if options.items && name == "x" => Kind::Items,
            0 if options.study && len > 1 => Kind::Points,
            1 if len > 1 => Kind::Nodes,
            _ if is_time && len > 1 && dice.chance(0.7) => Kind::Nodes,
            _ => Kind::Cells,
        };
        let periodic = !is_time && matches!(kind, Kind::Cells | Kind::Nodes) && dice.chance(0.35);
        let strided = options.study && options.size.is_none() && dice.chance(0.3);
        let stride = if strided { dice.pick([2, 3]) } else { 1 };
        let n = len * stride - if periodic { 0 } else { dice.below(stride) };
        let mut ends = [dice.pick([-1.5, -0.3, 0.0, 0.2]), dice.pick([0.9, 1.0, 2.5])];
        if !is_time && dice.chance(0.25) {
            ends.reverse();
        }
        let step = (ends[1] - ends[0]) / (n - usize::from(kind != Kind::Cells)) as f64;
        let mut offset = || match kind {
            Kind::Cells => 0.5,
            Kind::Nodes | Kind::Items => 0.0,
            Kind::Points => dice.between(-0.3, 0.3),
        };
        let stored = (0..n).map(|i| ends[0] + (i as f64 + offset()) * step).collect_vec();
        let points = stored.iter().copied().step_by(stride).collect();
        let given = if is_time { dice.below(len.min(4)) } else { 0 };
        Self {
            name,
            kind,
            periodic,
            given,
            stride,
            stored,
            points,
            step: step * stride as f64,
            ends,
        }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// The index before and the index after, each with its signed distance along the axis.
    pub fn neighbours(&self, i: usize) -> [Option<(usize, f64)>; 2] {
        let n = self.len();
        let before = if self.periodic { Some((i + n - 1) % n) } else { i.checked_sub(1) };
        let after = if self.periodic { Some((i + 1) % n) } else { Some(i + 1).filter(|&j| j < n) };
        let distance = |from: usize, to: usize| match self.kind {
            Kind::Points => self.points[to] - self.points[from],
            _ => self.step,
        };
        [before.map(|j| (j, distance(j, i))), after.map(|j| (j, distance(i, j)))]
    }

    pub fn cell_size(&self, i: usize) -> f64 {
        match self.neighbours(i) {
            _ if self.kind == Kind::Items => self.points[i],
            [Some((_, a)), Some((_, b))] => (a + b).abs() / 2.0,
            [Some((_, a)), None] | [None, Some((_, a))] => a.abs(),
            [None, None] => self.step.abs(),
        }
    }

    fn clause(&self) -> String {
        let (name, [start, end], n) = (self.name, self.ends, self.stored.len());
        let grid = match self.kind {
            Kind::Cells => format!("cells({start}, {end}, {n})"),
            Kind::Nodes => format!("nodes({start}, {end}, {n})"),
            Kind::Points => format!("points(\"grid/{name}\")"),
            Kind::Items => "items".to_owned(),
        };
        match (name, self.given) {
            ("t", 0) => format!("time t = {grid}"),
            ("t", given) => format!("time t = {grid} given {given}"),
            _ => format!("axis {name} = {grid}{}", if self.periodic { " periodic" } else { "" }),
        }
    }
}

impl Schema {
    pub fn random(dice: &mut Dice, options: Options) -> Self {
        let mut names = ["x", "y", "z"][..dice.pick([1, 2, 2, 3])].to_vec();
        if dice.chance(0.8) {
            names.insert(if dice.chance(0.8) { 0 } else { names.len() }, "t");
        }
        let mut lens =
            names.iter().map(|_| dice.pick([1, 2, 3, 4, 4, 5, 5, 6, 7, 9])).collect_vec();
        while lens.iter().product::<usize>() < options.size.unwrap_or(0) {
            let len = &mut lens[dice.below(names.len())];
            *len += len.div_ceil(4);
        }
        let axes = names.iter().zip(lens).map(|(name, len)| Axis::random(dice, name, len, options));
        let axes = axes.collect_vec();
        let mut field = |name, whole: bool, is_input| {
            let own: Vec<_> =
                if whole { (0..axes.len()).collect() } else { dice.some(0..axes.len()) };
            Field { name, axes: if dice.chance(0.3) { dice.shuffled(own) } else { own }, is_input }
        };
        let fields = vec![
            field("u", true, false),
            field("v", true, false),
            field("w", false, false),
            field("a", false, true),
        ];
        let metric = dice.pick(["nrmse", "relative_l2", "vrmse"]);
        let mut schema = Self { axes, fields, map: None, mask: None, weight: Axes::new(), metric };
        if dice.chance(0.15) {
            schema.fields.remove(2);
        }
        schema = schema.for_a_sample(dice);
        let wide: Axes = schema.space().into_iter().filter(|&a| schema.axes[a].len() > 2).collect();
        if options.study && !wide.is_empty() {
            let values =
                Values::from_shape_simple_fn(schema.shape(&wide), || dice.between(0.0, 1.0));
            schema.map = Some((wide.clone(), values));
        }
        if !wide.is_empty() && dice.chance(0.4) {
            let mask = Region::random(dice, &schema, &wide);
            let kept = mask.cells(&schema);
            let share = kept.iter().filter(|&&kept| kept).count() as f64 / kept.len() as f64;
            if share > 0.0 && share < 1.0 {
                schema.mask = Some(if share < 0.5 { Region::Not(mask.into()) } else { mask });
            }
        }
        if dice.chance(0.4) {
            schema.weight = dice.some(schema.ordered(&schema.space()));
        }
        schema
    }

    /// The same with other items, of which the first passes any threshold on the map and the last none.
    pub fn for_a_sample(&self, dice: &mut Dice) -> Self {
        let mut own = self.clone();
        if let Some(id) = self.items() {
            // Sixty-fourths are the same in single precision.
            let len = 2 + dice.below(2 * self.axes[id].stored.len());
            own.axes[id].points = (0..len).map(|_| (1 + dice.below(128)) as f64 / 64.0).collect();
            let mut values = vec![1.0; len];
            values[1..].fill_with(|| dice.below(64) as f64 / 64.0);
            values[len - 1] = 0.0;
            let values = Values::from_shape_vec(own.shape(&[id].into()), values).unwrap();
            own.map = Some(([id].into(), values));
        }
        own
    }

    pub fn items(&self) -> Option<usize> {
        self.axes.iter().position(|axis| axis.kind == Kind::Items)
    }

    /// Those that have coordinates.
    pub fn ordered(&self, axes: &Axes) -> Axes {
        axes - &self.items().into_iter().collect()
    }

    pub fn weight_at(&self, point: [usize; 4]) -> f64 {
        2.0 + self.weight.iter().map(|&id| self.axes[id].points[point[id]]).sum::<f64>().cos()
    }

    pub fn time(&self) -> Option<usize> {
        self.axes.iter().position(|axis| axis.name == "t")
    }

    pub fn space(&self) -> Axes {
        (0..self.axes.len()).filter(|&axis| Some(axis) != self.time()).collect()
    }

    pub fn shape(&self, axes: &Axes) -> Point {
        std::array::from_fn(|axis| if axes.contains(&axis) { self.axes[axis].len() } else { 1 })
    }

    pub fn names<'a>(&self, axes: impl IntoIterator<Item = &'a usize>, between: &str) -> String {
        axes.into_iter().map(|&axis| self.axes[axis].name).join(between)
    }

    pub fn is_given(&self, point: Point) -> bool {
        self.time().is_some_and(|time| point[time] < self.axes[time].given)
    }

    /// Which cells count, for something that varies over these axes.
    pub fn mask_over(&self, axes: &Axes) -> Option<Array4<bool>> {
        self.mask
            .as_ref()
            .filter(|mask| mask.axes(self).is_subset(axes))
            .map(|mask| mask.cells(self))
    }

    /// Masked cells hold NaN, so that reading one shows. Coarse values give ties and zeros.
    pub fn sample(&self, dice: &mut Dice, single: bool) -> Sample {
        let (coarse, least) = (dice.chance(0.3), dice.pick([-2.0, -0.1, 0.3]));
        let field = |field: &Field| {
            let mask = self.mask_over(&field.set());
            Values::from_shape_fn(self.shape(&field.set()), |point| {
                match dice.between(least, 2.0) {
                    _ if mask.as_ref().is_some_and(|mask| !at(mask, point.into())) => f64::NAN,
                    value if coarse => (value * 2.0).round() / 2.0,
                    value if single => f64::from(value as f32),
                    value => value,
                }
            })
        };
        self.fields.iter().map(field).collect()
    }

    /// The schema's text, with one layout for each field.
    pub fn text(&self, layouts: &[String]) -> String {
        let mut lines = self.axes.iter().map(Axis::clause).collect_vec();
        for (field, layout) in self.fields.iter().zip(layouts) {
            let keyword = if field.is_input { "input" } else { "field" };
            let axes = self.names(&field.axes, ", ");
            lines.push(format!("{keyword} {}({axes}) stored \"{layout}\"", field.name));
        }
        if self.items().is_some() {
            lines.extend(
                ["m", "area"].map(|it| format!("input {it}(x) stored \"{it}[sample, x]\"")),
            );
            lines.push("size area".to_owned());
        } else if let Some((axes, _)) = &self.map {
            let [declared, stored] = [self.names(axes, ", "), self.names(axes.iter().rev(), ", ")];
            lines.push(format!("map m({declared}) stored \"m[{stored}]\""));
        }
        lines.extend(self.mask.as_ref().map(|mask| match mask {
            Region::Not(dropped) => format!("mask drop {}", dropped.text(self)),
            kept => format!("mask keep {}", kept.text(self)),
        }));
        if !self.weight.is_empty() {
            lines.push(format!("weight 2 + cos({})", self.names(&self.weight, " + ")));
        }
        format!("schema s {{\n  {}\n  accuracy {}\n}}\n", lines.join("\n  "), self.metric)
    }
}

impl Field {
    pub fn set(&self) -> Axes {
        self.axes.iter().copied().collect()
    }
}

/// The entry at a point, which is the same all along an axis that the array lacks.
pub fn at<T: Copy>(array: &Array4<T>, point: Point) -> T {
    let shape = array.shape();
    let index = |axis: usize| if shape[axis] == 1 { 0 } else { point[axis] };
    array[[index(0), index(1), index(2), index(3)]]
}
