//! Puts the candidates before the coordinator, in parallel groups.

mod decisions;
mod request;

use std::sync::Arc;

use futures::future::try_join_all;

use crate::context::Evidence;
use crate::error::{Error, Result};
use crate::llm::{Failure, Role};
use crate::review::conversation::{Answered, Conversations, Parts, Question};
use crate::review::findings::life::Tracked;
use crate::review::input::{Input, blocking};
use decisions::{CoordinatorAnswer, FORM, Grounds};

/// A group grows past the first to keep a file's candidates together, where duplicates lie.
const USUAL_GROUP: usize = 16;
const LARGEST_GROUP: usize = 30;

/// One group of candidates, after the coordinator's decisions.
#[derive(Default)]
pub struct Judged {
    pub findings: Vec<Tracked>,
    pub evidence: Evidence,
    /// Set if it speaks of the whole group.
    pub summary: Option<String>,
    pub failure: Option<Error>,
}

pub async fn run(
    conversations: &Conversations,
    input: &Arc<Input>,
    mut candidates: Vec<Tracked>,
) -> Result<Vec<Judged>> {
    // The same request whichever reviewer answered first.
    candidates.sort_by_cached_key(|Tracked { finding, .. }| {
        (finding.file.clone(), finding.line, finding.id.clone(), finding.title.clone())
    });
    let groups = groups(candidates);
    conversations.slots.queued(&Role::Coordinator, groups.len());
    try_join_all(groups.into_iter().map(|group| judge(conversations, input, group))).await
}

fn groups(candidates: Vec<Tracked>) -> Vec<Vec<Tracked>> {
    let even_share = candidates.len().div_ceil(candidates.len().div_ceil(USUAL_GROUP).max(1));
    let mut groups: Vec<Vec<Tracked>> = Vec::new();
    for candidate in candidates {
        let is_same_file = |group: &[Tracked]| {
            group.last().is_some_and(|last| last.finding.file == candidate.finding.file)
        };
        match groups.last_mut() {
            Some(group)
                if group.len() < even_share
                    || group.len() < LARGEST_GROUP && is_same_file(group) =>
            {
                group.push(candidate)
            }
            _ => groups.push(vec![candidate]),
        }
    }
    groups
}

async fn judge(
    conversations: &Conversations,
    input: &Arc<Input>,
    group: Vec<Tracked>,
) -> Result<Judged> {
    let (mut judged, size) = (Judged::default(), group.len());
    let slot = conversations.slots.take(&Role::Coordinator).await;
    let mut parts = Parts::new(group, |part, too_large, _| {
        part.chunks(too_large.len().div_ceil(2).max(1)).map(<[_]>::to_vec).collect()
    });
    while let Some(part) = parts.next() {
        let request = |input: &Input| (request::request(&input.change, &input.policy, &part), part);
        let (shown, part) = blocking(input, request).await?;
        let (own, receipt) = (shown.text.clone(), &shown.receipt);
        let question = Question { form: &FORM, shared: Arc::default(), own, receipt };
        let answered = match &slot {
            Ok(slot) => conversations.ask::<CoordinatorAnswer>(slot, question).await,
            Err(stopped) => Err(Failure::Fatal(stopped.clone())),
        };
        match answered {
            Err(failure) => parts.failed(part, failure),
            Ok(Answered { shortfall: Some(why), .. }) => parts.give_up(part, why),
            Ok(Answered { answer, evidence, .. }) => {
                judged.summary = answer.summary().filter(|_| part.len() == size);
                let grounds = Grounds { lookups: evidence.keys().collect(), code: shown.own_code };
                let apply = move |input: &Input| answer.apply(input, part, &grounds);
                judged.findings.extend(blocking(input, apply).await?);
                judged.evidence.extend(evidence);
                judged.evidence.extend(shown.evidence);
            }
        }
    }
    if let Some((left, error)) = parts.unfinished {
        judged.findings.extend(left);
        judged.failure = Some(error);
    }
    let kept = judged.findings.iter().filter(|tracked| tracked.is_open()).count();
    conversations.slots.finished(&Role::Coordinator, kept, judged.failure.as_ref());
    Ok(judged)
}
