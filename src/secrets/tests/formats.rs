use super::{assert_left_alone, mask, random, random_from};
use crate::secrets::formats::{FORMATS, Length, TokenFormat};
use crate::secrets::{Alarm, Credential, find, has_placeholder};

#[test]
fn every_format_is_masked_and_found() {
    for &TokenFormat(kind, prefixes, alphabet, length, alarm) in FORMATS {
        let (Length::Exactly(length) | Length::AtLeast(length) | Length::RandomAtLeast(length)) =
            length;
        let body = random_from(2, length, |c| alphabet.has(c) && c.is_ascii_alphanumeric());
        let body = if kind == "JWT" { [body.as_str(); 3].join(".") } else { body };
        for prefix in prefixes.split(' ') {
            let text = format!("first\nsend(\"{prefix}{body}\")\n");
            let kept = if prefix.ends_with(['=', '/']) { prefix } else { "" };
            let label = kind.to_lowercase().replace(' ', "-");
            assert_eq!(mask(&text), format!("first\nsend(\"{kept}[masked:{label}]\")\n"));
            assert!(has_placeholder(&mask(&text)), "{kind}");

            let credential =
                Credential { line: 2, end_line: 2, kind, certain: alarm == Alarm::Certain };
            let expected = (alarm != Alarm::Silent).then_some(credential);
            assert_eq!(find(&text), Vec::from_iter(expected), "{prefix}");
        }
    }
}

#[test]
fn tokens_in_several_parts_are_masked_whole() {
    let part = |length| random(3, length);
    for token in [
        format!("github_pat_{}_{}", part(22), part(59)),
        format!("ghs_1234_eyJ{}.eyJ{}.{}-{}", part(30), part(200), part(40), part(40)),
        format!("glpat-{}.01.{}", part(27), part(9)),
        format!("sk-ant-api03-{}_{}-AA", part(40), part(52)),
        format!("xoxb-{}-{}-{}", 820_417_395_561_u64, 9_371_046_628_153_u64, part(24)),
        format!("SG.{}.{}", part(22), part(43)),
    ] {
        let masked = mask(&format!("Use {token}."));
        assert!(masked.starts_with("Use [masked:") && masked.ends_with("]."), "{masked}");
        assert!(find(&token)[0].certain, "{token}");
    }
}

#[test]
fn a_token_is_found_after_a_margin_or_an_escape() {
    let token = format!("ghp_{}", random(1, 36));
    for before in ["12+", "12 ", "-", "a\\n", "next%3D", "é", "\u{feff}", "https://", "TOKEN_"] {
        assert_eq!(mask(&format!("{before}{token}")), format!("{before}[masked:github-token]"));
    }
}

#[test]
fn a_format_names_the_credential_even_in_an_assignment() {
    let text = format!("password = 'ghp_{}'", random(1, 36));
    assert_eq!(mask(&text), "password = '[masked:github-token]'");
    assert_eq!(
        find(&text),
        [Credential { line: 1, end_line: 1, kind: "GitHub token", certain: true }]
    );
}

#[test]
fn examples_are_masked_without_an_alarm() {
    for example in [
        ["AKIA", "IOSFODNN7", "EXAMPLE"].concat(),
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", "0123456789".repeat(4)),
        ["sk-ant-", "put-the-key-from-the-console-right-here"].concat(),
        format!("sk_test_{}", random(1, 24)),
    ] {
        let text = format!("api_key = \"{example}\"");
        assert!(has_placeholder(&mask(&text)), "{example}");
        assert_eq!(find(&text), [], "{example}");
    }
}

#[test]
fn names_that_begin_like_a_token_are_left_alone() {
    assert_left_alone(
        "class=\"sk-fading-circle-with-a-long-name\"
        task-4f9d2c7e1b8a4f9d2c7e1b8a4f9d2c7e
        hf_hub_download_with_retries_and_a_long_name()
        npm_config_registry_for_the_private_packages
        MSG.SOMETHING_WITH_A_VERY_LONG_NAME.AND_ANOTHER_PART_THAT_IS_LONG_TOO
        REGION_ASIAPACIFICNORTHEASTERN
        if value.starts_with(\"ghp_\") {",
    );
}
