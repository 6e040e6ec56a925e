//! Expressions, and their text with no more parentheses than Python's precedence needs.

use std::rc::Rc;

use itertools::Itertools;

use super::region::Region;
use super::schema::{Axes, Schema};

pub type Expr = Rc<Node>;

pub enum Node {
    Constant(f64),
    Field(usize),
    Coordinate(usize),
    Map,
    Inside(Region),
    Initial(Expr),
    /// A prefix, or a function of one number.
    Unary(&'static str, Expr),
    Binary(&'static str, Expr, Expr),
    /// `value in [low, high)`.
    Within(Expr, f64, f64),
    Where(Expr, Expr, Expr),
    /// The operand within some regions, and at some points: an axis, an index and its spelling.
    Select(Expr, Vec<Region>, Vec<(usize, usize, String)>),
    Reduce {
        function: &'static str,
        of: Expr,
        over: Axes,
        names_axes: bool,
        percent: usize,
    },
    First(Expr, Expr),
    Derivative(Expr, usize),
}

const ATOM: u8 = 9;

impl Node {
    fn precedence(&self) -> u8 {
        match self {
            Self::Binary("or", ..) => 1,
            Self::Binary("and", ..) => 2,
            Self::Unary("not", _) | Self::Inside(_) => 3,
            Self::Binary("+" | "-", ..) => 5,
            Self::Binary("*" | "/", ..) => 6,
            Self::Unary("-", _) => 7,
            Self::Constant(value) if *value < 0.0 => 7,
            Self::Binary("^", ..) => 8,
            Self::Binary(..) | Self::Within(..) => 4,
            _ => ATOM,
        }
    }

    pub fn text(&self, schema: &Schema) -> String {
        let own = self.precedence();
        let tight = |operand: &Node, least: u8| match operand.text(schema) {
            text if operand.precedence() < least => format!("({text})"),
            text => text,
        };
        let text = |operand: &Node| operand.text(schema);
        match self {
            Self::Constant(value) => value.to_string(),
            Self::Field(field) => schema.fields[*field].name.to_owned(),
            Self::Coordinate(axis) => schema.axes[*axis].name.to_owned(),
            Self::Map => "m".to_owned(),
            Self::Inside(region) => region.text(schema),
            Self::Initial(a) => format!("initial({})", text(a)),
            Self::Unary(prefix @ ("-" | "not"), a) => format!("{prefix} {}", tight(a, own)),
            Self::Unary(function, a) => format!("{function}({})", text(a)),
            Self::Binary("^", a, b) => format!("{} ^ {}", tight(a, ATOM), tight(b, 7)),
            Self::Binary(sign, a, b) => format!("{} {sign} {}", tight(a, own), tight(b, own + 1)),
            Self::Within(a, low, high) => format!("{} in [{low}, {high})", tight(a, own)),
            Self::Where(a, b, c) => format!("where({}, {}, {})", text(a), text(b), text(c)),
            Self::Select(a, regions, points) => {
                let points = points
                    .iter()
                    .map(|(axis, _, spelling)| format!("{} = {spelling}", schema.axes[*axis].name));
                let mut selectors = regions.iter().map(|region| region.text(schema)).chain(points);
                format!("{}[{}]", tight(a, ATOM), selectors.join(", "))
            }
            Self::Reduce { function, of, over, names_axes, percent } => {
                let mut arguments = vec![text(of)];
                arguments.extend((*function == "quantile").then(|| format!("{percent}%")));
                arguments.extend(names_axes.then(|| match schema.names(over, ", ") {
                    names if over.len() == 1 => format!("over = {names}"),
                    names => format!("over = ({names})"),
                }));
                format!("{function}({})", arguments.join(", "))
            }
            Self::First(a, b) => format!("first({}, else = {})", text(a), text(b)),
            Self::Derivative(a, axis) => format!("d({}, {})", text(a), schema.axes[*axis].name),
        }
    }
}
