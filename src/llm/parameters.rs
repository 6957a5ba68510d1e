//! The parts of a request that a server may reject, and that we can do without.

use std::collections::BTreeSet;

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Parameter {
    /// Asking for token counts in the stream.
    StreamUsage,
    CacheMarks,
    /// A place of its own for the system text. Without it, that text starts the user's turn.
    SystemRole,
    /// The thinking levels below `low`.
    NoThinking,
    Thinking,
    /// `maxItems` in the schema.
    ListBounds,
    Schema,
    /// Stands in for `Schema`.
    JsonMode,
    /// The cap under its older name in Chat Completions.
    MaxTokens,
    Cap,
}

pub(super) const SYSTEM_ROLE: &[&str] = &[
    "system role",
    "system message",
    "system prompt",
    "'system'",
    "systeminstruction",
    "system_instruction",
    "developer instruction",
    "roles must alternate",
    "only user and assistant roles",
];
const THINKING: &[&str] = &["reasoning", "think", "effort", "chat_template_kwargs"];
const LIST_BOUNDS: &[&str] =
    &["maxitems", "max_items", "too many states", "too complex", "invalid schema"];
const FORMAT: &[&str] = &[
    "schema",
    "response_format",
    "text.format",
    "invalid format",
    "output_config",
    "json_object",
    "json mode",
    "mime",
    "structured output",
    "grammar",
];
pub(super) const CAP: &[&str] = &[
    "max_tokens",
    "max_completion_tokens",
    "max_new_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "maximum tokens",
    "num_predict",
    "or completion",
];

/// The words by which a server's complaint points at each parameter. The first that fits is taken.
const MENTIONS: &[(Parameter, &[&str])] = &[
    (Parameter::StreamUsage, &["stream_options", "include_usage"]),
    (Parameter::CacheMarks, &["cache_control", "prompt_cache"]),
    (Parameter::SystemRole, SYSTEM_ROLE),
    (Parameter::NoThinking, THINKING),
    (Parameter::Thinking, THINKING),
    (Parameter::ListBounds, LIST_BOUNDS),
    (Parameter::Schema, FORMAT),
    (Parameter::JsonMode, FORMAT),
    (Parameter::MaxTokens, CAP),
    (Parameter::Cap, CAP),
];

/// What to give up, step by step, when a server does not say what it rejects.
const SUSPECTS: [&[Parameter]; 3] = [
    &[Parameter::ListBounds],
    &[Parameter::CacheMarks, Parameter::Thinking, Parameter::Schema, Parameter::JsonMode],
    &[Parameter::StreamUsage, Parameter::SystemRole, Parameter::Cap],
];

/// The parameters that a request may use: by default, all.
#[derive(Debug, Clone, Default)]
pub(super) struct Parameters {
    left_out: BTreeSet<Parameter>,
    /// Fields of the body that are no `Parameter`, and that a server has rejected by name.
    pub rejected_fields: BTreeSet<String>,
}

impl Parameters {
    pub fn has(&self, parameter: Parameter) -> bool {
        !self.left_out.contains(&parameter)
    }

    pub fn without(&self, parameters: &[Parameter]) -> Self {
        let mut fewer = self.clone();
        fewer.left_out.extend(parameters);
        fewer
    }

    /// Leaves out whatever `other` does, too.
    pub fn narrow_to(&mut self, other: &Self) {
        self.left_out.extend(&other.left_out);
        self.rejected_fields.extend(other.rejected_fields.iter().cloned());
    }

    /// What might be sent after this complaint about a body with these fields, the best first.
    pub fn after<'a>(
        &'a self,
        complaint: &'a str,
        fields: impl Iterator<Item = &'a String>,
    ) -> impl Iterator<Item = Self> {
        let mentioned = MENTIONS.iter().filter(|(_, words)| mentions(complaint, words));
        let words = || complaint.split(|c: char| !c.is_alphanumeric() && c != '_');
        let named = fields.filter(move |field| words().any(|it| it.eq_ignore_ascii_case(field)));
        let without_field = |field: &String| {
            let mut fewer = self.clone();
            fewer.rejected_fields.insert(field.clone());
            fewer
        };
        (mentioned.map(|(parameter, _)| self.without(&[*parameter])))
            .chain(named.map(without_field))
            .chain(SUSPECTS.into_iter().map(|suspects| self.without(suspects)))
    }
}

pub(super) fn mentions(complaint: &str, words: &[&str]) -> bool {
    words.iter().any(|word| complaint.contains(word))
}
