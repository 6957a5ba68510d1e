//! The source has the shape that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each module's source without its tests, by a path such as `review::plan`.
fn modules(folder: &Path, prefix: &str) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let file = if path.is_dir() { path.join("mod.rs") } else { path.clone() };
        if ["mod", "lib", "main", "tests"].contains(&name) || file.extension().unwrap() != "rs" {
            continue;
        }
        let source = std::fs::read_to_string(file).unwrap();
        let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        all.insert(format!("{prefix}{name}"), source.to_owned());
        if path.is_dir() {
            all.extend(modules(&path, &format!("{prefix}{name}::")));
        }
    }
    all
}

/// The modules that each names by a path, apart from those that hold it.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let all = modules(&Path::new(ROOT).join("src"), "");
    let path = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^}]*\})").unwrap();
    let used_by = |(module, source): (&String, &String)| {
        let mut used = BTreeSet::new();
        for (_, [start, middle, names]) in path.captures_iter(source).map(|it| it.extract()) {
            let levels_up = if start == "crate::" { usize::MAX } else { start.len() / 7 };
            let own: Vec<&str> = module.split_inclusive("::").collect();
            let base = own[..own.len().saturating_sub(levels_up)].concat();
            for name in names.trim_matches(['{', '}']).split(',') {
                let item = format!("{base}{middle}{}::", name.trim());
                used.extend(all.keys().rfind(|it| item.starts_with(&format!("{it}::"))).cloned());
            }
        }
        used.retain(|other| !format!("{module}::").starts_with(&format!("{other}::")));
        (module.clone(), used)
    };
    all.iter().map(used_by).collect()
}

#[test]
fn there_is_no_import_circle() {
    let mut left = imports();
    while let Some(leaf) = left.iter().find(|(_, used)| used.is_empty()).map(|it| it.0.clone()) {
        left.remove(&leaf);
        left.values_mut().for_each(|used| used.retain(|other| *other != leaf));
    }
    assert!(left.is_empty(), "these are in a circle, or use one: {left:#?}");
}

#[test]
fn a_module_uses_only_those_below_it_in_the_code_map() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let map = page.split("## ").find(|section| section.starts_with("Code map")).unwrap();
    let first_cells: String = map.lines().filter_map(|row| row.split('|').nth(1)).collect();
    let place = |module: &str| {
        let top = module.split("::").next().unwrap();
        let found = ["/`", ".rs`"].iter().find_map(|end| first_cells.find(&format!("`{top}{end}")));
        found.unwrap_or_else(|| panic!("{top} is not in the code map"))
    };
    for (module, used) in imports() {
        for other in used {
            assert!(place(&other) >= place(&module), "{module} uses {other}");
        }
    }
}
