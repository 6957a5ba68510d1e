//! Passwords told by their place: after a user's name in a call, or in an SQL statement.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::commands;
use super::syntax::{Value, quoted};
use crate::secrets::text::{
    QUOTES, Vocabulary, head, is_word_char, leading, line_after, line_before, searcher, trailing,
    words,
};

/// Calls that take a user and a password, and those that take an address first.
const LOGINS: Vocabulary = Vocabulary(
    "login logon auth authenticate authentication authenticator credential credentials bind",
);
const CONNECTS: Vocabulary = Vocabulary("connect pconnect connection pdo mysqli sequelize ftp");
/// Words that may follow those in a call's name.
const ENDINGS: Vocabulary = Vocabulary("async as with user s token provider");
const ADDRESSES: Vocabulary = Vocabulary("url uri host hostname server dsn addr address localhost");
const USERS: Vocabulary = Vocabulary("user username login email admin root sa");

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    searcher("ogin ogIn ogon auth Auth redential bind Bind onnect PDO mysqli Sequelize FTP AndPass name_pw IDENTIFIED identified :thin: sqlplus".split(' '))
});

pub(super) fn passwords(text: &str) -> impl Iterator<Item = Value<'_>> {
    SEARCH.find_iter(text).filter_map(|hit| match &text[hit.range()] {
        "IDENTIFIED" | "identified" => identified_by(text, hit.start(), hit.end()),
        ":thin:" | "sqlplus" => {
            let login =
                commands::words(&text[hit.end()..]).find(|word| !word.text.starts_with('-'))?;
            let (user, rest) =
                login.text.split_once('/').filter(|it| it.0.chars().all(is_word_char))?;
            let length = rest.rfind('@').unwrap_or(rest.len());
            Some(Value::placed(text[login.range(text).start + user.len() + 1..].split_at(length)))
        }
        _ => {
            let end = hit.end() + leading(head(&text[hit.end()..], 40), is_word_char).len();
            after_user(text, end)
        }
    })
}

/// In the call, or the pair such as `auth=(user, password)`, whose name ends at `end`.
fn after_user(text: &str, end: usize) -> Option<Value<'_>> {
    let rest = &text[end..];
    let link = leading(head(rest, 6), |c| " =:>".contains(c));
    let is_ruby = link == " " && rest[1..].starts_with(QUOTES);
    let list = rest[link.len()..].strip_prefix(['(', '[']).or(is_ruby.then_some(rest))?;
    let callee = trailing(line_before(text, end), is_word_char).replace("ogIn", "ogin");
    let verb = words(&callee).filter(|word| !ENDINGS.has(word)).last()?;
    if USERS.has_word_of(&callee)
        && Vocabulary("password pw").has_word_of(&callee)
        && !LOGINS.has(verb)
    {
        // `signInWithEmailAndPassword`
        return arguments(list).0.into_iter().skip(1).next_back().filter(|it| it.is_literal);
    }
    if !LOGINS.has(verb) && !CONNECTS.has(verb) {
        return None;
    }
    let (arguments, _) = arguments(list);
    let is_user = |it: &Value| USERS.has_word_of(it.text) && !it.text.contains([':', '/']);
    let is_address = |it: &Value| {
        it.text.is_empty()
            || it.text.contains([':', '/'])
            || !is_user(it) && ADDRESSES.has_word_of(it.text)
    };
    // The user follows the address, which a call to connect takes first unless it shows otherwise.
    let addresses = match &arguments[..] {
        [handle, host, _, _, ..] if !handle.is_literal && !is_user(handle) && is_address(host) => 2,
        [first, ..] if is_address(first) => 1,
        [_, _, third] if !third.is_literal && is_address(third) => 0,
        [first, ..] => usize::from(CONNECTS.has(verb) && !is_user(first)),
        [] => return None,
    };
    let is_port =
        |it: &&Value| it.text.parse::<u16>().is_ok() || it.text.to_lowercase().ends_with("port");
    let mut login = arguments.iter().skip(addresses).skip_while(is_port);
    let (user, password) = (login.next()?, login.next()?);
    let names_user = USERS.has_word_of(user.text);
    let is_login = match verb {
        // It mostly ties events and parameters.
        "bind" | "Bind" => user.text.contains('=') || names_user && !user.is_literal,
        _ => names_user || user.is_literal || addresses == 0,
    };
    (is_login && password.is_literal && !is_port(&password)).then_some(*password)
}

/// `IDENTIFIED [WITH plugin] BY password`, where the first word lies between `start` and `end`.
fn identified_by(text: &str, start: usize, end: usize) -> Option<Value<'_>> {
    let mut words = commands::words(&text[end..])
        .take(5)
        .skip_while(|word| !Vocabulary("by as").has(word.text));
    let password = words.nth(1)?;
    let is_sql = text[start..].starts_with('I')
        || Vocabulary("create alter grant").has_word_of(line_before(text, start));
    is_sql.then_some(password)
}

/// The values that an `INSERT` gives to the column, or `SET PASSWORD FOR` to the user, whose name lies between `start` and `end`.
pub(super) fn in_sql(text: &str, start: usize, end: usize) -> Vec<Value<'_>> {
    let line = line_after(text, end);
    if head(line, 5).eq_ignore_ascii_case(" for ")
        && line_before(text, start).to_lowercase().ends_with("set ")
    {
        let at = line.find('=').and_then(|at| Some(at + line[at..].find(QUOTES)?));
        return at
            .and_then(|at| quoted(&text[end + at..]))
            .map(Value::placed)
            .into_iter()
            .collect();
    }
    let in_list = |c: char| is_word_char(c) || c.is_whitespace() || ",`\"[]".contains(c);
    let columns = leading(head(&text[end..], 400), in_list);
    let after = text[end + columns.len()..].strip_prefix(')').unwrap_or_default().trim_start();
    if !head(after, 6).eq_ignore_ascii_case("values") {
        return Vec::new();
    }
    let earlier = &text[text.ceil_char_boundary(start.saturating_sub(400))..start];
    let column = trailing(earlier, in_list).matches(',').count();
    let (mut values, mut rest) = (Vec::new(), &after[6..]);
    while let Some(row) =
        rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',').strip_prefix('(')
    {
        let (row, after) = arguments(row);
        values.extend(row.get(column).filter(|value| value.is_literal));
        rest = after;
    }
    values
}

/// The arguments that `list` begins with, and what follows their closing bracket.
fn arguments(mut list: &str) -> (Vec<Value<'_>>, &str) {
    let mut arguments = Vec::new();
    while arguments.len() < 40 {
        list = list.trim_start();
        let literal = quoted(list);
        let tail = literal.map_or(list, |(_, rest)| rest);
        let mut depth = 0;
        let length = head(tail, 100).find(|c| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            depth < 0 || depth == 0 && ",\n;".contains(c)
        });
        let length = length.unwrap_or(head(tail, 100).len());
        let value = Value::placed(literal.unwrap_or_else(|| list.split_at(length)));
        arguments.push(Value { is_literal: literal.is_some(), ..value });
        match tail[length..].strip_prefix(',') {
            Some(rest) => list = rest,
            None => {
                return (
                    arguments,
                    tail[length..].trim_start().strip_prefix(')').unwrap_or_default(),
                );
            }
        }
    }
    (arguments, "")
}
