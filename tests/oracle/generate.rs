//! Random well-typed expressions.
//!
//! Each is built to order: it must vary over exactly the axes asked for, within the regions asked
//! for. A region is applied on the spot or handed down to the operands, so that selections turn
//! up at every depth while the two sides of an operator still cover the same points.

use itertools::Itertools;

use super::expression::{Expr, Node};
use super::region::Region;
use super::schema::{Axes, Schema};
use crate::support::dice::Dice;

pub struct Generator<'a> {
    dice: &'a mut Dice,
    schema: &'a Schema,
    /// Earlier expressions. Using them again makes the plan share nodes, also between claims.
    earlier: Vec<(Axes, Expr)>,
}

#[derive(Clone)]
struct Order {
    axes: Axes,
    regions: Vec<Region>,
    depth: usize,
    /// Inside `initial(…)`, where there is no time.
    initial: bool,
    /// Nothing is combined with the result, so it may cover fewer points than were asked for.
    alone: bool,
}

impl Order {
    fn deeper(&self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self.clone() }
    }

    fn paired(&self) -> Self {
        Self { alone: false, ..self.deeper() }
    }
}

fn binary(sign: &'static str, a: Expr, b: Expr) -> Expr {
    Node::Binary(sign, a, b).into()
}

impl<'a> Generator<'a> {
    pub fn new(dice: &'a mut Dice, schema: &'a Schema) -> Self {
        Self { dice, schema, earlier: vec![] }
    }

    pub fn coordinate(&mut self, most_depth: usize) -> Expr {
        let depth = 2 + self.dice.below(most_depth - 1);
        self.number(&Order {
            axes: Axes::new(),
            regions: vec![],
            depth,
            initial: false,
            alone: true,
        })
    }

    fn constant(&mut self) -> Expr {
        Node::Constant(self.dice.pick([-1.0, -0.3, 0.5, 0.7, 1.0, 1.0, 1.5, 2.0])).into()
    }

    fn number(&mut self, order: &Order) -> Expr {
        let reusable = order.regions.is_empty() && !order.initial;
        let fitting = self.earlier.iter().filter(|(axes, _)| *axes == order.axes).collect_vec();
        if reusable && !order.alone && !fitting.is_empty() && self.dice.chance(0.15) {
            return self.dice.pick(fitting).1.clone();
        }
        let expr = self.select_or(order, Self::fresh_number);
        if reusable && !order.alone && order.depth < 3 {
            self.earlier.push((order.axes.clone(), expr.clone()));
        }
        expr
    }

    fn select_or(&mut self, order: &Order, build: fn(&mut Self, &Order) -> Expr) -> Expr {
        if order.regions.is_empty() || order.depth > 0 && self.dice.chance(0.5) {
            return build(self, order);
        }
        let whole = build(self, &Order { regions: vec![], ..order.clone() });
        Node::Select(whole, order.regions.clone(), vec![]).into()
    }

    fn fresh_number(&mut self, order: &Order) -> Expr {
        if order.depth == 0 {
            return self.leaf(order);
        }
        let schema = self.schema;
        let unused = self.unused(order);
        let long = |&&axis: &&usize| {
            schema.axes[axis].len() - schema.axes[axis].given > 1 && Some(axis) != schema.items()
        };
        let time = schema.time().filter(|time| unused.contains(time));
        if !unused.is_empty() && self.dice.chance(if order.axes.is_empty() { 0.7 } else { 0.25 }) {
            return match (self.dice.below(8), time) {
                (0, Some(time)) => self.first(order, time),
                (1, _) => self.at_points(order, Self::number),
                _ => self.reduction(order),
            };
        }
        match self.dice.below(14) {
            0..=3 if order.axes.iter().any(|axis| long(&axis)) => {
                let axis = *self.dice.pick(order.axes.iter().filter(long));
                Node::Derivative(self.number(&order.deeper()), axis).into()
            }
            4 | 5 => self.function(order),
            6 => self.power(order),
            7 | 8 => {
                let condition = self.condition(&order.paired());
                let (yes, no) = (self.partner(order), self.partner(order));
                Node::Where(condition, yes, no).into()
            }
            9 if time.is_some_and(|time| schema.axes[time].given > 0) => {
                Node::Initial(self.number(&Order { initial: true, ..order.deeper() })).into()
            }
            _ => {
                let (a, b) = (self.number(&order.paired()), self.partner(order));
                let (a, b) = if self.dice.chance(0.5) { (a, b) } else { (b, a) };
                binary(self.dice.pick(["+", "+", "-", "-", "*", "*", "/"]), a, b)
            }
        }
    }

    fn unused(&self, order: &Order) -> Axes {
        let all =
            if order.initial { self.schema.space() } else { (0..self.schema.axes.len()).collect() };
        &all - &order.axes
    }

    /// A second operand, which may lack some of the axes.
    fn partner(&mut self, order: &Order) -> Expr {
        let mut partner = order.paired();
        match self.dice.below(4) {
            0 => return self.constant(),
            1 => {
                let selected = order.regions.iter().flat_map(|region| region.axes(self.schema));
                partner.axes =
                    selected.chain(self.dice.some::<_, Axes>(order.axes.clone())).collect();
            }
            _ => {}
        }
        self.number(&partner)
    }

    /// A field, with points picked on the axes that it has too many and coordinates for the rest.
    fn leaf(&mut self, order: &Order) -> Expr {
        let schema = self.schema;
        let timed = |axes: &[usize]| schema.time().is_some_and(|time| axes.contains(&time));
        let fields =
            schema.fields.iter().positions(|f| !order.initial || f.is_input || timed(&f.axes));
        let field = self.dice.pick(fields);
        let (mut expr, mut axes): (Expr, Axes) = match (self.dice.below(12), &schema.map) {
            (0, Some((axes, _))) => (Node::Map.into(), axes.clone()),
            (1, _) if !order.axes.is_empty() => (self.constant(), Axes::new()),
            _ => (Node::Field(field).into(), schema.fields[field].set()),
        };
        axes.retain(|&axis| !order.initial || Some(axis) != schema.time());
        if !axes.is_subset(&order.axes) {
            expr = self.without(expr, &(&axes - &order.axes));
        }
        for &axis in order.axes.difference(&axes) {
            let along =
                if Some(axis) == schema.items() { Node::Map } else { Node::Coordinate(axis) };
            expr = binary(self.dice.pick(["+", "*"]), expr, along.into());
        }
        expr
    }

    /// Picks a point on each axis. Items have none to pick, so their greatest is taken.
    fn without(&mut self, mut of: Expr, axes: &Axes) -> Expr {
        let ordered = self.schema.ordered(axes);
        if ordered != *axes {
            let over = axes - &ordered;
            of = Node::Reduce { function: "max", of, over, names_axes: true, percent: 0 }.into();
        }
        if ordered.is_empty() { of } else { Node::Select(of, vec![], self.points(&ordered)).into() }
    }

    fn points(&mut self, axes: &Axes) -> Vec<(usize, usize, String)> {
        let point = |&id: &usize| {
            let axis = &self.schema.axes[id];
            let i = axis.given + self.dice.below(axis.len() - axis.given);
            let off = |share: f64| axis.points[i] + share * axis.cell_size(i);
            let spelling = match self.dice.below(4) {
                0 if i + 1 == axis.len() => "last".to_owned(),
                1 => format!("nearest({})", off(self.dice.between(-0.1, 0.1))),
                _ => off(self.dice.pick([0.0, 0.0002])).to_string(),
            };
            (id, i, spelling)
        };
        axes.iter().map(point).collect()
    }

    fn some_unused(&mut self, order: &Order) -> Axes {
        let unused = self.unused(order);
        let mut axes: Axes = self.dice.some(unused.clone());
        axes.insert(*self.dice.pick(&unused));
        if self.dice.chance(0.4) { unused } else { axes }
    }

    fn at_points(&mut self, order: &Order, build: fn(&mut Self, &Order) -> Expr) -> Expr {
        let picked = self.some_unused(order);
        let of = build(self, &Order { axes: &order.axes | &picked, ..order.deeper() });
        self.without(of, &picked)
    }

    fn function(&mut self, order: &Order) -> Expr {
        let function = self.dice.pick(["-", "abs", "sqrt", "log", "log10", "exp", "sin", "cos"]);
        let mut operand = self.number(&order.deeper());
        if ["sqrt", "log", "log10"].contains(&function) && self.dice.chance(0.6) {
            operand = Node::Unary("abs", operand).into();
        }
        Node::Unary(function, operand).into()
    }

    fn power(&mut self, order: &Order) -> Expr {
        let base = self.number(&order.paired());
        if self.dice.chance(0.7) {
            return binary(
                "^",
                base,
                Node::Constant(self.dice.pick([2.0, 2.0, 3.0, 0.5, -1.0])).into(),
            );
        }
        binary("^", Node::Unary("abs", base).into(), self.partner(order))
    }

    /// What a reduction over some axes needs of its operand.
    fn operand(&mut self, order: &Order, over: &Axes) -> Order {
        let mut operand = Order { axes: &order.axes | over, ..order.deeper() };
        for _ in 0..self.dice.pick([0, 0, 1, 1, 1, 2]) {
            let axes = if order.alone { &operand.axes } else { over };
            operand.regions.push(Region::random(self.dice, self.schema, axes));
        }
        operand
    }

    fn reduction(&mut self, order: &Order) -> Expr {
        let over = self.some_unused(order);
        let operand = self.operand(order, &over);
        let weight = &self.schema.weight;
        let function = match self.dice.below(10) {
            0 if order.axes.is_empty() => "occurs",
            _ if !weight.is_disjoint(&over) && !weight.is_subset(&operand.axes) => {
                self.dice.pick(["min", "max"])
            }
            1 | 2 => "integral",
            _ => self.dice.pick(["mean", "min", "max", "rms", "std", "quantile", "fraction"]),
        };
        let of = match function {
            "occurs" | "fraction" => self.condition(&operand),
            _ => self.number(&operand),
        };
        let is_default = over == &operand.axes & &self.schema.space();
        let names_axes = function != "occurs" && (!is_default || self.dice.chance(0.2));
        let percent = self.dice.pick([0, 10, 25, 50, 73, 90, 100]);
        Node::Reduce { function, of, over, names_axes, percent }.into()
    }

    fn first(&mut self, order: &Order, time: usize) -> Expr {
        let operand = self.operand(order, &[time].into());
        let otherwise = match self.dice.chance(0.7) {
            true => Node::Constant(3.0).into(),
            false => self.number(&Order { axes: Axes::new(), regions: vec![], ..order.paired() }),
        };
        Node::First(self.condition(&operand), otherwise).into()
    }

    fn condition(&mut self, order: &Order) -> Expr {
        self.select_or(order, Self::fresh_condition)
    }

    fn fresh_condition(&mut self, order: &Order) -> Expr {
        let junction = self.dice.pick(["and", "or"]);
        match self.dice.below(if order.depth > 0 { 12 } else { 7 }) {
            0 => Node::Within(self.number(&order.deeper()), 0.5, 1.5).into(),
            7 => Node::Unary("not", self.condition(&order.deeper())).into(),
            8 | 9 => {
                binary(junction, self.condition(&order.paired()), self.condition(&order.paired()))
            }
            10 if !order.axes.is_empty() => {
                let inside = Node::Inside(Region::random(self.dice, self.schema, &order.axes));
                binary(junction, inside.into(), self.condition(&order.paired()))
            }
            11 if self.schema.items().is_none() && !self.unused(order).is_empty() => {
                self.at_points(order, Self::condition)
            }
            _ => {
                let sign = self.dice.pick(["<", "<", "<=", ">", ">", ">=", "==", "!="]);
                binary(sign, self.number(&order.paired()), self.partner(order))
            }
        }
    }
}
