//! Holds the source to its layers.

use std::path::{Path, PathBuf};

use syn::visit::Visit;
use syn::{UseName, UseRename, UseTree};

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

/// What a file imports, each as a whole path, and the methods that it adds to `App`.
#[derive(Default)]
struct Outline {
    imports: Vec<String>,
    app_methods: Vec<String>,
}

impl Outline {
    fn of(source: &str) -> Self {
        let mut outline = Self::default();
        outline.visit_file(&syn::parse_file(source).unwrap());
        outline
    }

    fn add_imports(&mut self, prefix: &str, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                self.add_imports(&format!("{prefix}{}::", path.ident), &path.tree)
            }
            UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|item| self.add_imports(prefix, item)),
            UseTree::Name(UseName { ident }) | UseTree::Rename(UseRename { ident, .. }) => {
                self.imports.push(format!("{prefix}{ident}"))
            }
            UseTree::Glob(_) => self.imports.push(format!("{prefix}*")),
        }
    }
}

impl Visit<'_> for Outline {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports("", &item.tree);
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        if matches!(&*block.self_ty, syn::Type::Path(name) if name.path.segments.last().unwrap().ident == "App")
        {
            for item in &block.items {
                if let syn::ImplItem::Fn(method) = item {
                    self.app_methods.push(method.sig.ident.to_string());
                }
            }
        }
        syn::visit::visit_item_impl(self, block);
    }
}

fn sources(layer: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let read = |file: PathBuf| (file.clone(), std::fs::read_to_string(file).unwrap());
    files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(layer))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        .map(read)
}

/// Asserts that no import and no line of code in `layer` has any of `banned`.
#[track_caller]
fn ban(layer: &str, banned: &[impl AsRef<str>]) {
    for (file, source) in sources(layer) {
        let imports = Outline::of(&source).imports;
        let code = source.lines().filter(|line| !line.trim().starts_with("//"));
        for line in code.chain(imports.iter().map(String::as_str)) {
            let found = banned
                .iter()
                .map(AsRef::as_ref)
                .find(|word| line.contains(word));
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
fn the_sandbox_s_core_knows_no_provider() {
    for file in ["calls", "control", "faults", "outbox"] {
        let providers = ["portone", "portone_v1", "toss", "solapi", "slack"];
        let uses = providers.map(|name| [format!("super::{name}"), format!("world.{name}")]);
        ban(&format!("src/sandbox/{file}.rs"), uses.as_flattened());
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
        "== GatewayApi::",
        "!= GatewayApi::",
        "== Some(GatewayApi::",
        "!= Some(GatewayApi::",
        "== Provider::",
        "!= Provider::",
        "matches!(api,",
    ];
    for layer in LAYERS.iter().filter(|layer| **layer != "src/gateways") {
        ban(layer, &comparisons);
    }
}

/// A method of `App` needs no import, so it could hide any of the above.
#[test]
fn only_flows_add_to_app_and_sync_calls_only_the_core_and_health() {
    for layer in LAYERS {
        for (file, source) in sources(layer) {
            let methods = Outline::of(&source).app_methods;
            assert!(
                *layer == "src/flows" || methods.is_empty(),
                "{}",
                file.display()
            );
            if !file.ends_with("flows/app.rs") && !file.ends_with("flows/health.rs") {
                let calls: Vec<_> = methods.iter().map(|name| format!(".{name}(")).collect();
                if !calls.is_empty() {
                    ban("src/flows/sync", &calls);
                }
            }
        }
    }
}

#[test]
fn an_import_is_seen_however_it_is_wrapped() {
    let outline = Outline::of(
        "use crate::{\n http::{self,\n pages as p},\n jobs,\n};\nimpl super::App { fn go() { use crate::{\ncli}; } }",
    );
    assert_eq!(
        outline.imports,
        [
            "crate::http::self",
            "crate::http::pages",
            "crate::jobs",
            "crate::cli"
        ]
    );
    assert_eq!(outline.app_methods, ["go"]);
}
