use fastrand::Rng;

use super::assignments::{BARE_PASSWORDS, QUOTED_PASSWORDS};
use super::{key_lines, random, strong_password};
use crate::secrets::{Masker, SecretFile, find};

const FORMS: &str = include_str!("../../../tests/cli/secrets/forms.txt");

/// Lines with secrets, cut and spliced with each other and with random characters.
fn mutated(rng: &mut Rng) -> String {
    let lines = QUOTED_PASSWORDS.lines().chain(BARE_PASSWORDS.lines()).chain(FORMS.split("=== "));
    let mut pieces: Vec<_> = lines.map(|line| line.replace('§', &strong_password())).collect();
    pieces.extend([
        key_lines().join("\n"),
        key_lines().join("\\n"),
        format!("ghp_{}", random(1, 36)),
    ]);
    pieces.extend([
        format!("AKIA{}", random(1, 16).to_uppercase()),
        format!("Bearer {}", random(2, 30)),
    ]);
    pieces.extend(
        ["[masked:password]", "[masked:", "\n", "\r\n", "\n12+", "\\", "\"", "=", " "]
            .map(String::from),
    );

    let mut text: Vec<char> = Vec::new();
    for _ in 0..rng.usize(1..12) {
        let at = if rng.bool() { text.len() } else { rng.usize(..=text.len()) };
        let end = if rng.bool() { at } else { text.len().min(at + rng.usize(..8)) };
        let piece = match rng.u8(..6) {
            0 => rng.char(..).to_string(),
            1 => rng.char('\0'..='\u{ff}').to_string(),
            _ => pieces[rng.usize(..pieces.len())].clone(),
        };
        text.splice(at..end, piece.chars());
    }
    text.into_iter().collect()
}

fn check(masker: &Masker, text: &str) {
    let masked = masker.mask(text);
    assert_eq!(masker.mask(&masked), masked, "{text:?}");
    assert_eq!(masked.split('\n').count(), text.split('\n').count(), "{text:?}");
    for (line, masked_line) in text.split('\n').zip(masked.split('\n')) {
        let kept = masked_line.split("[masked:").next().unwrap_or_default();
        assert!(line.starts_with(kept), "{text:?}");
    }
    for credential in find(text) {
        let index = credential.line as usize - 1;
        let lines = |text: &str| {
            text.split('\n').take(credential.end_line as usize).skip(index).collect::<String>()
        };
        assert_ne!(lines(text), lines(&masked), "found but not masked: {text:?}");
    }
}

#[test]
fn masking_keeps_lines_is_idempotent_and_hides_what_is_found() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let text = mutated(&mut rng);
        check(&Masker::default(), &text);
    }
}

#[test]
fn the_same_holds_with_any_secret_file() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..50 {
        let file = mutated(&mut rng);
        let files = [SecretFile { text: file.clone(), is_trusted: true }];
        check(&Masker::new([], &files), &(mutated(&mut rng) + &file));
    }
}

#[test]
fn random_unicode_is_left_alone() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..200 {
        let text: String = (0..100).map(|_| rng.char(..)).collect();
        assert_eq!(*Masker::default().mask(&text), text);
    }
}
