//! The syntax tree: what was written, and where.

use common::diagnostic::{Reported, Span};

use crate::contract::FileLabel;

/// One clause. `schema`, `claim` and `lineage` have a body of further clauses.
#[derive(Debug)]
pub struct Clause {
    pub keyword: Keyword,
    pub form: Form,
    pub body: Vec<Clause>,
    pub span: Span,
    /// With its body.
    pub whole: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Use,
    Schema,
    Claim,
    Let,
    Region,
    Time,
    Axis,
    Field,
    Input,
    Map,
    Mask,
    Weight,
    Size,
    Accuracy,
    Windows,
    File,
    Lineage,
    /// A claim's sentence, which is a string with no keyword before it.
    Sentence,
    Object,
    Assume,
    For,
    Coordinate,
    Focal,
    Gap,
    Complements,
    Stratum,
    Evidence,
    NotApplicable,
}

/// What follows a clause's keyword.
#[derive(Debug)]
pub enum Form {
    Name(Span),
    Text(QuotedText),
    Expr(Expr),
    Definition(Span, Expr),
    Axis(Span, WrittenAxis),
    Field(FieldClause),
    /// Whether it keeps the cells or drops them, and which.
    Mask(bool, Expr),
    Accuracy {
        metric: Span,
        is_unweighted: bool,
        of: Option<Expr>,
    },
    Arguments(Vec<Expr>),
    Objects(Vec<Span>),
    Complements(Vec<(Span, Option<Expr>)>),
    /// The columns, or none for `stratum lineage`.
    Stratum(Vec<QuotedText>),
    /// A name, and the values that it takes in turn.
    For(Span, Vec<Expr>),
    /// A clause whose fault is already reported. It keeps the name that it would have defined,
    /// so that uses of it raise no more errors.
    Faulty(Option<Span>),
}

impl Clause {
    /// The name that this clause defines.
    pub fn name(&self) -> Option<&Span> {
        match &self.form {
            Form::Name(name)
            | Form::Definition(name, _)
            | Form::Axis(name, _)
            | Form::For(name, _) => Some(name),
            Form::Field(field) => Some(&field.name),
            Form::Faulty(name) => name.as_ref(),
            _ => None,
        }
    }

    /// The expressions that stand directly in it.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.form {
            Form::Expr(expr) | Form::Definition(_, expr) | Form::Mask(_, expr) => vec![expr],
            Form::Arguments(items) | Form::For(_, items) => items.iter().collect(),
            Form::Axis(_, axis) => axis.arguments.iter().collect(),
            Form::Accuracy { of, .. } => of.iter().collect(),
            Form::Complements(sets) => sets.iter().flat_map(|(_, set)| set).collect(),
            _ => vec![],
        }
    }

    /// The name after `in`.
    pub fn file(&self) -> Option<&Span> {
        match &self.form {
            Form::Axis(_, WrittenAxis { file, .. }) | Form::Field(FieldClause { file, .. }) => {
                file.as_ref()
            }
            _ => None,
        }
    }

    pub fn all(&self, keyword: Keyword) -> impl Iterator<Item = &Clause> {
        self.body.iter().filter(move |clause| clause.keyword == keyword)
    }

    pub fn first(&self, keyword: Keyword) -> Option<&Clause> {
        self.all(keyword).next()
    }

    pub fn form(&self, keyword: Keyword) -> Option<&Form> {
        self.first(keyword).map(|clause| &clause.form)
    }

    /// The expression of a clause, unless that clause is missing or faulty.
    pub fn expression(&self, keyword: Keyword) -> Result<&Expr, Reported> {
        if let Some(Form::Expr(expr)) = self.form(keyword) { Ok(expr) } else { Err(Reported) }
    }

    pub fn texts(&self, keyword: Keyword) -> impl Iterator<Item = String> {
        self.all(keyword).filter_map(|clause| match &clause.form {
            Form::Text(text) => Some(text.value.clone()),
            _ => None,
        })
    }
}

/// A string. Its span leaves out the quotes.
#[derive(Clone, Debug)]
pub struct QuotedText {
    pub value: String,
    pub span: Span,
}

/// The right-hand side of `axis x = cells(0, 1, 64) periodic`.
#[derive(Clone, Debug)]
pub struct WrittenAxis {
    pub kind: Span,
    pub arguments: Vec<Expr>,
    pub unit: Option<WrittenUnit>,
    pub periodic: bool,
    pub given: Option<Expr>,
    pub stored: Option<QuotedText>,
    pub file: Option<Span>,
    pub span: Span,
}

#[derive(Debug)]
pub struct FieldClause {
    pub name: Span,
    pub axes: Vec<Span>,
    pub unit: Option<WrittenUnit>,
    pub components: Vec<Span>,
    /// The string after `stored` or `from`. Without one, the field has the plain layout.
    pub storage: Option<Span>,
    pub label: Option<FileLabel>,
    /// The name after `in`.
    pub file: Option<Span>,
}

/// The inside of `stored "PATH[SLOTS]"`.
#[derive(Clone, Debug)]
pub struct WrittenLayout {
    pub dataset: String,
    pub slots: Vec<Span>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct WrittenUnit {
    /// Symbols with their exponents; those after `/` are negated.
    pub factors: Vec<(Span, f64)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Quantity(Span, Option<WrittenUnit>),
    Text(QuotedText),
    Name,
    Call(Span, Vec<Expr>),
    Select(Box<Expr>, Vec<Expr>),
    /// Bracketed items, and for each end whether its bracket is square.
    Group(Vec<Expr>, (bool, bool)),
    Prefix(Prefix, Box<Expr>),
    Infix(Infix, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Minus,
    Plus,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    /// A single `=`: it selects a point, or names an argument.
    Is,
    In,
    And,
    Or,
}

impl Expr {
    /// The expression inside any plain parentheses.
    pub fn bare(&self) -> &Expr {
        match &self.kind {
            ExprKind::Group(items, (false, false)) if items.len() == 1 => items[0].bare(),
            _ => self,
        }
    }

    pub fn name(&self) -> Option<&str> {
        let bare = self.bare();
        matches!(bare.kind, ExprKind::Name).then(|| bare.span.text())
    }

    /// The expressions directly inside this one.
    pub fn parts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Quantity(..) | ExprKind::Text(_) | ExprKind::Name => vec![],
            ExprKind::Call(_, items) | ExprKind::Group(items, _) => items.iter().collect(),
            ExprKind::Select(operand, items) => items.iter().chain([&**operand]).collect(),
            ExprKind::Prefix(_, operand) => vec![operand],
            ExprKind::Infix(_, left, right) => vec![left, right],
        }
    }

    /// The two ends of `[a, b]` or `(a, b)`, each with whether it is closed.
    pub fn interval(&self) -> Option<[(&Expr, bool); 2]> {
        match &self.bare().kind {
            ExprKind::Group(items, square) if items.len() == 2 => {
                Some([(&items[0], square.0), (&items[1], square.1)])
            }
            _ => None,
        }
    }
}
