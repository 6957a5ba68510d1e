//! A finding's code and patch, in a numbered frame as a compiler shows them.

use owo_colors::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::page::{DIM, PLAIN, Page};
use crate::finding::{Finding, Patch};
use crate::render::wording;
use crate::text::verbatim;

const TAB_WIDTH: usize = 4;
/// A line that matters goes on for this many rows before it is clipped. Any other gets one.
const MAX_ROWS: usize = 3;

/// What the excerpt and the patch share, so that their code lines up.
pub(super) struct Frame<'a> {
    finding: &'a Finding,
    digits: usize,
    /// The indentation that all lines have, which is left out.
    indent: usize,
}

impl<'a> Frame<'a> {
    pub fn new(finding: &'a Finding) -> Self {
        let numbers = finding.excerpt.iter().filter_map(|line| line.line);
        let excerpt = finding.excerpt.iter().map(|line| line.text.as_str());
        let patch = finding.patch.iter();
        let indents = excerpt
            .chain(patch.flat_map(|patch| patch.replacement.lines()))
            .filter_map(|line| expanded(line).find(|c| c != ' '));
        Self {
            finding,
            digits: numbers.max().unwrap_or(0).to_string().len(),
            indent: indents.min().unwrap_or(0),
        }
    }

    pub fn excerpt(&self, page: &mut Page, accent: Style) {
        let lines = &self.finding.excerpt;
        if lines.is_empty() {
            for line in self.finding.code_snippet.lines() {
                self.line(page, (">", accent), "", line, PLAIN);
            }
        }
        let only_one_marked = lines.iter().filter(|line| line.marked).count() == 1;
        for line in lines {
            let number = line.line.map_or("-".into(), |number| number.to_string());
            if !line.marked {
                self.line(page, (" ", PLAIN), &number, &line.text, DIM);
                continue;
            }
            let rows = self.line(page, (">", accent), &number, &line.text, PLAIN);
            if let ([row], true) = (rows.as_slice(), only_one_marked) {
                let carets = carets(row, &self.finding.code_snippet);
                self.row(page, (" ", PLAIN), "", (&carets, accent));
            }
        }
    }

    pub fn patch(&self, page: &mut Page, patch: &Patch) {
        let (red, green) = (PLAIN.red(), PLAIN.green());
        let old = wording::replaced_lines(self.finding, patch);
        if old.is_empty() {
            page.hanging(("  ", PLAIN), &wording::patch_label(patch), DIM);
        }
        for (number, line) in (patch.line..=patch.end_line).zip(old) {
            self.line(page, ("-", red), &number.to_string(), &line.text, red);
        }
        for line in patch.replacement.lines() {
            self.line(page, ("+", green), "", line, green);
        }
    }

    /// Writes a line of code, and returns the rows that it took.
    fn line(
        &self,
        page: &mut Page,
        sign: (&str, Style),
        number: &str,
        code: &str,
        style: Style,
    ) -> Vec<String> {
        let code = expanded(code);
        let code = code.get(self.indent..).unwrap_or_default();
        let width = page.width.saturating_sub("  >  | ".len() + self.digits);
        let rows = rows(code, width, if sign.0 == " " { 1 } else { MAX_ROWS });
        let mut start = Some((sign, number));
        for row in &rows {
            let (sign, number) = start.take().unwrap_or(((" ", PLAIN), "…"));
            self.row(page, sign, number, (row, style));
        }
        rows
    }

    fn row(&self, page: &mut Page, sign: (&str, Style), number: &str, code: (&str, Style)) {
        let gutter = format!(" {number:>0$} |", self.digits);
        page.line(&[("  ", PLAIN), sign, (&gutter, DIM), (" ", PLAIN), code]);
    }
}

/// The line with its tabs turned into spaces up to the next tab stop.
fn expanded(line: &str) -> String {
    let mut expanded = String::new();
    for piece in verbatim(line).split('\t') {
        expanded += piece;
        expanded += &" ".repeat(TAB_WIDTH - piece.width() % TAB_WIDTH);
    }
    expanded.trim_end().to_owned()
}

fn rows(code: &str, width: usize, max_rows: usize) -> Vec<String> {
    let mut rows = Vec::new();
    let mut row = String::new();
    let mut used = 0;
    for c in code.chars() {
        // Counting at least one column bounds a row of characters that have no width.
        let columns = c.width().unwrap_or(1).max(1);
        if used + columns > width {
            if rows.len() + 1 == max_rows {
                row.pop();
                row.push('…');
                break;
            }
            let rest = last_word(&mut row);
            used = rest.width();
            rows.push(std::mem::replace(&mut row, rest));
        }
        row.push(c);
        used += columns;
    }
    rows.push(row);
    rows
}

/// Takes the unfinished word off a full row, unless it is so long that this would leave a hole.
fn last_word(row: &mut String) -> String {
    match row.rfind(' ') {
        Some(space) if row.len() - space < 20 => row.split_off(space + 1),
        _ => String::new(),
    }
}

/// Underlines the quote, or else the whole row.
fn carets(row: &str, quote: &str) -> String {
    let quote = match quote.trim() {
        quote if !quote.is_empty() && row.contains(quote) => quote,
        _ => row.trim(),
    };
    let before = row.split_once(quote).map_or("", |(before, _)| before);
    " ".repeat(before.width()) + &"^".repeat(quote.width())
}
