//! Checks `field`, `input` and `map` clauses, and where each says that its values lie.

use common::diagnostic::{Diagnostic, SourceText, Span, offer};
use itertools::Itertools;
use ndarray::{Axis as Dimension, Ix6, Slice};

use super::GridValues;
use super::expression::{Checker, Typed};
use super::names::distinct;
use crate::contract::{
    Axis, AxisId, DatePart, Field, FileLabel, GridTable, Layout, MOST_AXES, Slot,
};
use crate::syntax::ast::{FieldClause, Keyword, WrittenLayout};
use crate::syntax::parse_layout;

/// The fields that a clause declares: one, or one for each component.
pub(super) fn check(
    syntax: &FieldClause,
    keyword: Keyword,
    is_plain: bool,
    scope: &mut Checker,
) -> Typed<Vec<Field>> {
    let name = syntax.name.text();
    let (axes, unit) = (axes(syntax, scope), scope.unit(syntax.unit.as_ref()));
    let whole = Field {
        name: name.to_owned(),
        axes: axes?,
        unit: unit?,
        declares_unit: syntax.unit.is_some(),
        is_input: keyword != Keyword::Field,
        component: None,
        layout: Layout { dataset: name.to_owned(), slots: vec![Slot::Sample], ..Layout::default() },
        label: None,
    };
    let is_plain = is_plain && !matches!(syntax.label, Some(FileLabel::Column(_)));
    let storage = syntax.storage.clone().filter(|_| !is_plain);
    let storage =
        storage.unwrap_or_else(|| plain_layout(syntax, keyword, scope.schema.has_items()));
    let file = syntax.file.as_ref().filter(|_| !is_plain).map(|name| name.text().to_owned());
    let on_items = whole.axes.iter().any(|&axis| scope.schema.axes[axis].is_items());
    if keyword == Keyword::Map && on_items {
        let fault = Diagnostic::error("items", "a map cannot lie on items");
        let fault = fault.at(&syntax.name, "would be the same for every sample");
        return scope.fail(fault.help("declare it as an `input`"));
    }
    let Some(label) = syntax.label.clone().filter(|_| !is_plain) else {
        let stored = scope.diagnostics.keep(parse_layout(&storage))?;
        let component = |(index, part): (usize, &Span)| Field {
            name: format!("{name}.{}", part.text()),
            component: Some((name.to_owned(), index)),
            ..whole.clone()
        };
        let mut fields = syntax.components.iter().enumerate().map(component).collect_vec();
        if fields.is_empty() {
            fields.push(whole);
        }
        for field in &mut fields {
            let layout =
                resolve(&stored, field, &scope.schema.axes, keyword != Keyword::Map, true, None);
            field.layout = Layout { file: file.clone(), ..scope.diagnostics.keep(layout)? };
        }
        return Ok(fields);
    };
    let fault = |why: &str| {
        Diagnostic::error("label", format!("`{name}` cannot be read this way")).at(&storage, why)
    };
    if let FileLabel::List(path) = &label {
        if keyword != Keyword::Input
            || !on_items
            || whole.axes.len() > 1
            || !syntax.components.is_empty()
        {
            let help = "write `input hole(node) from list \"PATH\"`";
            return scope.fail(fault("a list marks an input on one axis of items").help(help));
        }
        let layout =
            Layout { dataset: Layout::within_file(path).to_owned(), file, ..Layout::default() };
        return Ok(vec![Field { label: Some(label), layout, ..whole }]);
    }
    let is_column = matches!(label, FileLabel::Column(_));
    if is_column && keyword == Keyword::Field {
        return scope.fail(
            fault("the samples table holds only what a model is given")
                .help("write `input`, or name a table of truths as the study's `reference`"),
        );
    }
    if !whole.axes.is_empty() || !syntax.components.is_empty() || keyword == Keyword::Map {
        return scope.fail(
            fault(&format!(
                "this gives one number per {}",
                if is_column { "sample" } else { "file" }
            ))
            .help("a field with axes is `stored` in a dataset"),
        );
    }
    if matches!(&label, FileLabel::Name(pattern) if pattern.matches("{}").count() != 1) {
        return scope.fail(
            fault("needs one `{}` where the number stands")
                .help("for example \"flow_nu={}.h5\"; `*` matches anything"),
        );
    }
    Ok(vec![Field { label: Some(label), ..whole }])
}

/// A dataset of the field's name: the samples, its axes as declared, and any components. Samples that
/// have items each have a group.
fn plain_layout(syntax: &FieldClause, keyword: Keyword, has_items: bool) -> Span {
    let (group, sample) = match keyword {
        Keyword::Map => ("", None),
        _ if has_items => ("{sample}/", None),
        _ => ("", Some("sample")),
    };
    let component = syntax.components.first().map(|_| "component");
    let slots =
        sample.into_iter().chain(syntax.axes.iter().map(Span::text)).chain(component).join(", ");
    SourceText::new("the plain layout", &format!("{group}{}[{slots}]", syntax.name.text()))
        .line_at(0)
}

fn axes(syntax: &FieldClause, scope: &mut Checker) -> Typed<Vec<AxisId>> {
    scope.diagnostics.keep(distinct(syntax.axes.iter()).and(distinct(syntax.components.iter())))?;
    let axes = syntax.axes.iter().map(|name| scope.axis_named(name)).collect_vec();
    axes.into_iter().collect()
}

/// Resolves a method's own layout for a field. A dataset's name alone keeps the schema's order.
/// An ensemble's has the axis `member`, which becomes the index given here.
pub fn layout(
    text: &Span,
    field: &Field,
    axes: &[Axis],
    whole_vector: bool,
    member: Option<usize>,
) -> Result<Layout, Diagnostic> {
    let stored = parse_layout(text)?;
    let is_name = stored.slots.is_empty() && !stored.dataset.contains(['{', '}', '\0']);
    if is_name && (whole_vector || field.component.is_none()) && member.is_none() {
        return Ok(Layout { dataset: stored.dataset, ..field.layout.clone() }.of_artifact());
    }
    let layout = resolve(&stored, field, axes, true, whole_vector, member)?;
    if !layout.looked_up.is_empty() {
        let help = "write `sample` for its starts, and the time axis for its leads";
        let fault = Diagnostic::error("layout", "a prediction is not looked up by date");
        return Err(fault.at(text, "is the layout of a series").help(help));
    }
    Ok(Layout { is_own: true, ..layout.stacked() })
}

fn resolve(
    stored: &WrittenLayout,
    field: &Field,
    axes: &[Axis],
    per_sample: bool,
    whole_vector: bool,
    member: Option<usize>,
) -> Result<Layout, Diagnostic> {
    let dataset = Layout::within_file(&stored.dataset).to_owned();
    let mut layout = Layout { dataset, ..Layout::default() };
    let mut wanted: Vec<(&str, Slot)> = vec![];
    if per_sample && !layout.is_grouped() && layout.dataset == stored.dataset {
        wanted.push(("sample", Slot::Sample));
    }
    wanted.extend(member.map(|index| ("member", Slot::Index(index))));
    wanted.extend(field.axes.iter().map(|&axis| (axes[axis].name.as_str(), Slot::Axis(axis))));
    if let (Some((_, index)), true) = (&field.component, whole_vector) {
        wanted.push(("component", Slot::Index(*index)));
    }
    let name =
        field.component.as_ref().filter(|_| whole_vector).map_or(&field.name, |(vector, _)| vector);
    let fault = |span: &Span, why: String| {
        let slots = wanted.iter().map(|(name, _)| name).join(", ");
        let help = format!(
            "list the dataset's axes in their stored order, as in \"{}[{slots}]\"; \
             a number picks one index",
            stored.dataset
        );
        let title = format!("this layout does not fit `{name}`");
        Diagnostic::error("layout", title).at(span, why).help(help)
    };
    if layout.dataset.replacen(Layout::SAMPLE, "", 1).contains(['{', '}', '\0']) {
        let why = "a path may hold `{sample}` once, or start with `{file}/`";
        return Err(fault(&stored.span, why.into()));
    }
    let unexpected = |slot: &Span| match slot.text() {
        text if wanted.iter().any(|(name, _)| *name == text) => fault(slot, "listed twice".into()),
        "sample" if per_sample => fault(slot, "the path already tells the samples apart".into()),
        text if axes.iter().any(|axis| axis.name == text) => {
            let help =
                format!("list its axes after its name in the schema, as in `field {name}(t, x)`");
            fault(slot, format!("`{name}` is not declared with this axis")).help(help)
        }
        text => {
            let known = wanted.iter().map(|(name, _)| name);
            fault(slot, format!("not expected; {}", offer(text, known, "axes")))
        }
    };
    let mut missing = wanted.clone();
    for (at, slot) in stored.slots.iter().enumerate() {
        let part = DatePart::named(slot.text(), DatePart::IN_LAYOUTS);
        let is_free = axes.iter().all(|axis| axis.name != slot.text());
        if let Some(part) = part.filter(|_| is_free && wanted.contains(&("sample", Slot::Sample))) {
            let mut earlier = layout.looked_up.iter().map(|&(_, other)| other);
            if earlier.any(|other| other == part || [other, part].contains(&DatePart::Date)) {
                return Err(fault(slot, "repeats what another slot looks up".into()));
            } else if part != DatePart::Date && !field.is_input {
                return Err(fault(
                    slot,
                    "only an input is looked up so; a truth has `date`".into(),
                ));
            }
            let is_replaced = |(_, slot): &mut (&str, Slot)| match *slot {
                Slot::Axis(axis) => axes[axis].is_time,
                slot => slot == Slot::Sample,
            };
            let replaced = missing.extract_if(.., is_replaced).map(|(_, slot)| slot).collect_vec();
            let needed = 1 + usize::from(field.axes.iter().any(|&axis| axes[axis].is_time));
            if layout.looked_up.is_empty() && replaced.len() < needed {
                return Err(fault(slot, "stands for both the sample and its frames".into()));
            }
            layout.slots.extend(replaced);
            layout.looked_up.push((at, part));
            continue;
        }
        let position = missing.iter().position(|(name, _)| *name == slot.text());
        layout.slots.push(match (slot.text().parse(), position) {
            (Ok(index), _) if index < u32::MAX as usize => Slot::Index(index),
            (_, Some(position)) => missing.remove(position).1,
            _ => return Err(unexpected(slot)),
        });
    }
    match missing.first() {
        Some((name, _)) => Err(fault(&stored.span, format!("does not say where `{name}` lies"))),
        None => Ok(layout),
    }
}

/// A map's stored values, on the grid.
pub(super) fn on_grid(
    map: &Field,
    at: &Span,
    axes: &[Axis],
    GridValues { mut values, .. }: GridValues,
) -> Result<GridTable, Diagnostic> {
    let slots = &map.layout.slots;
    let fits = |(slot, &len): (&Slot, &usize)| match *slot {
        Slot::Axis(axis) => len == axes[axis].stored_len,
        Slot::Index(index) => index < len,
        Slot::Sample => false,
    };
    if slots.len() != values.ndim() || !slots.iter().zip(values.shape()).all(fits) {
        let lengths =
            map.axes.iter().map(|&axis| format!("{} = {}", axes[axis].name, axes[axis].stored_len));
        let shape = values.shape().iter().join(", ");
        let help =
            "list the dataset's axes in `stored` in their stored order, and check their lengths";
        let title = format!("the map `{}` does not fit the grid", map.name);
        return Err(Diagnostic::error("map-shape", title)
            .at(at, format!("stored as {} with {}", map.layout.show(axes), lengths.format(", ")))
            .note(format!("The reference's dataset has the shape ({shape})."))
            .help(help));
    }
    let mut order = vec![];
    for (dimension, slot) in slots.iter().enumerate().rev() {
        match *slot {
            Slot::Index(index) => values.index_axis_inplace(Dimension(dimension), index),
            Slot::Axis(axis) => {
                let Axis { stride, points, .. } = &axes[axis];
                let end = (points.len() - 1) * stride + 1;
                let strided = Slice::from(..end).step_by(*stride as isize);
                values.slice_axis_inplace(Dimension(dimension), strided);
                order.insert(0, axis);
            }
            Slot::Sample => {}
        }
    }
    for absent in (0..MOST_AXES).filter(|axis| !map.axes.contains(axis)) {
        values.insert_axis_inplace(Dimension(order.len()));
        order.push(absent);
    }
    let sorted = (0..MOST_AXES).sorted_by_key(|&dimension| order[dimension]).collect_vec();
    let values =
        values.permuted_axes(sorted).into_dimensionality::<Ix6>().expect("it has every axis");
    Ok(GridTable::new(values.as_standard_layout().into_owned()))
}
