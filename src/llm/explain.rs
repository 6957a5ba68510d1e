//! What to tell the user about a fault.

use super::call::Failure;
use super::command::Agent;
use super::fault::Fault;
use super::fault::FaultKind::*;
use super::target::Target;
use crate::error::Error;
use crate::secrets::Masker;

const LONGEST_QUOTE: usize = 300;

pub(super) fn explain(fault: &Fault, target: &Target, masker: &Masker) -> Failure {
    let variables = target.provider.key_variables.join(" or ");
    let set_key = format!("Set {variables} to a key that may use this model.");
    let (what, next_step) = match &fault.kind {
        BadKey => ("did not accept the key", set_key.as_str()),
        NoWorkspace => (
            "needs to know the key's workspace",
            "Set ANTHROPIC_WORKSPACE_ID to its id, or use a key that was made inside one workspace.",
        ),
        NoCredit => (
            "has no credit or quota left for this key",
            "Add credit or raise the limit at the provider, or choose another with --provider.",
        ),
        UnknownModel => (
            "was not found",
            "Check the name in --model against the provider's list, and --base-url if you set it: most end in /v1.",
        ),
        Redirected => (
            "redirects to another host, where neither the key nor the code is sent",
            "If you trust that host, name it in --base-url.",
        ),
        Certificate => (
            "has no certificate that this machine trusts",
            "Install the system's CA certificates, or set SSL_CERT_FILE to those of your server or proxy.",
        ),
        NoProgram => (
            "could not be started",
            "Check --command. It runs in an empty folder, so name a program on PATH or give its full path.",
        ),
        RateLimit => (
            "stayed rate limited",
            "Try again later, lower --concurrency, or name another model in `fallbacks`.",
        ),
        Passing => ("kept failing", "Try again later, or name another model in `fallbacks`."),
        Unreachable => (
            "could not be reached",
            "Check that the server is up, and check --base-url, the network and any proxy.",
        ),
        Proxy => (
            "was not reached, because the proxy failed",
            "Check the proxy in https_proxy, http_proxy or all_proxy, or list the model's host in no_proxy.",
        ),
        Empty => ("gave an empty reply", "Try again, or choose another model."),
        ProgramFailed => {
            ("failed", "Run the command by hand, with a question on stdin, to see why.")
        }
        OverMinuteLimit => (
            "allows this key fewer tokens a minute than the request needs",
            "Raise the limit at the provider, or choose another with --provider.",
        ),
        NoMemory => (
            "does not fit in the server's memory with the context that the request needs",
            "Free some memory, or choose a smaller model.",
        ),
        Overflow | Crowded => (
            "has too small a context for the request",
            "Choose a model with a larger context, or raise the server's, or `context` under [models] in your config.toml.",
        ),
        OutputCap => (
            "reached its output limit before it had answered",
            "Lower --thinking-level, or choose a model with more room.",
        ),
        Endless => ("wrote a reply with no end", "Try again, or choose a stronger model."),
        Refused => ("refused to answer", "Choose another model for this change."),
        BadRequest(_) => (
            "rejected the request",
            "Check --provider, --model and any `body` under [providers]. --session-log records each attempt.",
        ),
        TimedOut => ("timed out", "Raise --timeout, lower --thinking-level, or try again later."),
    };
    let id = target.profile.id();
    // Masked before it is cut, because half a key is no longer recognised.
    let detail = masker.mask(&fault.detail);
    let words = detail.split(|c: char| c.is_whitespace() || c.is_control());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let quote: String = words.join(" ").chars().take(LONGEST_QUOTE).collect();
    let cause = match quote.trim_end_matches('.') {
        "" => format!("{id} {what}"),
        quote => format!("{id} {what} ({quote})"),
    };
    let error = match (Agent::of(target.provider), &fault.kind) {
        (Some(agent), NoProgram) => Error::new(cause, agent.how_to_install()),
        (Some(agent), ProgramFailed) => Error::new(cause, agent.how_to_mend()),
        _ => Error::new(cause, next_step),
    };
    match fault.kind {
        BadKey | NoWorkspace | NoCredit | UnknownModel | Redirected | Certificate | NoProgram => {
            Failure::Fatal(error)
        }
        Overflow | Crowded | OverMinuteLimit | NoMemory => Failure::Overflow(error),
        OutputCap | Endless => Failure::OutputCap(error),
        Refused => Failure::Refused(error),
        _ => Failure::Failed(error),
    }
}
