//! The parts of a request that a server may reject, and that we can do without.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Parameter {
    /// Asking for token counts in the stream.
    StreamUsage,
    CacheMarks,
    /// The thinking levels below `low`.
    NoThinking,
    Thinking,
    Schema,
    /// Stands in for `Schema`.
    JsonMode,
    /// The cap under its older name in Chat Completions.
    MaxTokens,
    Cap,
}

const THINKING: &[&str] = &["reasoning", "think", "effort", "chat_template_kwargs"];
const FORMAT: &[&str] = &[
    "schema",
    "response_format",
    "text.format",
    "output_config",
    "json_object",
    "json mode",
    "mime",
    "structured output",
    "grammar",
];
const CAP: &[&str] =
    &["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"];

/// The words by which a server's complaint points at each parameter. The first that fits is taken.
const MENTIONS: &[(Parameter, &[&str])] = &[
    (Parameter::StreamUsage, &["stream_options", "include_usage"]),
    (Parameter::CacheMarks, &["cache_control", "prompt_cache"]),
    (Parameter::NoThinking, THINKING),
    (Parameter::Thinking, THINKING),
    (Parameter::Schema, FORMAT),
    (Parameter::JsonMode, FORMAT),
    (Parameter::MaxTokens, CAP),
    (Parameter::Cap, CAP),
];

/// Those that a server is most likely to reject without saying which.
const EXTRAS: [Parameter; 4] =
    [Parameter::CacheMarks, Parameter::Thinking, Parameter::Schema, Parameter::JsonMode];

/// The parameters that a request may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Parameters(u8);

impl Parameters {
    pub fn all() -> Self {
        Self(u8::MAX)
    }

    pub fn has(self, parameter: Parameter) -> bool {
        self.0 & (1 << parameter as u8) != 0
    }

    pub fn without(self, parameter: Parameter) -> Self {
        Self(self.0 & !(1 << parameter as u8))
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// What to send after this complaint: without the parameter that it names or, if it names
    /// none, without the extras. `changes` says whether that makes a different request.
    pub fn after(self, complaint: &str, changes: impl Fn(Self) -> bool) -> Option<Self> {
        MENTIONS
            .iter()
            .filter(|(_, words)| words.iter().any(|word| complaint.contains(word)))
            .map(|(parameter, _)| self.without(*parameter))
            .chain([EXTRAS.into_iter().fold(self, Self::without)])
            .find(|fewer| changes(*fewer))
    }
}
