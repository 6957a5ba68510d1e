//! Conversations with models: look-up rounds, asking again, and stopping them all.

mod fields;
mod form;
mod lenient;
mod parts;
mod reply;
mod slots;

use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub use fields::{Loose, Number, Rating, Text, Word};
pub use form::{Answer, Form, OrLookups, schema_of};
pub use parts::Parts;
pub use slots::{Slot, Slots};

use form::WithReceipt;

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
    pub own: Masked,
    /// The word of the request's receipt line.
    pub receipt: &'a str,
}

pub struct Answered<T> {
    pub answer: T,
    /// The look-ups that it rests on.
    pub evidence: Evidence,
    /// Why it does not show that the model read the whole request.
    pub shortfall: Option<Error>,
}

impl Conversations {
    pub async fn ask<T: Answer>(
        &self,
        slot: &Slot<'_>,
        question: Question<'_>,
    ) -> Result<Answered<T>, Failure> {
        let (mut latest, mut evidence) = (None, Evidence::default());
        let ended = self.converse(slot, question, &mut latest, &mut evidence);
        match (self.slots.unless_stopped(ended).await, latest) {
            (Ok(answer), _) => Ok(Answered { answer, evidence, shortfall: None }),
            // What the model did find is not lost.
            (Err(Failure::Failed(why)), Some(answer)) => {
                Ok(Answered { answer, evidence, shortfall: Some(why) })
            }
            (Err(failure), _) => Err(failure),
        }
    }

    /// Keeps in `so_far` what the turns before the final answer have said.
    async fn converse<T: Answer>(
        &self,
        slot: &Slot<'_>,
        Question { form, shared, own, receipt }: Question<'_>,
        so_far: &mut Option<T>,
        evidence: &mut Evidence,
    ) -> Result<T, Failure> {
        let masker = &self.change.masker;
        let (system, turns) = (Masked::wording(form.system), vec![own]);
        let mut prompt = Prompt { system, shared, turns, schema: &form.schema };
        let mut rounds_left = if form.allows_lookups() { MOST_ROUNDS } else { 0 };
        let mut has_asked_again = false;
        loop {
            let text = match self.request(slot, &prompt).await {
                Err(Failure::Refused(_)) if !std::mem::replace(&mut has_asked_again, true) => {
                    continue;
                }
                text => text?,
            };
            let object = reply::object(&text, form, masker).unwrap_or_default();
            let (lookups, given) = envelope(&object);
            let answer = T::deserialize(&object).ok();
            // An empty list beside more look-ups is a model that has not finished.
            let has_answered = answer.as_ref().is_some_and(T::is_usable)
                && (lookups.is_empty() || object[form.list].get(0).is_some());
            if let Some(mut answer) = answer {
                so_far.take().into_iter().for_each(|earlier| answer.add_earlier(earlier));
                *so_far = Some(answer);
            }
            // The receipt stands only before the diff, so that it is lost if that is.
            let mut add_turns = |said: &str, next: Masked| {
                prompt.turns.extend([masker.mask(&said.replace(receipt, "")), next])
            };
            if !lookups.is_empty() && rounds_left > 0 {
                rounds_left -= 1;
                let results = self.look_up(slot, lookups, evidence).await?;
                let next = if rounds_left > 0 { ONE_MORE_ROUND } else { LAST_ROUND };
                add_turns(&object.to_string(), results + Masked::wording(next));
                continue;
            }
            let said = masker.mask(text.trim());
            add_turns(&clip(&said, 6_000), Masked::wording(&ask_again(form, has_answered)));
            let was_read = given.to_lowercase().contains(receipt)
                || self.models.is_known_to_hold(slot.role, &prompt);
            if let Some(answer) = so_far.take_if(|_| has_answered && was_read) {
                return Ok(answer);
            }
            if std::mem::replace(&mut has_asked_again, true) {
                return Err(Failure::Failed(give_up(form, has_answered, &said)));
            }
            slot.activity("asking again".into());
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
    ) -> Result<Masked, Failure> {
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
            evidence.add_lookup(lookup, &answer);
        }
        Ok(prompt::section("results", heading, self.change.masker.mask(&text)))
    }
}

/// The look-ups and the receipt.
fn envelope(object: &serde_json::Value) -> (Vec<Lookup>, String) {
    let Ok(WithReceipt { receipt, answer }) =
        WithReceipt::<OrLookups<IgnoredAny>>::deserialize(object)
    else {
        return Default::default();
    };
    (answer.lookups.0.into_iter().map(|lookup| lookup.0.into()).collect(), receipt.0)
}

fn ask_again(Form { list, .. }: &Form, only_lacks_receipt: bool) -> String {
    match only_lacks_receipt {
        true => "Give that answer again, with \"receipt\" set to the word of the receipt line in my first message.".into(),
        false => format!(
            "That was not a complete answer. Reply with one valid JSON object that has \"receipt\" and the list \"{list}\" in the form given, with no look-ups, no other field and no other text."
        ),
    }
}

fn give_up(Form { list, .. }: &Form, only_lacks_receipt: bool, said: &str) -> Error {
    match only_lacks_receipt {
        true => Error::new(
            "the model did not repeat a word that stands before the diff, so it may not have been given the whole request",
            "If its server cuts long prompts, raise the context size there. Set `context` for the model in your config.toml, so that requests are made to fit. A --command must pass on all of its input.",
        ),
        false => Error::new(
            format!(
                "the model twice gave no plain JSON object with \"{list}\"; it said {:?}",
                clip(said, 120)
            ),
            "Try again, or choose a stronger model. --session-log keeps its replies.",
        ),
    }
}
