//! Passwords on command lines, in a script or as a list of arguments.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::syntax::{Value, quoted};
use crate::secrets::text::{
    QUOTES, Vocabulary, head, is_name_char, leading, line_before, searcher, starts_word,
};
use Position::{After, AfterUser, Attached, First, Last, Login, Piped};

/// Where a program takes its password. Options such as `--password` say so themselves.
#[derive(Clone, Copy)]
enum Position {
    /// In the word after this one, or attached to it.
    After(&'static str),
    Attached(&'static str),
    /// After this word and a user's name.
    AfterUser(&'static str),
    /// In the word after one of these options, behind a user's name and the separator.
    Login(&'static str, &'static str),
    /// The first word that is no option.
    First,
    /// The last word, in batch mode (`-b`).
    Last,
    /// Echoed into the pipe, behind this separator.
    Piped(&'static str),
}

/// How the names of programs begin.
const PROGRAMS: &[(&[&str], &[Position])] = &[
    (&["mysql", "mariadb"], &[Attached("-p"), After("password")]),
    (&["7z ", "7za", "unrar"], &[Attached("-p")]),
    (&["sshpass", "login", "mongo", "cqlsh", "cypher-shell", "beeline"], &[After("-p")]),
    (&["sqlcmd", "bcp", "ipmitool", "mosquitto_", "zip", "unzip"], &[After("-P")]),
    (&["redis-cli", "valkey-cli"], &[After("-a"), After("AUTH")]),
    (&["ldap"], &[After("-w")]),
    (&["plink", "pscp"], &[After("-pw")]),
    (&["openssl"], &[After("-k")]),
    (&["curl"], &[Login("-u --user -U --proxy-user", ":")]),
    (&["smbclient"], &[Login("-U --user", "%")]),
    (&["lftp"], &[Login("-u", ",")]),
    (&["rabbitmqctl"], &[AfterUser("add_user"), AfterUser("change_password")]),
    (&["htpasswd"], &[Last]),
    (&["ConvertTo-SecureString"], &[First]),
    (&["chpasswd"], &[Piped(":")]),
    (&["password-stdin"], &[Piped("")]),
    (&["sudo"], &[Piped("")]),
];
/// With any program, `-p` after one of these and a name gives a password.
const USER_OPTIONS: [&str; 3] = [" -u ", " -U ", " --user"];

static SEARCH: LazyLock<(AhoCorasick, Vec<&[Position]>)> = LazyLock::new(|| {
    let programs = PROGRAMS.iter().flat_map(|(names, at)| names.iter().map(|name| (*name, *at)));
    let options = USER_OPTIONS.map(|option| (option, &[][..]));
    let (marks, positions): (Vec<_>, Vec<_>) = programs.chain(options).unzip();
    (searcher(marks), positions)
});

pub(super) fn passwords(text: &str) -> impl Iterator<Item = Value<'_>> {
    let (search, positions) = &*SEARCH;
    let passwords = search.find_iter(text).flat_map(|hit| {
        let positions = positions[hit.pattern()];
        if !positions.is_empty() && !starts_word(text, hit.start()) {
            return Vec::new();
        }
        let end = hit.start() + 1 + leading(head(&text[hit.start() + 1..], 40), is_name_char).len();
        let words: Vec<_> = words(&text[end..]).collect();
        // After a `-p` of its own, MySQL asks for the password, and the next word is a database.
        let asks = || Vocabulary("mysql mariadb").occurs_in(line_before(text, hit.start()));
        match (positions, &words[..]) {
            ([], [_, option, password, ..]) if ["-p", "-P"].contains(&option.text) && !asks() => {
                vec![*password]
            }
            _ => positions.iter().filter_map(|it| it.password(text, hit.start(), &words)).collect(),
        }
    });
    // `-p` also gives ports.
    passwords.filter(|it| {
        it.text.split([':', '/']).next().is_none_or(|port| {
            port.parse::<u16>().is_err() && port.parse::<std::net::Ipv4Addr>().is_err()
        })
    })
}

impl Position {
    fn password<'a>(self, text: &'a str, program: usize, words: &[Value<'a>]) -> Option<Value<'a>> {
        let after =
            |mark, count| words.iter().skip_while(|word| word.text != mark).nth(count).copied();
        let attached = |option: &str| {
            let at = words.iter().position(|word| word.text.starts_with(option))?;
            match words[at].text == option {
                true => words.get(at + 1).filter(|_| words[at].rest.starts_with(QUOTES)).copied(),
                false => Some(words[at].without_start(option.len())),
            }
        };
        let behind = |login: Value<'a>, separator: &str| {
            Some(login.without_start(login.text.find(separator)? + separator.len()))
        };
        match self {
            After(mark) => after(mark, 1)
                .or_else(|| attached(mark).filter(|_| mark.eq_ignore_ascii_case("-p"))),
            Attached(option) => attached(option),
            AfterUser(mark) => after(mark, 2),
            Login(options, separator) => behind(
                options.split(' ').find_map(|it| after(it, 1).or_else(|| attached(it)))?,
                separator,
            ),
            First => words.iter().find(|word| !word.text.starts_with('-')).copied(),
            Last => {
                let options =
                    words.first().map(|word| word.text).filter(|it| it.starts_with('-'))?;
                words.last().filter(|_| options.contains('b')).copied()
            }
            Piped(_) if text[program..].starts_with("sudo") && words.first()?.text != "-S" => None,
            Piped(separator) => {
                let line = line_before(text, program);
                let echoed = line.rfind("echo ").map(|at| &text[program - line.len() + at + 4..]);
                behind(self::words(echoed?).find(|word| word.text != "-n")?, separator)
            }
        }
        .filter(|password| !password.text.starts_with(['-', '(']))
    }
}

/// The words of a command, from the end of one of them.
pub(super) fn words(rest: &str) -> impl Iterator<Item = Value<'_>> {
    let mut rest = rest
        .strip_prefix(QUOTES)
        .filter(|it| it.starts_with([',', '\n', '\r', ' ']))
        .unwrap_or(rest);
    let next = move || {
        let gap = leading(head(rest, 120), |c| c.is_whitespace() || ",\\".contains(c));
        let escape = usize::from(gap.ends_with('\\'));
        rest = &rest[gap.len() - escape..];
        if let Some((line_end, _)) = gap.split_once('\n') {
            let goes_on = line_end.contains([',', '\\']) || rest.starts_with('-');
            rest = goes_on.then(|| rest.strip_prefix("- ").unwrap_or(rest))?;
        }
        let bare =
            leading(head(rest, 200), |c| !(c.is_whitespace() || QUOTES.contains(&c) || c == '\\'));
        let bare = bare.trim_end_matches([',', ';', ']']);
        let is_word =
            !bare.is_empty() && !bare.starts_with(['|', '&', ';', '<', '>', ')', '#', '+']);
        // In a list in a program, a word without quotes is a variable.
        let word = match quoted(rest) {
            Some(literal) => Value::placed(literal),
            None => Value {
                is_literal: !gap.contains(','),
                ..Value::placed(rest.split_at(is_word.then_some(bare.len())?))
            },
        };
        let closing = if quoted(rest).is_some() { word.rest.find(QUOTES)? + 1 } else { 0 };
        rest = &word.rest[closing..];
        Some(word)
    };
    std::iter::from_fn(next).take(24)
}
