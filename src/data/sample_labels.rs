//! Pairs rows with the reference's samples by their dates or other labels.

use common::{Optional, ReadResult, bail};
use itertools::Itertools;
use lang::contract::Slot;
use store::Store;

use super::contents::Contents;
use super::coordinates::Coordinates;
use super::fit::{FileKind, Fit, IDS};
use super::ids::Ids;
use super::labels::Labels;
use super::starts::Starts;

/// What a list of the samples' dates may be called, though nothing ties it to their dimension.
const DATE_LISTS: [&str; 7] = [IDS, "time", "times", "date", "dates", "init_time", "valid_time"];

/// The lists that label a store's rows, from the one that says most. Ids are not among them.
pub(super) fn of_store(
    store: &dyn Store,
    contents: &Contents,
    fit: Fit,
) -> ReadResult<Vec<Labels>> {
    match fit.dimension_of(Slot::Sample) {
        // A reference's rows are whole trajectories, and not its samples.
        _ if fit.schema.windows.is_some() && fit.kind != FileKind::Artifact => Ok(vec![]),
        Some(_) => of_stack(store, fit),
        None => joined(contents.rows, |row| {
            lone_dates(store, &contents.dataset_path(&fit.layout.dataset, row), fit)
        }),
    }
}

/// Joins the dates that each of some samples has of its own. The first tells whether there are any.
pub(super) fn joined(
    samples: usize,
    mut of_sample: impl FnMut(usize) -> ReadResult<Vec<Labels>>,
) -> ReadResult<Vec<Labels>> {
    let mut lists = of_sample(0)?;
    for sample in 1..if lists.is_empty() { 0 } else { samples } {
        common::interrupt::checkpoint();
        let more = of_sample(sample)?;
        let extended = |list: Labels| {
            let next = more.iter().find(|next| next.name == list.name)?;
            list.followed_by(next)
        };
        lists = lists.into_iter().filter_map(extended).collect();
    }
    // A date that all share is that of something else, such as the run.
    lists.retain(|list| samples == 1 || !list.firsts().iter().all_equal());
    Ok(lists)
}

/// The dates of the one sample at `path`.
pub(super) fn lone_dates(store: &dyn Store, path: &str, fit: Fit) -> ReadResult<Vec<Labels>> {
    let Some(dataset) = store.dataset(path).optional()? else { return Ok(vec![]) };
    let coordinates = Coordinates { store, dataset: &dataset, fields: vec![&fit.layout.dataset] };
    let usual = DATE_LISTS.into_iter().filter(|&name| name != IDS).map(str::to_owned);
    let names = usual.chain(coordinates.auxiliary()).unique();
    let found = names.filter_map(|name| coordinates.single(&name).transpose());
    found.filter_map_ok(as_dates).collect()
}

/// Under a name such as `date`, 20200131 is one too.
fn as_dates(labels: Labels) -> Option<Labels> {
    if labels.are_dates() {
        return Some(labels);
    }
    let spelt = |entry: usize| {
        let digits = Some(labels.show(entry)).filter(|it| it.len() == 8 && it.is_ascii())?;
        Some(format!("{}-{}-{}", &digits[..4], &digits[4..6], &digits[6..]))
    };
    let is_called_so = labels.name.starts_with("date");
    let texts: Vec<_> =
        is_called_so.then(|| (0..labels.len()).map(spelt).collect::<Option<_>>())??;
    Some(Labels::of_texts(&labels.name, &texts)).filter(Labels::are_dates)
}

fn of_stack(store: &dyn Store, fit: Fit) -> ReadResult<Vec<Labels>> {
    let Some(dataset) = store.dataset(&fit.layout.dataset).optional()? else { return Ok(vec![]) };
    let places = fit.dimensions(&dataset);
    let Some(&(at, _)) = places.iter().find(|(_, slot)| *slot == Slot::Sample) else {
        return Ok(vec![]);
    };
    let coordinates = Coordinates { store, dataset: &dataset, fields: vec![] };
    // With no names of dimensions, as many dates as there are frames may be those of the frames.
    let time = places.iter().find(|(_, slot)| Some(*slot) == fit.schema.time().map(Slot::Axis));
    let is_in_doubt = time.is_some_and(|&(time, _)| {
        dataset.dimensions[at].is_empty() && dataset.shape[time] == dataset.shape[at]
    });
    let usual = DATE_LISTS.into_iter().filter(|name| !(is_in_doubt && name.starts_with("time")));
    let names = usual.map(str::to_owned).chain(coordinates.auxiliary());
    let dates = coordinates.lists(names, at)?.into_iter().filter_map(as_dates);
    let own = coordinates.of_dimension(at)?.filter(|labels| labels.name != IDS);
    let lists = own.into_iter().chain(dates).unique_by(|labels| labels.name.clone());
    Ok(lists.sorted_by_key(|labels| (labels.name != IDS, !labels.are_dates())).collect())
}

/// The reference's samples, as far as labels concern them.
pub(super) struct KnownSamples<'a> {
    pub ids: &'a Ids,
    pub labels: Option<&'a Labels>,
    /// A file's ids could mean others than these.
    pub has_other_ids: bool,
}

/// The reference's id for each row, if labels decide it. A row that the reference lacks gets its label.
/// Where the rows have `listed` ids, or the reference's labels recur, those only have to agree.
pub(super) fn ids(
    found: &[Labels],
    listed: Option<&[String]>,
    reference: KnownSamples,
) -> ReadResult<Option<Vec<String>>> {
    let Some(wanted) = reference.labels else { return Ok(None) };
    let listed = listed.filter(|_| found.iter().all(|labels| labels.name != IDS));
    let is_counterpart = |labels: &&Labels| match labels.name == wanted.name {
        true => {
            !labels.are_plain_index()
                || wanted
                    .find(labels)
                    .ok()
                    .flatten()
                    .is_some_and(|all| all.len() == wanted.len() && !all.contains(&None))
        }
        false => labels.are_dates() && wanted.are_dates(),
    };
    let mut candidates = vec![];
    for labels in found.iter().filter(is_counterpart) {
        match wanted.find(labels)? {
            Some(positions) => candidates.push((labels, positions)),
            // A reference that only counts its rows says nothing against any labels.
            None if wanted.are_plain_index() || listed.is_some() && labels.name != wanted.name => {}
            None => bail!("{}", unlike(labels, wanted)),
        }
    }
    // A forecast may have both its start and the time that it is valid for.
    let strays = |(labels, all): &(&Labels, Vec<Option<usize>>)| {
        let found = all.iter().flatten().unique().count();
        (all.len() - found, labels.name != wanted.name)
    };
    let Some((labels, positions)) = candidates.iter().min_by_key(|it| strays(it)) else {
        return Ok(None);
    };
    if wanted.are_plain_index() && (listed.is_some() || positions.contains(&None)) {
        return Ok(None);
    }
    let firsts = wanted.firsts();
    if listed.is_none() && firsts.iter().all_unique() {
        if positions.iter().all(Option::is_none) {
            bail!("{}", unlike(labels, wanted));
        }
        let id = |(row, position): (usize, &Option<usize>)| match *position {
            Some(position) => reference.ids[position].clone(),
            None => format!("{} = {}", labels.name, labels.show(row)),
        };
        return Ok(Some(positions.iter().enumerate().map(id).collect()));
    }
    let sample_of = |row: usize| match listed.filter(|_| !reference.has_other_ids) {
        Some(ids) => reference.ids.position(&ids[row]),
        None => (labels.len() == firsts.len()).then_some(row),
    };
    let pairs = (0..labels.len()).filter_map(|row| Some((row, sample_of(row)?))).collect_vec();
    check_agreement(&candidates, &pairs, listed.is_some(), reference.ids, wanted, &firsts)
        .map(|()| None)
}

/// Some list must give each row the label of the sample that it is in `pairs` with. A candidate has
/// the place of each of its labels among `wanted`, and `firsts` has those of `wanted` itself.
fn check_agreement(
    candidates: &[(&Labels, Vec<Option<usize>>)],
    pairs: &[(usize, usize)],
    has_ids: bool,
    ids: &Ids,
    wanted: &Labels,
    firsts: &[Option<usize>],
) -> ReadResult<()> {
    let mut conflict = None;
    for (labels, positions) in candidates {
        let Some(&(row, sample)) = pairs.iter().find(|&&(row, at)| positions[row] != firsts[at])
        else {
            return Ok(());
        };
        // Under another name they may be the forecasts' starts, which are in step with the reference's
        // dates or else not all among them.
        let are_others = has_ids
            && labels.name != wanted.name
            && labels.numbers().zip(wanted.numbers()).is_some_and(|(ours, theirs)| {
                positions.contains(&None)
                    || pairs.iter().map(|&(row, at)| (ours[row] - theirs[at]).round()).all_equal()
            });
        conflict = conflict.or((!are_others).then_some((labels, row, sample)));
    }
    let Some((labels, row, sample)) = conflict else { return Ok(()) };
    bail!(
        "its sample {} has {} as its `{}`, but in the reference it has {}",
        ids[sample],
        labels.show(row),
        labels.name,
        wanted.show(sample)
    )
}

fn unlike(labels: &Labels, wanted: &Labels) -> String {
    format!(
        "its samples have {} as their `{}`, but the reference's have {} as their `{}`",
        labels.outline(),
        labels.name,
        wanted.outline(),
        wanted.name
    )
}

/// The id of each row of a forecast, by the first list of dates that could be its starts. `known`
/// has the ids of the `starts`.
pub(super) fn start_ids(
    labels: &[Labels],
    listed: Option<&[String]>,
    starts: &Starts,
    known: &Ids,
) -> ReadResult<Vec<String>> {
    let (clock, listed) = (&starts.clock, listed.map(|ids| Labels::of_texts(IDS, ids)));
    let (valid, others): (Vec<_>, Vec<_>) =
        labels.iter().chain(&listed).partition(|it| it.name.starts_with("valid"));
    let Some(times) = others.into_iter().find_map(|it| clock.times(it).transpose()).transpose()?
    else {
        let only = valid.first().map_or(String::new(), |it| format!(", only `{}`", it.name));
        bail!(
            "its samples have no start dates{only}; give their dimension a coordinate of those, or list them in `{IDS}`"
        );
    };
    let id = |time: Option<i64>| match time.and_then(|time| starts.position(time)) {
        Some(position) => known[position].clone(),
        None => time.map_or("no date".to_owned(), |time| clock.show(time)),
    };
    Ok(times.into_iter().map(id).collect())
}
