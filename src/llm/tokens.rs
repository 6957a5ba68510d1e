//! Token counts without a tokenizer.

use super::call::Prompt;

const BYTES_PER_TOKEN: usize = 4;
const LETTERS_PER_TOKEN: usize = 6;
/// What a chat template adds.
const TOKENS_AROUND_A_TURN: usize = 24;
/// No model has a smaller context. A lower count is a gateway's placeholder.
const SMALLEST_CONTEXT: u64 = 1024;
/// How far from its context size a server's count lands when it cuts a prompt to fit.
const CUT_MARGIN: u64 = 2;

pub fn estimate_tokens(text_bytes: usize) -> u64 {
    text_bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// A count that a tokenizer is unlikely to pass, where `estimate_tokens` is the usual one.
/// Dense code and numbers take twice as many tokens for each byte as prose does.
pub(super) fn most_tokens(prompt: &Prompt) -> u64 {
    let pieces = prompt.texts().flat_map(|text| text.as_bytes().chunk_by(may_share_a_token));
    let in_piece = |piece: &[u8]| {
        let word = piece.trim_ascii_start();
        let has_indent = piece.len() > word.len() + 1;
        let bytes_per_token = if word.is_ascii() { LETTERS_PER_TOKEN } else { 2 };
        (usize::from(has_indent) + word.len().div_ceil(bytes_per_token)).max(1)
    };
    (pieces.map(in_piece).sum::<usize>() + prompt.texts().count() * TOKENS_AROUND_A_TURN) as u64
}

fn may_share_a_token(&last: &u8, &next: &u8) -> bool {
    match next {
        b'a'..=b'z' => last.is_ascii_alphabetic() || last == b' ',
        b'A'..=b'Z' => last.is_ascii_uppercase() || last == b' ',
        b'0'..=b'9' | ..b' ' => false,
        0x80.. => !last.is_ascii(),
        _ => last == b' ',
    }
}

/// Whether a server that counted this many tokens has dropped part of the prompt.
/// One that `cuts_prompts` gets less benefit of the doubt.
pub(super) fn was_truncated(prompt: &Prompt, counted: u64, cuts_prompts: bool) -> bool {
    let fills_a_context = (9..24).any(|power| counted.abs_diff(1 << power) <= CUT_MARGIN);
    let below = |tenths: u64| counted < estimate_tokens(prompt.bytes()) * tenths / 10;
    if fills_a_context {
        // Dense code has a third more tokens than the estimate.
        return below(if cuts_prompts { 13 } else { 9 });
    }
    counted >= SMALLEST_CONTEXT && below(9) && counted < fewest_tokens(prompt)
}

/// Tokenizers join neither two words nor two lines, however well they pack indentation.
fn fewest_tokens(prompt: &Prompt) -> u64 {
    let lines = prompt.texts().flat_map(str::lines);
    let in_line = |line: &str| {
        let words = line.split(|c: char| !c.is_alphanumeric());
        match words.filter(|word| !word.is_empty()).count() {
            0 => 0,
            words => words as u64 + 1,
        }
    };
    lines.map(in_line).sum()
}
