//! Warns of identical samples in different groups, which the guarantee takes to be independent.

use std::cmp::Reverse;
use std::collections::HashMap;

use common::diagnostic::{Diagnostic, count, listing};
use itertools::Itertools;
use lang::contract::{FieldId, Schema};

use super::identical::{Alike, IdenticalSearch};
use super::pieces::FieldPieces;
use crate::session::files::SubjectFiles;
use crate::session::state::Session;
use crate::study::{Role, Subject};

/// How many sets of identical samples a warning spells out.
const MOST_SHOWN: usize = 3;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    group: usize,
    role: Role,
}

pub(super) fn warning(
    session: &Session,
    files: &SubjectFiles,
    roles: &[Role],
) -> Option<Diagnostic> {
    let subject = files.subject;
    let schema = &subject.object.schema;
    let [mut fields, others] = compared_fields(schema);
    // The starts of one series cannot be copies, though a dry week is like the next.
    if fields.is_empty() || schema.is_dated() {
        return None;
    }
    let members = members(subject, roles);
    let positions = members.iter().map(|member| member.position).collect_vec();
    let member = |position: &usize| members[positions.partition_point(|other| other < position)];
    let (mut found, _) = identical_sets(session, files, &fields, &positions);
    if !found.is_empty() && !others.is_empty() {
        // Fields that no claim needs may be absent, and then the first comparison stands.
        let (agreeing, is_complete) = identical_sets(
            session,
            files,
            &others,
            &found.concat().into_iter().sorted().collect_vec(),
        );
        if is_complete {
            found = intersections(&found, &agreeing);
            fields.extend(others);
        }
    }
    let repeats: usize = found.iter().map(|set| set.len() - 1).sum();

    let mut sets = found.iter().map(|set| set.iter().map(member).collect_vec()).collect_vec();
    // Copies inside one group are declared not to be independent, and so do no harm.
    sets.retain(|set| !set.iter().map(|member| member.group).all_equal());
    sets.sort_by_key(|set| !crosses_roles(set));
    let compared =
        listing(fields.iter().map(|&id| format!("`{}`", subject.object.schema.fields[id].name)));
    let mut counts = format!("Its {} samples", members.len());
    if roles != Role::ALL {
        counts += &format!(" for {}", listing(roles.iter().map(|role| role.name())));
    }
    let distinct = count(members.len() - repeats, "distinct one");
    counts += &format!(" hold only {distinct}, comparing every value of {compared}.");
    // Numbers alone may well recur, and copies among the samples that are not judged do no harm.
    let spoils = fields.iter().any(|&field| !schema.fields[field].axes.is_empty())
        && sets.iter().flatten().any(|member| member.role.is_judged());
    (!sets.is_empty()).then(|| explain(subject, &sets, &counts).spoiling(spoils))
}

/// The fields that are searched, largest first, and those that then have to agree too. The first are
/// the predicted ones, unless these are all numbers.
fn compared_fields(schema: &Schema) -> [Vec<FieldId>; 2] {
    let by_inputs = schema.answers().all(|(_, field)| field.axes.is_empty());
    [by_inputs, !by_inputs].map(|is_input| {
        let fields = schema.fields.iter().positions(|field| {
            field.is_input == is_input && field.column().is_none() && !field.is_list()
        });
        fields.sorted_by_key(|&field| Reverse(schema.fields[field].axes.len())).collect()
    })
}

/// In the reference's order.
fn members(subject: &Subject, roles: &[Role]) -> Vec<Member> {
    let mut members = vec![];
    for &role in roles {
        for sample in subject.samples.of(role) {
            members.push(Member { position: sample.position, group: sample.group, role });
        }
    }
    members.sort_by_key(|member| member.position);
    members
}

/// The sets of samples that are together in both lists.
fn intersections(first: &[Alike], second: &[Alike]) -> Vec<Alike> {
    let set_of: HashMap<_, _> = second
        .iter()
        .enumerate()
        .flat_map(|(at, set)| set.iter().map(move |sample| (sample, at)))
        .collect();
    let divide = |set: &Alike| {
        set.iter()
            .filter_map(|sample| Some((set_of.get(sample)?, *sample)))
            .into_group_map()
            .into_values()
    };
    first.iter().flat_map(divide).filter(|set| set.len() > 1).sorted().collect()
}

/// Also tells whether every sample could be read.
fn identical_sets(
    session: &Session,
    files: &SubjectFiles,
    fields: &[FieldId],
    samples: &[usize],
) -> (Vec<Alike>, bool) {
    let (object, progress) = (&files.subject.object, session.log.progress);
    let files =
        if object.schema.fields[fields[0]].is_input { files.inputs() } else { files.reference() };
    let about = serde_json::json!([fields, samples]).to_string();
    session.remember(&["identical samples", &files.fingerprint(), &about], || {
        let fields = fields.iter().map(|&field| FieldPieces::new(&object.schema, field, files));
        let search = IdenticalSearch::new(files, &fields.collect_vec());
        progress.start(&format!("{}: looking for copies", object.name), samples.len());
        let sets = search.among(samples, &|samples| progress.advance(samples));
        ((sets, search.was_complete()), search.was_complete() && !files.reads_other_files())
    })
}

fn crosses_roles(set: &[Member]) -> bool {
    !set.iter().map(|member| member.role).all_equal()
}

/// The `sets` that cross roles come first.
fn explain(subject: &Subject, sets: &[Vec<Member>], counts: &str) -> Diagnostic {
    let leaks = crosses_roles(&sets[0]);
    let apart = if leaks { "DIFFERENT ROLES" } else { "different groups" };
    let title = format!("`{}` has identical samples in {apart}", subject.object.name);
    let mut warning = Diagnostic::warning("identical-samples", title).note(counts);
    for set in sets.iter().take(MOST_SHOWN) {
        warning = warning.note(format!("The same: {}.", by_role(subject, set)));
    }
    if sets.len() > MOST_SHOWN {
        warning = warning.note(format!("And {}.", count(sets.len() - MOST_SHOWN, "more such set")));
    }
    for leak in leakage(subject, sets) {
        warning = warning.note(leak);
    }
    let effect = match leaks {
        true => {
            "The guarantee needs independent groups, so coverage and support may be overstated."
        }
        false => "Copies count as independent groups, so the evidence looks larger than it is.",
    };
    warning
        .note(effect)
        .help("give identical samples one `group` and one role, or keep one of each")
}

/// As in "0 and 4 (fit); 9 (evaluation)".
fn by_role(subject: &Subject, set: &[Member]) -> String {
    let of_role = |role: Role| {
        let members = set.iter().filter(|member| member.role == role);
        let ids = listing(members.map(|member| &subject.reference.ids[member.position]));
        (!ids.is_empty()).then(|| format!("{ids} ({})", role.name()))
    };
    Role::ALL.into_iter().filter_map(of_role).join("; ")
}

/// For each judged role, how many of its samples have a copy in each earlier role.
fn leakage(subject: &Subject, sets: &[Vec<Member>]) -> Vec<String> {
    let mut lines = vec![];
    for [earlier, later] in Role::ALL.into_iter().array_combinations() {
        let seen = sets.iter().filter(|set| set.iter().any(|member| member.role == earlier));
        let copies = seen.flatten().filter(|member| member.role == later).count();
        if copies == 0 || later == Role::Validation {
            continue;
        }
        let all = count(subject.samples.of(later).len(), &format!("{} sample", later.name()));
        let harm = if earlier == Role::Fit { ", so the methods were trained on them" } else { "" };
        lines.push(format!("Also in {}: {copies} of {all}{harm}.", earlier.name()));
    }
    lines
}
