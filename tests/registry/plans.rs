//! The registry's size, and the plan of each of its contracts.

use itertools::Itertools;

use super::study::in_repository;
use crate::support::Lab;

#[test]
fn the_registry_has_the_papers_counts_and_no_warning() {
    for (folder, summary) in [
        ("contracts/pdebench", "ok: 35 objects, 70 contracts\n"),
        ("contracts/pdeinvbench", "ok: 17 objects, 34 contracts\n"),
        ("contracts/weatherbench2", "ok: 2 objects, 8 contracts\n"),
        ("contracts", "ok: 54 objects, 112 contracts\n"),
    ] {
        let output = Lab::new().claimc(&["check", &in_repository(folder)]);
        assert_eq!((output.status, output.stdout.as_str()), (0, summary), "{}", output.stderr);
    }
}

#[test]
fn a_file_of_claims_needs_only_the_built_in_schemas() {
    let output = Lab::new().claimc(&["check", &in_repository("contracts/pdebench/burgers.claim")]);
    assert_eq!(output.stdout, "ok: 4 objects, 8 contracts\n");
}

#[test]
fn the_shipped_claims_are_formatted() {
    let [contracts, examples, templates] =
        ["contracts", "examples/the_well", "src/commands/init"].map(in_repository);
    let output = Lab::new().claimc(&["fmt", "--check", &contracts, &examples, &templates]);
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
}

/// A family's first lineage is shown whole, and each other one by the lines in which it differs.
#[test]
fn every_contract_keeps_its_plan() {
    let plans = Lab::new().claimc(&["plan", &in_repository("contracts")]).stdout;
    let plans = format!("\n{plans}");
    let objects = plans.split("\nobject ").skip(1).map(|plan| plan.split_once('\n').unwrap());
    let families = objects.into_group_map_by(|(name, _)| name.split('.').next().unwrap());
    assert_eq!(families.len(), 19);
    for (family, lineages) in families.into_iter().sorted() {
        let alike = |plan: &str| {
            lineages
                .iter()
                .filter(|(_, other)| *other == plan)
                .map(|(name, _)| name)
                .join("\n  and ")
        };
        let first = lineages[0].1;
        let mut text = format!("{}\n{first}", alike(first));
        for plan in lineages.iter().map(|(_, plan)| *plan).unique().skip(1) {
            let changed = plan.lines().zip_eq(first.lines()).filter(|(own, first)| own != first);
            let changed = changed.map(|(own, _)| own).join("\n");
            text += &format!("\n{}, where different\n{changed}\n", alike(plan));
        }
        insta::assert_snapshot!(family, text);
    }
}
