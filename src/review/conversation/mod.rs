//! Conversations with models: look-up rounds, asking again, and stopping them all.

mod fields;
mod form;
mod parts;
mod reply;
mod slots;

use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub use fields::{Loose, Number, SeverityWord, Text, Word};
pub use form::{Answer, Form, OrLookups, schema_of};
pub use parts::Parts;
pub use slots::{Slot, Slots};

use super::input::blocking;
use super::prompt;
use crate::change::Change;
use crate::context::{self, Evidence, Lookup};
use crate::error::Error;
use crate::llm::{Call, Failure, Models, Notice, Prompt};
use crate::secrets::Masked;
use crate::text::clip;

const MOST_ROUNDS: usize = 2;
const MOST_LOOKUPS: usize = 8;
const LAST_ROUND: &str = "There are no more look-ups. Give your final answer.";
const ONE_MORE_ROUND: &str = "Give your final answer, or use your last round of look-ups.";

pub struct Conversations {
    pub change: Arc<Change>,
    pub models: Arc<Models>,
    pub slots: Slots,
}

pub struct Question<'a> {
    pub form: &'static Form,
    /// The start of the request, which others have too.
    pub shared: Arc<Masked>,
    pub own: &'a str,
}

impl Conversations {
    /// The answer, and the look-ups that it rests on.
    pub async fn ask<T: Answer>(
        &self,
        slot: &Slot<'_>,
        question: Question<'_>,
    ) -> Result<(T, Evidence), Failure> {
        self.slots.unless_stopped(self.converse(slot, question)).await
    }

    async fn converse<T: Answer>(
        &self,
        slot: &Slot<'_>,
        Question { form, shared, own }: Question<'_>,
    ) -> Result<(T, Evidence), Failure> {
        let masker = &self.change.masker;
        let (system, turns) = (masker.mask(form.system), vec![masker.mask(own)]);
        let mut prompt = Prompt { system, shared, turns, schema: &form.schema };
        let mut rounds_left = if form.allows_lookups() { MOST_ROUNDS } else { 0 };
        let (mut evidence, mut has_asked_again) = (Evidence::default(), false);
        loop {
            let text = match self.request(slot, &prompt).await {
                Err(Failure::Refused(_)) if !std::mem::replace(&mut has_asked_again, true) => {
                    continue;
                }
                text => text?,
            };
            let object = reply::object(&text, form, masker).unwrap_or_default();
            let lookups = lookups_in(&object);
            if !lookups.is_empty() && rounds_left > 0 {
                rounds_left -= 1;
                let results = self.look_up(slot, lookups, &mut evidence).await?;
                let next = results + if rounds_left > 0 { ONE_MORE_ROUND } else { LAST_ROUND };
                prompt.turns.extend([masker.mask(&object.to_string()), masker.mask(&next)]);
                continue;
            }
            // An empty list beside more look-ups is a model that has not finished.
            let is_final = lookups.is_empty() || !reply::list(&object, form.list).is_empty();
            if let Some(answer) =
                T::deserialize(&object).ok().filter(|it| is_final && it.is_usable())
            {
                return Ok((answer, evidence));
            }
            let (said, list) = (masker.mask(text.trim()), form.list);
            if std::mem::replace(&mut has_asked_again, true) {
                let said = clip(&said, 120);
                return Err(Failure::Failed(Error::new(
                    format!(
                        "the model twice gave no JSON object with \"{list}\"; it said {said:?}"
                    ),
                    "Try again, or choose a stronger model. --session-log keeps its replies.",
                )));
            }
            slot.activity("asking again".into());
            let again = format!(
                "That was not a complete answer. Reply with one valid JSON object that has the list \"{list}\" in the form given, with no look-ups and no other text."
            );
            prompt.turns.extend([masker.mask(&clip(&said, 6_000)), masker.mask(&again)]);
        }
    }

    async fn request(&self, slot: &Slot<'_>, prompt: &Prompt) -> Result<String, Failure> {
        let notify = &|notice| match notice {
            Notice::Answering => slot.answering.cancel(),
            Notice::Retrying(wait) => {
                slot.activity(format!("retrying in {:.0} s", wait.as_secs_f64().ceil()))
            }
            Notice::FallingBack(model) => slot.activity(format!("falling back to {model}")),
        };
        self.models.ask(Call { role: slot.role, prompt, deadline: slot.deadline, notify }).await
    }

    async fn look_up(
        &self,
        slot: &Slot<'_>,
        mut lookups: Vec<Lookup>,
        evidence: &mut Evidence,
    ) -> Result<String, Failure> {
        let heading = match lookups.len() > MOST_LOOKUPS {
            true => "The results of your first eight look-ups; the rest were not run:",
            false => "The results of your look-ups:",
        };
        lookups.truncate(MOST_LOOKUPS);
        slot.activity(format!("looking up {}", lookups[0]));
        let answered =
            blocking(&self.change, |change| (context::answer(change, &lookups), lookups));
        let (answers, lookups) = answered.await.map_err(Failure::Failed)?;
        let mut text = String::new();
        for (lookup, answer) in lookups.into_iter().zip(answers) {
            text += &format!("## {lookup}\n{}\n", answer.trim_end());
            evidence.add(lookup, &answer);
        }
        Ok(prompt::section("results", heading, &text))
    }
}

fn lookups_in(object: &serde_json::Value) -> Vec<Lookup> {
    let wanted = OrLookups::<IgnoredAny>::deserialize(object).map(|it| it.lookups.0);
    wanted.into_iter().flatten().map(|lookup| lookup.0.into()).collect()
}
