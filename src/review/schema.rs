//! The reply schemas, in the strict form that every provider with schemas accepts.

use std::sync::LazyLock;

use serde_json::{Value, json};

/// What a role is asked for.
pub(super) struct Form {
    /// The list that an answer must hold.
    pub key: &'static str,
    pub schema: LazyLock<Value>,
}

pub(super) static FINDINGS: Form = Form {
    key: "findings",
    schema: LazyLock::new(|| {
        object([("lookups", lookups()), ("findings", findings()), ("recheck", list(string()))])
    }),
};

pub(super) static FINDINGS_ALONE: Form =
    Form { key: "findings", schema: LazyLock::new(|| object([("findings", findings())])) };

pub(super) static DECISIONS: Form = Form {
    key: "decisions",
    schema: LazyLock::new(|| {
        let decision = object([
            ("id", integer()),
            ("reason", string()),
            ("action", one_of(&["keep", "drop", "merge", "place"])),
            ("into", integer()),
            ("severity", string()),
            ("category", string()),
            ("file", string()),
            ("codeSnippet", string()),
            ("badPatch", boolean()),
        ]);
        object([("lookups", lookups()), ("decisions", list(decision)), ("summary", string())])
    }),
};

pub(super) const TAGS: [&str; 7] = ["tests", "api", "db", "auth", "ui", "logic", "docs"];

pub(super) static HUNKS: Form = Form {
    key: "hunks",
    schema: LazyLock::new(|| {
        let hunk = object([
            ("id", integer()),
            ("tags", list(one_of(&TAGS))),
            ("reason", string()),
            ("verdict", one_of(&["clear", "bug", "drift", "rule"])),
            ("worry", integer()),
        ]);
        object([("hunks", list(hunk))])
    }),
};

impl Form {
    pub fn allows_lookups(&self) -> bool {
        self.schema["properties"].get("lookups").is_some()
    }
}

fn lookups() -> Value {
    list(object([
        ("kind", one_of(&["search", "read", "definition", "history"])),
        ("query", string()),
        ("word", boolean()),
        ("path", string()),
        ("start", integer()),
        ("end", integer()),
        ("side", one_of(&["new", "old"])),
    ]))
}

fn findings() -> Value {
    list(object([
        ("title", string()),
        ("file", string()),
        ("line", integer()),
        ("codeSnippet", string()),
        ("description", string()),
        ("severity", one_of(&["critical", "warning", "suggestion"])),
        ("recommendation", string()),
        ("replacement", string()),
        ("rule", string()),
    ]))
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required = fields.each_ref().map(|(name, _)| *name).to_vec();
    json!({"type": "object", "properties": Value::from_iter(fields), "required": required, "additionalProperties": false})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

fn string() -> Value {
    json!({"type": "string"})
}

fn integer() -> Value {
    json!({"type": "integer"})
}

fn boolean() -> Value {
    json!({"type": "boolean"})
}
