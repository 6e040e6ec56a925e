//! The text of the studies that `init` writes.

use std::collections::BTreeMap;

use common::diagnostic::{Diagnostics, Reported};
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::Object;
use lang::registry::Benchmark;

pub(super) const EXAMPLE_STUDY: &str = include_str!("example.toml");
pub(super) const EXAMPLE_CLAIMS: &[(&str, &str)] = &[("rod.claim", include_str!("example.claim"))];

/// The folder for the tables of held-out samples.
pub(super) const HELD_OUT: &str = "held_out";

/// The line of a benchmark's template that its objects replace.
const OBJECTS: &str = "# OBJECTS\n";

/// PDEBench's list of checksums gives each of these the same one as a shard with a lower number.
const DUPLICATE_SHARDS: [u16; 24] = [
    21, 53, 57, 63, 68, 72, 132, 136, 137, 214, 218, 222, 225, 253, 254, 255, 256, 257, 258, 265,
    266, 267, 268, 270,
];

/// A study of every object of a benchmark, and the tables of held-out samples that it names.
pub(super) fn study(
    benchmark: &Benchmark,
    diagnostics: &mut Diagnostics,
) -> Result<(String, BTreeMap<String, String>), Reported> {
    let (template, data, protocol): (_, _, fn(&Object) -> Vec<String>) = match benchmark.name {
        // Its downloader sorts the files into folders, and a browser does not.
        "pdebench" => (include_str!("pdebench.toml"), "data/...", forward),
        "pdeinvbench" => (include_str!("pdeinvbench.toml"), "data", inverse),
        "weatherbench2" => return Ok((include_str!("weatherbench2.toml").to_owned(), [].into())),
        other => unreachable!("the benchmark {other} has no template"),
    };
    let objects = Namespace::new(&[benchmark.schemas()], diagnostics).check_all(diagnostics);
    diagnostics.gate()?;
    let entry = |object: &Object| {
        let file = object.file.as_ref().expect("a built-in object names its released file");
        let settings = protocol(object).join("\n");
        format!(
            "[[object]]\nname = \"{}\"\nreference = \"{data}/{file}\"\n{settings}\n",
            object.name
        )
    };
    let tables = objects.iter().filter(|_| benchmark.name == "pdebench").map(held_out);
    let tables = tables.map(|(name, ids)| (name, format!("sample\n{}\n", ids.join("\n"))));
    Ok((template.replace(OBJECTS, &objects.iter().map(entry).join("\n")), tables.collect()))
}

fn split([validation, calibration, evaluation]: [u32; 3]) -> String {
    format!(
        "split = {{ seed = 0, validation = {validation}, calibration = {calibration}, \
         evaluation = {evaluation} }}"
    )
}

/// The tenth of an object's samples that PDEBench's baselines are not trained on: the path of its
/// table, and its ids.
fn held_out(object: &Object) -> (String, Vec<String>) {
    let (name, family) = (object.name.as_str(), object.family.as_str());
    let rows = match family {
        // It has no baseline, so this tenth is our choice. Each file holds four trajectories.
        "incompressible_2d" => {
            let shards = (0..).filter(|shard| !DUPLICATE_SHARDS.contains(shard)).take(25);
            let ids = shards
                .cartesian_product(0..4)
                .map(|(shard, row)| format!("ns_incom_inhom_2d_512-{shard}/{row}"));
            return (format!("{HELD_OUT}/{family}.csv"), ids.collect());
        }
        "diffusion_sorption" => 9000..10_000,
        "diffusion_reaction_2d" | "shallow_water" => 900..1000,
        "compressible_2d" if name.ends_with("inviscid") => 0..100,
        "compressible_3d" if name.contains(".rand") => 0..10,
        "compressible_3d" => 0..60,
        _ => 0..1000,
    };
    (
        format!("{HELD_OUT}/{}-{}.csv", rows.start, rows.end - 1),
        rows.map(|row| row.to_string()).collect(),
    )
}

/// The strides of PDEBench's baselines, and a split that deals the samples that they hold out.
fn forward(object: &Object) -> Vec<String> {
    const OF_10_000: [u32; 3] = [200, 400, 400];
    const OF_1_000: [u32; 3] = [20, 40, 40];
    let (name, family) = (object.name.as_str(), object.family.as_str());
    let (roles, stride) = match family {
        "advection" | "burgers" => (OF_10_000, Some("t = 5, x = 4")),
        "diffusion_reaction_1d" => (OF_10_000, Some("x = 4")),
        "diffusion_sorption" => (OF_10_000, None),
        "compressible_1d" => (OF_10_000, Some("t = 5, x = 8")),
        "compressible_2d" if name.ends_with("inviscid") => (OF_1_000, Some("x = 2, y = 2")),
        "compressible_2d" | "darcy" => (OF_10_000, Some("x = 2, y = 2")),
        // These files hold 600 samples, or only 100.
        "compressible_3d" => ([20, 20, 20], Some("x = 2, y = 2, z = 2")),
        _ => (OF_1_000, None),
    };
    let mut settings = vec![format!("samples = \"{}\"", held_out(object).0), split(roles)];
    if family == "compressible_3d" && name.contains(".rand") {
        settings.push("# To judge it, train without 60 samples, list those in its table, and delete this key.".into());
        settings.push(
            "not_applicable = \"The baselines hold out 10 samples; a 95% region needs 19.\"".into(),
        );
    }
    if let Some(stride) = stride {
        settings.push(format!("stride = {{ {stride} }}"));
    }
    if let Some(time) = object.schema.time() {
        settings.push(format!("given = {}", object.schema.axes[time].given));
    }
    if family == "incompressible_2d" {
        settings.push(exclude_duplicates());
    }
    settings
}

fn exclude_duplicates() -> String {
    let names = DUPLICATE_SHARDS.map(|shard| format!("\"*-{shard}.h5\","));
    let lines = names.chunks(6).map(|line| format!("  {}\n", line.join(" "))).join("");
    format!("# Each of these files is a copy of another.\nexclude = [\n{lines}]")
}

/// The paper's numbers of calibration and evaluation groups, where the release has them. A group
/// holds a run from every file, so one is enough to show a pilot all the labels.
fn inverse(object: &Object) -> Vec<String> {
    let by_index = "group = \"index\"".to_owned();
    match object.family.as_str() {
        "darcy_inverse" => vec![split([20, 19, 20])],
        "reaction_k" | "reaction_du" => vec![
            by_index,
            "not_applicable = \"Five initial conditions were released; a 95% region needs 19.\""
                .to_owned(),
        ],
        // The paper found 32 groups here.
        _ if object.name == "forced_flow.ood" => vec![by_index, split([1, 19, 12])],
        _ => vec![by_index, split([1, 19, 20])],
    }
}
