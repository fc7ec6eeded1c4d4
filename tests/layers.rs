//! Holds the source to its layers.

use std::path::{Path, PathBuf};

/// Imports point down this list.
const LAYERS: &[&str] = &[
    "src/cli",
    "src/http",
    "src/jobs",
    "src/flows",
    "src/steps",
    "src/gateways",
    "src/notifiers",
    "src/net.rs",
    "src/sheets",
    "src/store",
    "migrations",
    "src/config",
    "validators",
    "processors",
    "src/rules",
    "src/domain",
    "src/sandbox",
];

fn files(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.into()];
    }
    std::fs::read_dir(path)
        .unwrap()
        .flat_map(|entry| files(&entry.unwrap().path()))
        .collect()
}

/// Asserts that no line of code in `layer` has any of `banned`.
#[track_caller]
fn ban(layer: &str, banned: &[impl AsRef<str>]) {
    for file in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(layer)) {
        for line in std::fs::read_to_string(&file)
            .unwrap()
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
        {
            let in_group = |word: &str| {
                word.rsplit_once("::").is_some_and(|(root, name)| {
                    line.contains(&format!("{root}::{{"))
                        && line
                            .split(['{', ',', ' ', '}', ':'])
                            .any(|part| part == name)
                })
            };
            let found = banned
                .iter()
                .map(AsRef::as_ref)
                .find(|word| line.contains(word) || in_group(word));
            assert_eq!(found, None, "in {}: {line}", file.display());
        }
    }
}

fn imports<'a>(layers: impl IntoIterator<Item = &'a &'a str>) -> Vec<String> {
    layers
        .into_iter()
        .map(|layer| format!("crate::{}", Path::new(layer).file_stem().unwrap().display()))
        .collect()
}

#[test]
fn imports_point_down_and_every_module_has_its_layer() {
    for (at, layer) in LAYERS.iter().enumerate() {
        ban(layer, &imports(&LAYERS[..at]));
    }
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let name = format!("src/{}", entry.unwrap().file_name().display());
        assert!(
            LAYERS.contains(&name.as_str())
                || ["src/lib.rs", "src/main.rs"].contains(&name.as_str()),
            "{name}"
        );
    }
}

#[test]
fn only_the_command_line_knows_the_sandbox() {
    for layer in &LAYERS[1..LAYERS.len() - 1] {
        ban(layer, &["crate::sandbox"]);
    }
}

#[test]
fn sync_imports_no_other_flow() {
    let flows = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/flows")).unwrap();
    let names = flows.map(|entry| {
        entry
            .unwrap()
            .path()
            .file_stem()
            .unwrap()
            .display()
            .to_string()
    });
    let others = names.filter(|name| !["sync", "app", "error", "mod"].contains(&name.as_str()));
    ban(
        "src/flows/sync",
        &others
            .flat_map(|name| [format!("flows::{name}"), format!("super::{name}")])
            .collect::<Vec<_>>(),
    );
}

#[test]
fn rules_do_no_io_and_steps_make_no_calls() {
    for layer in ["src/domain", "validators", "processors", "src/rules"] {
        ban(
            layer,
            &["tokio", "sea_orm", "reqwest", "redis", "async ", "Utc::now"],
        );
    }
    ban(
        "src/steps",
        &[
            "Gateways",
            ".gateways",
            "crate::notifiers",
            "crate::net",
            "reqwest",
            ".reader()",
        ],
    );
}

#[test]
fn what_a_gateway_can_do_is_never_told_by_its_name() {
    let comparisons = [
        "== Api::",
        "!= Api::",
        "== Some(Api::",
        "!= Some(Api::",
        "== Provider::",
        "!= Provider::",
        "matches!(api,",
    ];
    for layer in LAYERS.iter().filter(|layer| **layer != "src/gateways") {
        ban(layer, &comparisons);
    }
}
