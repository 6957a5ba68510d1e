//! Credentials that their issuers mark with a prefix.

use super::{Alarm, Secret};

const FORMATS: [(&str, &str, usize); 4] = [
    ("GitHub token", "ghp_", 36),
    ("AWS access key", "AKIA", 16),
    ("Stripe key", "sk_live_", 24),
    ("API key", "sk-", 32),
];

pub(super) fn scan(text: &str, secrets: &mut Vec<Secret>) {
    for (kind, prefix, shortest) in FORMATS {
        for (start, _) in text.match_indices(prefix) {
            let body = start + prefix.len();
            let length = text[body..]
                .bytes()
                .take_while(u8::is_ascii_alphanumeric)
                .count();
            if length >= shortest {
                secrets.push(Secret {
                    range: start..body + length,
                    kind,
                    alarm: Alarm::Certain,
                });
            }
        }
    }
}
