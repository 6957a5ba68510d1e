//! Changing a request so that it avoids the fault that it met.

use std::sync::LazyLock;

use regex::Regex;

use super::fault::{Fault, FaultKind};
use super::parameters::{CAP, Parameter, Parameters, mentions};
use super::reply::Reply;
use super::room::{LEAST_CAP, Room};
use super::target::{Backend, Target};
use super::tokens::most_tokens;
use super::wire::{ESSENTIAL_FIELDS, ModelRequest, Size};

/// How servers give the most that a prompt and its cap may add up to.
static SUM_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:context length is |: limit |context limit: [^>]*> |tokens` must be <= )([0-9]+)")
});
static AFFORDABLE: LazyLock<Regex> = LazyLock::new(|| pattern("can only afford ([0-9]+)"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([0-9]{4,})\b"));

/// The parameters to ask again with, if the request would then differ. What the fault shows about
/// sizes is kept in the target's room.
pub(super) fn repair(
    target: &Target,
    request: &ModelRequest,
    fault: &Fault,
    reply: &Reply,
) -> Option<Parameters> {
    let Backend::Http(endpoint) = &target.backend else {
        return None;
    };
    let sent = std::cell::LazyCell::new(|| endpoint.body(request));
    let differs = |parameters: &Parameters, size| {
        endpoint.body(&ModelRequest { parameters, size, ..*request }) != *sent
    };
    let room = &mut target.state.lock().room;
    // A local model that was still answering at the cap would never have stopped.
    let needs_room =
        fault.kind == FaultKind::OutputCap && (!endpoint.is_local || reply.is_thinking());
    if needs_room {
        room.raise_cap();
    }
    if needs_room || shrink(room, fault, request.size) {
        let size = room.size_for(most_tokens(request.prompt));
        if size.is_err() || size.is_ok_and(|size| differs(request.parameters, size)) {
            return Some(request.parameters.clone());
        }
    }

    let differs = |fewer: &Parameters| differs(fewer, request.size);
    let without = |parameters| Some(request.parameters.without(parameters)).filter(differs);
    match &fault.kind {
        FaultKind::BadRequest(complaint) => {
            let fields = sent.as_object()?.keys().filter(|name| !is_essential(name));
            request.parameters.after(complaint, fields).find(differs)
        }
        // Held to a format, some models write nothing, or put the answer among their thoughts.
        FaultKind::Empty => without(&[Parameter::Schema, Parameter::JsonMode]),
        FaultKind::Overflow if mentions(&fault.detail, CAP) && room.limit().is_none() => {
            without(&[Parameter::Cap])
        }
        _ => None,
    }
}

/// Whether the fault shows that the server gives less than was asked for.
fn shrink(room: &mut Room, fault: &Fault, asked: Size) -> bool {
    let complaint = fault.detail.to_lowercase();
    let first = |pattern| numbers(pattern, &complaint).next();
    let cap = match (&fault.kind, first(&SUM_LIMIT)) {
        (FaultKind::NoMemory, _) => {
            let half = asked.window.map(|window| window / 2);
            return half.inspect(|half| room.allow_only(*half, fault)).is_some();
        }
        (FaultKind::Overflow | FaultKind::OverMinuteLimit, Some(most)) => {
            room.allow_only(most, fault);
            return true;
        }
        // The credit shrinks with each request.
        (FaultKind::NoCredit, _) => first(&AFFORDABLE).map(|tokens| tokens / 10 * 9),
        (FaultKind::BadRequest(whole), _) if mentions(whole, CAP) => {
            let named = numbers(&NUMBER, &complaint).filter(|number| *number < asked.cap).max();
            // Gemini names the first number that is too large.
            named.map(|most| most / 8 * 8)
        }
        (FaultKind::BadRequest(_) | FaultKind::Overflow, _) => None,
        _ => return false,
    };
    let cap = cap.filter(|cap| *cap >= LEAST_CAP).or(room.before_raise(asked.cap));
    cap.inspect(|cap| room.lower_cap(*cap)).is_some()
}

fn is_essential(field: &str) -> bool {
    ESSENTIAL_FIELDS.iter().any(|pointer| pointer.split('/').nth(1) == Some(field))
}

fn numbers<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = u64> {
    pattern.captures_iter(text).filter_map(|found| found[1].parse().ok())
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the tests use every pattern")
}
