//! Files that are not worth a model's reading. A change cannot turn its own source into one.

use super::attributes::Attributes;
use super::generated::{has_generators_header, is_bundle, is_dense, is_minified};
use super::installed::Installed;
use crate::git::{Content, Repo};
use crate::paths::{extension, file_name, is_manifest, is_media, is_source};
use crate::text::among;

const LOCK_FILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum \
    packages.lock.json Package.resolved .terraform.lock.hcl gradle.lockfile pylock.toml";
const GENERATED_ENDINGS: &str = ".pb.go .pb.gw.go .pb.cc .pb.h _pb2.py _pb2.pyi _pb2_grpc.py _pb.js _pb.d.ts .g.dart .freezed.dart .g.cs";
const MINIFIED_ENDINGS: &str = ".min.js .min.mjs .min.css .bundle.js";
/// Where tools usually write. People write there too, so this alone is no evidence.
const TOOL_FOLDERS: &str =
    "dist build out coverage target generated vendor vendored third_party third-party node_modules";
const DATA: &str = "json jsonl ndjson csv tsv geojson";

const BINARY: &str = "binary";
const GENERATED: &str = "generated";
const LARGE_DATA_FILE: &str = "large data file";
const MINIFIED: &str = "minified";

/// A data file that grows by more than this is noise.
const LARGE_DATA: usize = 1_000_000;

pub(super) struct Noise<'a> {
    pub repo: &'a Repo,
    pub installed: Installed,
    pub attributes: Attributes,
}

/// One side of a changed file.
#[derive(Clone, Copy)]
pub(super) struct Loaded<'a> {
    pub path: &'a str,
    pub content: &'a Content,
}

impl Noise<'_> {
    /// Why a changed file is noise, if it is.
    pub fn reason(&self, old: Option<Loaded>, new: Option<Loaded>) -> Option<&'static str> {
        let size = |side: Option<Loaded>| side.map_or(0, |file| file.content.size());
        let path = new.or(old)?.path;
        let is_data = |file: Loaded| {
            let name = file_name(file.path);
            among(DATA, &extension(name)) && !is_manifest(name) && !name.contains("config")
        };
        if old.into_iter().chain(new).all(is_data)
            && size(new).abs_diff(size(old)) > LARGE_DATA
            && !is_migration(path)
        {
            return Some(LARGE_DATA_FILE);
        }
        let of_side = |side: Loaded| self.by_path(side.path).or_else(|| self.by_content(side));
        match (old, new) {
            (Some(old), Some(new)) => {
                let now = of_side(new)?;
                // A picture is no source even if the base held a pointer or a stub in its place.
                let is_picture = new.content.is_binary() && is_media(old.path);
                (is_picture || of_side(old).is_some()).then_some(now)
            }
            (Some(old), None) => of_side(old),
            (None, new) => self.by_path(path).or_else(|| self.of_new_file(new?)),
        }
    }

    /// What a new file says of itself counts only where its name or its folder agrees.
    fn of_new_file(&self, file @ Loaded { path, content }: Loaded) -> Option<&'static str> {
        if content.is_binary() {
            return is_binary(file).then_some(BINARY);
        }
        self.by_content(file).filter(|_| by_name(path).is_some() || is_inside(path, TOOL_FOLDERS))
    }

    fn by_path(&self, path: &str) -> Option<&'static str> {
        match self.attributes.marks(path) {
            _ if is_migration(path) => None,
            Some(true) => Some("marked as generated or vendored in .gitattributes"),
            Some(false) => None,
            None => by_format(path).or_else(|| self.installed.reason(path)),
        }
    }

    fn by_content(&self, file @ Loaded { path, content }: Loaded) -> Option<&'static str> {
        if is_binary(file) {
            return Some(BINARY);
        }
        if is_migration(path) || self.attributes.marks(path) == Some(false) {
            return None;
        }
        let (bytes, is_for_web) = (content.bytes(), among("js mjs cjs css", &extension(path)));
        match () {
            () if ends_in(path, MINIFIED_ENDINGS) && is_dense(bytes) => Some(MINIFIED),
            () if is_for_web && is_minified(bytes) => Some(MINIFIED),
            () if is_for_web && is_inside(path, TOOL_FOLDERS) && is_bundle(bytes) => {
                Some("build output")
            }
            () => has_generators_header(bytes).then_some(GENERATED),
        }
    }
}

/// Source never is, and nor is other text with a stray NUL byte or in a wide encoding: it is read, or it fails.
fn is_binary(Loaded { path, content }: Loaded) -> bool {
    let is_code = is_source(path) || content.bytes().starts_with(b"#!");
    content.is_binary()
        && !is_code
        && (is_media(path) || content.is_garbled() && !content.is_unmarked_wide_text())
}

/// Whether a file was skipped for its content, with nothing in its path to bear that out.
/// Such a judgement can be wrong, and its author may not expect it.
pub fn is_skipped_for_content(path: &str, reason: &str) -> bool {
    match reason {
        BINARY => !is_media(path),
        GENERATED | MINIFIED | LARGE_DATA_FILE => by_name(path).is_none(),
        _ => false,
    }
}

/// Kinds of file that only tools write.
fn by_format(path: &str) -> Option<&'static str> {
    match () {
        () if among(LOCK_FILES, file_name(path)) || path.ends_with(".lock") => Some("lock file"),
        () if ends_in(path, ".js.map .mjs.map .cjs.map .css.map .ts.map") => Some("source map"),
        () if ends_in(path, ".snap .ambr") => Some("snapshot"),
        () => None,
    }
}

/// The noise that a path suggests. That is not enough to skip the file.
pub fn by_name(path: &str) -> Option<&'static str> {
    by_format(path).or(match () {
        () if ends_in(path, MINIFIED_ENDINGS) => Some("minified"),
        () if ends_in(path, GENERATED_ENDINGS) => Some("generated"),
        () if is_inside(path, "node_modules bower_components") => Some("vendored"),
        () if is_inside(path, ".next .nuxt") => Some("build output"),
        () => None,
    })
}

fn ends_in(path: &str, endings: &str) -> bool {
    endings.split(' ').any(|ending| path.ends_with(ending))
}

fn is_inside(path: &str, folders: &str) -> bool {
    path.split('/').rev().skip(1).any(|folder| among(folders, folder))
}

fn is_migration(path: &str) -> bool {
    is_inside(&path.to_lowercase(), "migrations migration migrate alembic")
        && !is_inside(path, "node_modules vendor site-packages")
}
