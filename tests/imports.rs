//! Imports go one way: among the top-level modules of a crate, and among the files of a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex_lite::Regex;
use walkdir::WalkDir;

/// A module, as its file's path without the extension, or as its folder.
type Module = PathBuf;

/// What each module imports from its siblings. A folder's `mod.rs` is the sibling `mod`.
type Graph = BTreeMap<Module, BTreeSet<Module>>;

#[test]
fn no_modules_import_each_other() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let graph = graph(&[root.join("src"), root.join("python/src")]);
    assert!(graph.len() > 100, "only {} modules import a sibling", graph.len());
    let name = |module: &Module| module.strip_prefix(root).unwrap().display().to_string();
    let cycles = cycles(&graph).iter().map(|cycle| cycle.iter().map(name).join(", ")).join("\n");
    assert!(cycles.is_empty(), "these modules import each other:\n{cycles}");
}

#[test]
fn a_cycle_is_found_through_nested_and_re_exported_names() {
    let lab = crate::support::Lab::new();
    lab.write("lib.rs", "mod a;\npub use a::{A, deep::Deep};")
        .write("a/mod.rs", "mod deep;")
        .write("a/deep.rs", "use crate::{b::B, c::C};")
        .write("b.rs", "use super::Deep;")
        .write("c.rs", "use std::fmt;");
    let cycles = cycles(&graph(&[lab.path("")]));
    assert_eq!(cycles, [BTreeSet::from([lab.path("a"), lab.path("b")])].into());
}

fn graph(folders: &[PathBuf]) -> Graph {
    let mut graph = Graph::new();
    for file in folders.iter().flat_map(WalkDir::new).flatten().map(|entry| entry.into_path()) {
        let name = file.file_name().unwrap().to_string_lossy();
        if !name.ends_with(".rs") || name.ends_with("tests.rs") {
            continue;
        }
        let from = file.with_extension("");
        for (_, path) in imports(&file).iter().filter(|(is_public, _)| !is_public) {
            let Some(to) = resolve(&file, path) else { continue };
            // The edge joins the two siblings at which the paths part.
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let [from, to]: [Module; 2] = [&from, &to].map(|m| m.iter().take(shared + 1).collect());
            if from != to {
                graph.entry(from).or_default().insert(to);
            }
        }
    }
    graph
}

/// The paths that a file's unindented `use` lines name, and whether each is only re-exported.
fn imports(file: &Path) -> Vec<(bool, String)> {
    let text = std::fs::read_to_string(file).unwrap();
    let lines = Regex::new(r"(?m)^(pub\S* )?use ([^;]+);").unwrap();
    let innermost = Regex::new(r"([\w:]+)::\{([^{}]*)\}").unwrap();
    let mut imports = vec![];
    for line in lines.captures_iter(&text) {
        let mut paths = line[2].to_owned();
        while let Some(group) = innermost.captures(&paths) {
            let names = group[2].split(',').map(str::trim).filter(|name| !name.is_empty());
            let flat = names.map(|name| format!("{}::{name}", &group[1])).join(",");
            paths = paths.replacen(&group[0], &flat, 1);
        }
        imports.extend(paths.split(',').map(|path| (line.get(1).is_some(), path.to_owned())));
    }
    imports
}

/// The file of a folder's module.
fn index(folder: &Path) -> Option<PathBuf> {
    ["mod.rs", "lib.rs"].map(|name| folder.join(name)).into_iter().find(|file| file.exists())
}

/// The file, less its extension, that defines what `path` names. Nothing for another crate's.
fn resolve(file: &Path, path: &str) -> Option<Module> {
    let folder = file.parent()?;
    let is_index = index(folder).is_some_and(|index| index == file);
    let mut module = if is_index { folder.to_owned() } else { file.with_extension("") };
    let names = path.split(" as ").next()?.split("::").collect_vec();
    for (at, &name) in names.iter().enumerate() {
        let child = module.join(name);
        module = match name {
            "crate" => file.ancestors().find(|up| up.join("lib.rs").exists())?.to_owned(),
            "super" => module.parent()?.to_owned(),
            "self" => module,
            _ if child.join("mod.rs").exists() || child.with_extension("rs").exists() => child,
            _ if at == 0 => return None,
            _ => {
                let Some(index) = index(&module) else { break };
                let names_it = |path: &String| path.rsplit([':', ' ']).next() == Some(name);
                match imports(&index).into_iter().find(|(_, path)| names_it(path)) {
                    Some((_, path)) => return resolve(&index, &path),
                    None => break,
                }
            }
        };
    }
    Some(index(&module).map_or(module, |index| index.with_extension("")))
}

/// The sets of modules that can each reach all the others.
fn cycles(graph: &Graph) -> BTreeSet<BTreeSet<Module>> {
    let reach = |start: &Module| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(module) = next.pop() {
            let imported = graph.get(module).into_iter().flatten();
            next.extend(imported.filter(|&other| reached.insert(other.clone())));
        }
        reached
    };
    let cycle = |start| reach(start).into_iter().filter(|to| reach(to).contains(start)).collect();
    graph.keys().map(cycle).filter(|cycle: &BTreeSet<_>| !cycle.is_empty()).collect()
}
