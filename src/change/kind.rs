//! What sort of file a path names.

use super::tree::{extension, file_name};

const MEDIA: &str = "png jpg jpeg gif webp ico bmp tif tiff avif pdf zip gz tgz xz bz2 zst 7z tar jar woff woff2 ttf otf eot mp3 mp4 wav ogg";

/// Whether `word` is in a list that is written with spaces between its entries.
pub fn among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| entry == word.as_bytes())
}

/// Pictures, fonts, sound and archives.
pub fn is_media(path: &str) -> bool {
    among(MEDIA, &extension(path))
}

pub fn is_prose(path: &str) -> bool {
    among("md mdx rst txt adoc", &extension(path)) && file_name(path) != "CMakeLists.txt"
}

pub fn is_test(path: &str) -> bool {
    let name = file_name(path);
    path.split(['/', '.', '_', '-'])
        .any(|word| among("test tests testdata spec fixtures fixture e2e", &word.to_lowercase()))
        || name.contains("Test.")
        || name.contains("Tests.")
}
