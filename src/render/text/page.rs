//! Lines of text for a terminal: wrapped, and coloured if it wants colour.

use owo_colors::Style;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use crate::render::Terminal;
use crate::text::{visible, without_commands};

const MIN_WIDTH: usize = 40;
/// Longer lines of prose are hard to read. Code may use the whole terminal.
const MAX_PROSE_WIDTH: usize = 100;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

pub(super) struct Page {
    text: String,
    color: bool,
    pub width: usize,
}

impl Page {
    pub fn new(terminal: Terminal) -> Self {
        Self { text: String::new(), color: terminal.color, width: terminal.width.max(MIN_WIDTH) }
    }

    /// One unwrapped line. The parts must have been made visible.
    pub fn line(&mut self, parts: &[(&str, Style)]) {
        for (text, style) in parts.iter().filter(|(text, _)| !text.is_empty()) {
            if self.color {
                self.text += &style.style(text).to_string();
            } else {
                self.text += text;
            }
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// One empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Untrusted prose, wrapped and hanging after `label`, so that it never reaches the margin
    /// where it could pass for the report's own words.
    pub fn hanging(&mut self, label: (&str, Style), text: &str, style: Style) {
        if label.0.trim().is_empty() && text.trim().is_empty() {
            return;
        }
        let margin = " ".repeat(textwrap::core::display_width(label.0));
        let width = self.width.min(MAX_PROSE_WIDTH).saturating_sub(margin.len());
        let text = visible(text.trim()).replace('\t', "    ");
        let mut label = Some(label);
        for line in text.split('\n') {
            let own_indent = line.len() - line.trim_start_matches(' ').len();
            let own_indent = " ".repeat(own_indent.min(width / 2));
            // Breaking at spaces alone keeps paths and flags whole.
            let options = Options::new(width)
                .subsequent_indent(&own_indent)
                .word_separator(WordSeparator::AsciiSpace)
                .word_splitter(WordSplitter::NoHyphenation)
                .wrap_algorithm(WrapAlgorithm::FirstFit);
            for row in textwrap::wrap(line, options) {
                self.line(&[label.take().unwrap_or((&margin, PLAIN)), (&row, style)]);
            }
        }
    }

    pub fn finish(self) -> String {
        without_commands(&self.text)
    }
}
