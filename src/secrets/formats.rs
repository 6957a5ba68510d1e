//! Credentials that their issuers mark with a prefix.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::text::{
    Vocabulary, head, is_base64_char, is_word_char, leading, line_before, searcher, starts_word,
};
use super::{Alarm, Secret, looks};
use Alarm::{Certain, Likely, Silent};
use Alphabet::{Alphanumeric, Base64, Capitals, Dotted, Hex, Path, UrlSafe};
use Length::{AtLeast, Exactly, RandomAtLeast};

/// A kind, its prefixes with a space between them, and what follows a prefix.
pub(super) struct TokenFormat(
    pub &'static str,
    pub &'static str,
    pub Alphabet,
    pub Length,
    pub Alarm,
);

#[derive(Clone, Copy)]
pub(super) enum Alphabet {
    Hex,
    /// Capital letters and digits.
    Capitals,
    Alphanumeric,
    /// Letters, digits, `-` and `_`.
    UrlSafe,
    /// URL-safe parts with dots between them.
    Dotted,
    /// URL-safe parts with slashes between them.
    Path,
    Base64,
}

#[derive(Clone, Copy)]
pub(super) enum Length {
    Exactly(usize),
    AtLeast(usize),
    /// For a prefix that ordinary names have too.
    RandomAtLeast(usize),
}

const JWT: &str = "JWT";
const GOOGLE: &str = "Google API key";
/// Google's keys all look alike. These, before one, mark it as a key that ships in a page or an app.
const CLIENT_KEYS: Vocabulary = Vocabulary(
    "firebase current_key google_api_key\"> crash_reporting geo.api_key maps/api/js gmsservices",
);
/// The other fields of Firebase's settings for a client.
const FIREBASE_FIELDS: Vocabulary = Vocabulary(
    "authdomain messagingsenderid storagebucket gcm_sender_id google_app_id .firebaseapp.com",
);

#[rustfmt::skip]
pub(super) const FORMATS: &[TokenFormat] = &[
    // Code hosts and registries
    TokenFormat("GitHub token", "ghp_ gho_ ghu_ ghr_", Alphanumeric, AtLeast(30), Certain),
    TokenFormat("GitHub token", "ghs_", Dotted, AtLeast(30), Certain),
    TokenFormat("GitHub token", "github_pat_", UrlSafe, RandomAtLeast(36), Certain),
    TokenFormat("GitLab token", "glpat- gldt- glrt- glcbt- glptt- gloas- glagent-", Dotted, AtLeast(20), Certain),
    TokenFormat("Atlassian token", "ATATT3 ATCTT3", UrlSafe, AtLeast(100), Certain),
    TokenFormat("npm token", "npm_", Alphanumeric, AtLeast(36), Certain),
    TokenFormat("PyPI token", "pypi-AgE", UrlSafe, AtLeast(50), Certain),
    TokenFormat("RubyGems key", "rubygems_", Hex, AtLeast(48), Certain),
    TokenFormat("Docker token", "dckr_pat_ dckr_oat_", UrlSafe, AtLeast(24), Certain),
    // Clouds
    TokenFormat("AWS access key", "AKIA ASIA", Capitals, Exactly(16), Certain),
    TokenFormat("AWS Bedrock key", "ABSKQmVkcm9ja0FQSUtleS bedrock-api-key-", Base64, AtLeast(60), Certain),
    TokenFormat(GOOGLE, "AIza", UrlSafe, Exactly(35), Certain),
    TokenFormat("Google OAuth secret", "GOCSPX-", UrlSafe, AtLeast(24), Certain),
    TokenFormat("Google OAuth token", "ya29.", Dotted, AtLeast(30), Certain),
    TokenFormat("Azure key", "AccountKey= SharedAccessKey=", Base64, RandomAtLeast(43), Certain),
    TokenFormat("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", Hex, AtLeast(64), Certain),
    TokenFormat("Databricks token", "dapi", Hex, Exactly(32), Certain),
    TokenFormat("Supabase key", "sb_secret_ sbp_", UrlSafe, RandomAtLeast(30), Certain),
    TokenFormat("Vault token", "hvs. hvb.", UrlSafe, RandomAtLeast(24), Certain),
    TokenFormat("Doppler token", "dp.pt. dp.st. dp.sa.", Dotted, AtLeast(40), Certain),
    TokenFormat("Pulumi token", "pul-", Hex, Exactly(40), Certain),
    TokenFormat("Tailscale key", "tskey-", UrlSafe, RandomAtLeast(30), Certain),
    // Models
    TokenFormat("Anthropic key", "sk-ant-", UrlSafe, AtLeast(32), Certain),
    TokenFormat("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", UrlSafe, AtLeast(32), Certain),
    TokenFormat("OpenRouter key", "sk-or-", UrlSafe, AtLeast(32), Certain),
    TokenFormat("API key", "sk-", UrlSafe, RandomAtLeast(20), Certain),
    TokenFormat("Groq key", "gsk_", Alphanumeric, AtLeast(40), Certain),
    TokenFormat("xAI key", "xai-", Alphanumeric, AtLeast(40), Certain),
    TokenFormat("Hugging Face token", "hf_", Alphanumeric, AtLeast(34), Certain),
    TokenFormat("Perplexity key", "pplx-", Alphanumeric, AtLeast(40), Certain),
    TokenFormat("Replicate token", "r8_", Alphanumeric, Exactly(37), Certain),
    TokenFormat("NVIDIA key", "nvapi-", UrlSafe, AtLeast(60), Certain),
    // Payments, messages and other services
    TokenFormat("Stripe key", "sk_live_ rk_live_", Alphanumeric, AtLeast(16), Certain),
    TokenFormat("Stripe test key", "sk_test_ rk_test_", Alphanumeric, AtLeast(16), Silent),
    TokenFormat("webhook secret", "whsec_", Base64, AtLeast(24), Certain),
    TokenFormat("Shopify token", "shpat_ shpca_ shppa_ shpss_", Hex, AtLeast(32), Certain),
    TokenFormat("Square token", "sq0atp- sq0csp-", UrlSafe, AtLeast(22), Certain),
    TokenFormat("SendGrid key", "SG.", Dotted, RandomAtLeast(60), Certain),
    TokenFormat("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", UrlSafe, AtLeast(24), Certain),
    TokenFormat("Slack webhook", "hooks.slack.com/services/ hooks.slack.com/triggers/", Path, AtLeast(40), Certain),
    TokenFormat("Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", Path, AtLeast(60), Certain),
    TokenFormat("Linear key", "lin_api_", Alphanumeric, AtLeast(40), Certain),
    TokenFormat("Notion token", "ntn_", Alphanumeric, AtLeast(40), Certain),
    TokenFormat("Postman key", "PMAK-", UrlSafe, AtLeast(59), Certain),
    TokenFormat("Grafana token", "glsa_", UrlSafe, AtLeast(41), Certain),
    TokenFormat("Sentry token", "sntrys_ sntryu_", Base64, AtLeast(60), Certain),
    // Public by design
    TokenFormat("publishable key", "pk_live_ pk_test_ sb_publishable_ phc_", UrlSafe, RandomAtLeast(20), Silent),
    TokenFormat("publishable key", "pk.eyJ", Dotted, AtLeast(30), Silent),
    // Keys and tokens of no one issuer
    TokenFormat("age key", "AGE-SECRET-KEY-1", Capitals, AtLeast(58), Certain),
    TokenFormat(JWT, "eyJ", Dotted, AtLeast(30), Likely),
    // The first line of a PKCS #8, RSA, EC or OpenSSH key, in Base64 once more
    TokenFormat("private key", "LS0tLS1CRUdJTiBQUklW LS0tLS1CRUdJTiBSU0EgUFJJ LS0tLS1CRUdJTiBFQyBQUklW LS0tLS1CRUdJTiBPUEVOU1NI", Base64, AtLeast(100), Certain),
];

/// The search for every prefix, and the format that each belongs to.
static PREFIXES: LazyLock<(AhoCorasick, Vec<&TokenFormat>)> = LazyLock::new(|| {
    let each =
        FORMATS.iter().flat_map(|format| format.1.split(' ').map(move |prefix| (prefix, format)));
    let (prefixes, formats): (Vec<_>, Vec<_>) = each.unzip();
    (searcher(prefixes), formats)
});

/// No prefix and body together are shorter.
const SHORTEST: usize = 20;

pub(super) fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let mut from = 0;
    while let Some(stretch) = next_long_stretch(text.as_bytes(), from) {
        let (prefixes, formats) = &*PREFIXES;
        from = stretch.start;
        while let Some(hit) = prefixes.find(Input::new(text).range(from..stretch.end)) {
            from = hit.end();
            let &TokenFormat(kind, _, alphabet, length, alarm) = formats[hit.pattern()];
            if !starts_word(text, hit.start()) {
                continue;
            }
            let Some(body) = body(&text[hit.end()..stretch.end], alphabet, length) else {
                continue;
            };
            from += body.len();
            let is_cut_short = kind == JWT && body.split('.').count() < 3;
            if is_cut_short {
                continue;
            }
            let is_example =
                looks::is_dummy(body) || looks::is_wordy(body) && body.contains(['-', '_']);
            // A setting's name or a host is kept, since it tells a reader what the value is.
            let is_label = text[..hit.end()].ends_with(['=', '/']);
            secrets.push(Secret {
                range: if is_label { hit.end() } else { hit.start() }..from,
                kind,
                alarm: alarm.only_if(!is_example && !is_public(text, hit.start(), kind, body)),
            });
        }
        from = stretch.end;
    }
}

/// Whether the key at `start` is meant for browsers and apps, though its format does not say so.
fn is_public(text: &str, start: usize, kind: &str, body: &str) -> bool {
    match kind {
        // Supabase's key for visitors.
        JWT => {
            let claims = body.split('.').nth(1).and_then(|it| URL_SAFE_NO_PAD.decode(it).ok());
            claims.is_some_and(|it| String::from_utf8_lossy(&it).contains(r#""role":"anon""#))
        }
        GOOGLE => {
            let around = head(&text[text.ceil_char_boundary(start.saturating_sub(400))..], 1_000);
            // In XML the name can be on the line above.
            let line = line_before(text, start);
            let is_xml =
                line.trim_start().starts_with("<string>") || line.ends_with("android:value=\"");
            let above =
                line_before(text, text.floor_char_boundary((start - line.len()).saturating_sub(1)));
            let label = if is_xml { format!("{above}{line}") } else { line.to_owned() };
            let is_plain = label
                .split(|c| !is_word_char(c))
                .any(|name| Vocabulary("apikey api_key").has(name));
            CLIENT_KEYS.occurs_in(&label) || is_plain && FIREBASE_FIELDS.occurs_in(around)
        }
        _ => false,
    }
}

/// The next unbroken run of characters that could hold a credential.
/// Probing from the far end steps over most of ordinary code without reading it.
fn next_long_stretch(bytes: &[u8], mut start: usize) -> Option<std::ops::Range<usize>> {
    const IS_BREAK: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0_u8;
        while byte < 128 {
            table[byte as usize] = !(byte.is_ascii_alphanumeric()
                || matches!(byte, b'-' | b'_' | b'.' | b'+' | b'/' | b'='));
            byte += 1;
        }
        table
    };
    let is_break = |byte: &u8| IS_BREAK[usize::from(*byte)];
    while let Some(last_break) = bytes.get(start..start + SHORTEST)?.iter().rposition(is_break) {
        start += last_break + 1;
    }
    let length = bytes[start..].iter().position(is_break);
    Some(start..length.map_or(bytes.len(), |length| start + length))
}

/// What follows a prefix, if it fits. A refusal reads only a bounded part, so that the scan stays linear.
fn body(rest: &str, alphabet: Alphabet, length: Length) -> Option<&str> {
    let run = |text| leading(text, |c| alphabet.has(c)).trim_end_matches('.');
    match length {
        Exactly(length) => {
            let body = run(head(rest, length + 1));
            let goes_on = rest[body.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
            (body.len() == length && !goes_on).then_some(body)
        }
        AtLeast(length) => (run(head(rest, length + 1)).len() >= length).then(|| run(rest)),
        RandomAtLeast(length) => {
            let start = run(head(rest, length + 32));
            let is_one_piece = start.chars().all(|c| c.is_ascii_alphanumeric());
            let is_name = !is_one_piece && !looks::is_random(start);
            (start.len() >= length && !is_name).then(|| run(rest))
        }
    }
}

impl Alphabet {
    pub fn has(self, c: char) -> bool {
        match self {
            Hex => c.is_ascii_hexdigit(),
            Capitals => c.is_ascii_uppercase() || c.is_ascii_digit(),
            Alphanumeric => c.is_ascii_alphanumeric(),
            UrlSafe => is_word_char(c) || c == '-',
            Dotted => UrlSafe.has(c) || c == '.',
            Path => UrlSafe.has(c) || c == '/',
            Base64 => is_base64_char(c) || c == '_',
        }
    }
}
