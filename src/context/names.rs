//! What a line of code defines, guessed from its words so that it works in any language.

use crate::text::among;

const DECLARES: &str = "fn def func function class struct enum trait interface type typedef record message rpc service define module macro_rules";
const BINDS: &str = "const static let var val";
const NOT_A_TYPE: &str = "return await new throw raise yield else if elif while for switch case not and or in is assert go defer \
    import from with print echo catch match lambda async";

pub(super) fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `word`, which stands at `start`, is no part of a longer one. `.send` may follow a letter.
pub(super) fn is_whole_word(text: &str, start: usize, word: &str) -> bool {
    let joins = |left: &str, right: &str| {
        left.ends_with(is_word_character) && right.starts_with(is_word_character)
    };
    !joins(&text[..start], word) && !joins(word, &text[start + word.len()..])
}

pub fn identifiers(line: &str) -> impl Iterator<Item = &str> + Clone {
    line.split(|c| !is_word_character(c)).filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

pub fn defined_name(line: &str) -> Option<&str> {
    let code = line.trim();
    if !code.starts_with(is_word_character) && !code.starts_with("#define") {
        return None;
    }
    // A Go method has its receiver before its name.
    if let Some((_, after)) = code.strip_prefix("func (").and_then(|rest| rest.split_once(')')) {
        return identifiers(after).next();
    }
    let code = ["pub(crate) ", "pub(super) "]
        .iter()
        .fold(code, |code, prefix| code.trim_start_matches(prefix));
    let (head, tail) = code.split_at(code.find(['(', '=', '{', '"', '\'']).unwrap_or(code.len()));
    let words: Vec<&str> = identifiers(head).take(12).collect();
    if words.first().is_some_and(|first| *first != "async" && among(NOT_A_TYPE, first)) {
        return None;
    }
    // An arm of a match looks like a call too.
    let is_call_shaped =
        tail.starts_with('(') && !head.contains(['.', ',']) && !code.contains(" => ");
    let is_local = line.starts_with([' ', '\t']);
    let declared = words.windows(2).find(|pair| among(DECLARES, pair[0]));
    let bound = words.windows(2).find(|pair| !is_local && among(BINDS, pair[0]));
    match (declared, words.last()) {
        // In C, `struct node *find(` defines `find`.
        (Some(pair), last) if is_call_shaped && among("struct enum", pair[0]) => last.copied(),
        // And `struct node *next` defines no type.
        (Some(pair), last)
            if among("struct enum", pair[0])
                && last != Some(&pair[1])
                && !head.contains(['<', ':']) =>
        {
            None
        }
        (Some(pair), _) => Some(pair[1]),
        (None, Some(last))
            if is_call_shaped && (head.trim().contains(' ') || code.ends_with('{')) =>
        {
            Some(last)
        }
        _ => bound.map(|pair| pair[1]),
    }
}

#[cfg(test)]
mod tests {
    use super::defined_name;

    #[test]
    fn definitions_are_told_from_uses() {
        for (line, name) in [
            ("pub(crate) fn load<T>(path: &Path) {", Some("load")),
            ("    async def fetch(self):", Some("fetch")),
            ("func (c *Client) Publish(ctx Context) error {", Some("Publish")),
            ("static struct node *find_node(int id)", Some("find_node")),
            ("    public void Update(int frame)", Some("Update")),
            ("export const retryLimit = 3", Some("retryLimit")),
            ("#define MAX_SIZE 10", Some("MAX_SIZE")),
            ("    struct node *next = list->first;", None),
            ("pub struct Cache<Key, Value> {", Some("Cache")),
            ("    Some(value) => {", None),
            ("    const local = 3", None),
            ("    return fetch(url)", None),
            ("    client.publish(topic)", None),
            ("// the type of a thing", None),
        ] {
            assert_eq!(defined_name(line), name, "{line}");
        }
    }
}
