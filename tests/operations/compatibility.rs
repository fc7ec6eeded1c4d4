//! What a release showed its users is still there. Each folder in `fixtures/interfaces` has a
//! release's routes and fields, its settings and its commands, and is never changed.

use std::path::{Path, PathBuf};

use crate::support::*;

fn releases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/interfaces");
    let found: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!found.is_empty());
    found
}

/// Every route, parameter, field and enum value of an OpenAPI document, each as one line that says
/// where it is. What a request must have gets a second line, which ends in `!`.
fn names_in(document: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let route = format!("{method} {path}");
            for parameter in operation["parameters"].as_array().into_iter().flatten() {
                let at = format!("{route} takes {}", text(&parameter["name"]));
                add_names(document, &parameter["schema"], &at, &mut names);
                names.extend((parameter["required"] == true).then(|| format!("{at}!")));
                names.push(at);
            }
            let replies = operation["responses"].as_object().unwrap().values();
            for (verb, body) in replies
                .map(|reply| ("gives", reply))
                .chain([("takes", &operation["requestBody"])])
            {
                for content in body["content"]
                    .as_object()
                    .into_iter()
                    .flat_map(|types| types.values())
                {
                    add_names(
                        document,
                        &content["schema"],
                        &format!("{route} {verb} "),
                        &mut names,
                    );
                }
            }
            names.push(route);
        }
    }
    names
}

fn add_names(document: &Value, schema: &Value, at: &str, names: &mut Vec<String>) {
    if let Some(reference) = schema["$ref"].as_str() {
        return add_names(
            document,
            document.pointer(&reference[1..]).unwrap(),
            at,
            names,
        );
    }
    let listed = |key: &str| schema[key].as_array().into_iter().flatten();
    for part in listed("oneOf")
        .chain(listed("allOf"))
        .chain(listed("anyOf"))
        .chain(schema.get("items"))
    {
        add_names(document, part, at, names);
    }
    names.extend(
        listed("enum")
            .chain(schema.get("const"))
            .map(|value| format!("{at} = {value}")),
    );
    names.extend(schema.get("const").map(|_| format!("{at} is a tag")));
    if at.contains(" takes ") {
        names.extend(listed("required").map(|field| format!("{at}.{}!", text(field))));
    }
    for (field, inner) in schema["properties"].as_object().into_iter().flatten() {
        let at = format!("{at}.{field}");
        add_names(document, inner, &at, names);
        names.push(at);
    }
}

/// What `old` has and `new` lacks, and what `new` demands in a place that `old` had.
fn breaks(old: &Value, new: &Value) -> Vec<String> {
    let [old, new] = [old, new].map(|document| {
        names_in(document)
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
    });
    // A document may once have listed every variant's tag for each of them.
    let is_another_s_tag = |name: &str| {
        name.split_once(" = ").is_some_and(|(at, _)| {
            at.contains(" gives ")
                && new.contains(&format!("{at} is a tag"))
                && !old.contains(&format!("{at} is a tag"))
        })
    };
    let gone = old
        .difference(&new)
        .filter(|name| !name.ends_with('!') && !is_another_s_tag(name));
    let demanded = new.difference(&old).filter(|name| {
        let parent = name
            .rsplit_once('.')
            .filter(|(parent, _)| !parent.ends_with(' '))
            .or(name.split_once(" takes "));
        name.ends_with('!') && parent.is_some_and(|(parent, _)| old.contains(parent))
    });
    gone.chain(demanded).cloned().collect()
}

#[test]
fn no_route_or_field_is_gone_or_newly_required() {
    let now = Shop::open().api.get("/openapi.json").ok();
    for release in releases() {
        let then =
            serde_json::from_slice(&std::fs::read(release.join("openapi.json")).unwrap()).unwrap();
        assert_eq!(breaks(&then, &now), [""; 0]);
    }

    let mut spoilt = now.clone();
    let input = &mut spoilt["components"]["schemas"]["OrderInput"];
    input["properties"]
        .as_object_mut()
        .unwrap()
        .remove("coupon");
    input["required"]
        .as_array_mut()
        .unwrap()
        .push("reference".into());
    assert_eq!(
        breaks(&now, &spoilt),
        [
            "post /v1/orders takes .coupon",
            "post /v1/orders takes .reference!"
        ]
    );
}

#[test]
fn every_setting_is_still_read() {
    for release in releases() {
        let folder = tempfile::tempdir().unwrap();
        let mut doctor = command(HANBEON);
        doctor
            .args(["doctor", "--config"])
            .arg(release.join("hanbeon.toml"))
            .current_dir(&folder);
        let said = String::from_utf8(doctor.output().unwrap().stdout).unwrap();
        assert!(said.starts_with("ok    configuration"), "{said}");
    }
}

#[test]
fn every_command_still_has_its_options() {
    for release in releases() {
        for line in std::fs::read_to_string(release.join("commands.txt"))
            .unwrap()
            .lines()
        {
            let (options, words): (Vec<_>, Vec<_>) =
                line.split(' ').partition(|word| word.starts_with("--"));
            let help = command(HANBEON).args(words).arg("--help").output().unwrap();
            let said = String::from_utf8(help.stdout).unwrap();
            let has = |option: &&str| said.split_whitespace().any(|word| word == *option);
            assert!(
                help.status.success() && options.iter().all(has),
                "{line}\n{said}"
            );
        }
    }
}
