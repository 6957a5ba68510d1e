//! Token counts without a tokenizer.

use super::call::Prompt;

const BYTES_PER_TOKEN: usize = 4;
/// No model has a smaller context. A lower count is a gateway's placeholder.
const SMALLEST_CONTEXT: u64 = 1024;
/// How far from its context size a server's count lands when it cuts a prompt to fit.
const CUT_MARGIN: u64 = 4;

pub fn estimate_tokens(text_bytes: usize) -> u64 {
    text_bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// Whether a server that counted this many tokens has dropped part of the prompt.
/// `cuts_to_fit` is for servers that are known to do so.
pub(super) fn was_truncated(prompt: &Prompt, counted: u64, cuts_to_fit: bool) -> bool {
    let fills_a_context = (9..24).any(|power| counted.abs_diff(1 << power) <= CUT_MARGIN);
    let below_estimate = counted < estimate_tokens(prompt.bytes()) * 9 / 10;
    (fills_a_context && (cuts_to_fit || below_estimate))
        || (below_estimate && counted >= SMALLEST_CONTEXT && counted < fewest_tokens(prompt))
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
