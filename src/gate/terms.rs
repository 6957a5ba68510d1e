//! Which goal and base a review has: those that the caller asks for, or those that are fixed.

use schemars::JsonSchema;
use serde::Deserialize;

use super::base::Base;
use super::history::{History, Terms};
use super::work;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::secrets::Masker;

// The comments on the fields are what an agent reads of them.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct TaskRequest {
    /// Any text that names the task. Use the same for each attempt.
    pub task: String,
    /// What the task must achieve, in the words in which it was given. The first review needs it, and fixes it.
    pub goal: Option<String>,
    /// The larger aim that the task serves.
    pub epic: Option<String>,
    /// The branch or commit that the task began from. The first review fixes it. The default is the default branch.
    pub diff: Option<String>,
}

pub(super) fn choose(repo: &Repo, history: &History, request: &TaskRequest) -> Result<Terms> {
    let given_base = || request.diff.as_deref().map(|diff| Base::given(repo, diff));
    let known = history.terms().cloned();
    if let Some(fixed) = known.clone().filter(|_| history.has_fixed_terms()) {
        return Ok(match given_base() {
            Some(Ok(base)) if has_missed_the_work(repo, &fixed, &base)? => {
                Terms { base: base.id.to_string(), target: base.target, ..fixed }
            }
            _ => fixed,
        });
    }

    let (goal, epic) = match (tidy(&request.goal), &known) {
        (Some(goal), _) => (goal, tidy(&request.epic)),
        (None, Some(known)) => (known.goal.clone(), tidy(&request.epic).or(known.epic.clone())),
        (None, None) => {
            return Err(Error::new(
                format!("the task `{}` has no goal yet", history.task),
                "Say what it must achieve with --goal or --goal-file, or check the task's id.",
            ));
        }
    };
    let written = |base: Base| (base.id.to_string(), base.target);
    let (base, target) = match (given_base(), known) {
        (Some(base), _) => written(base?),
        (None, Some(known)) => (known.base, known.target),
        (None, None) => written(Base::usual(repo)?),
    };
    Ok(Terms { goal, epic, base, target })
}

/// Work that was committed on the default branch lies before the usual base, which leaves nothing to review.
fn has_missed_the_work(repo: &Repo, fixed: &Terms, earlier: &Base) -> Result<bool> {
    let base = repo.resolve(&fixed.base).unwrap_or_default();
    let is_earlier = |id| {
        id != earlier.id && (repo.contains(id, earlier.id) || repo.empty_tree() == Ok(earlier.id))
    };
    Ok(base.commit.is_some_and(is_earlier)
        && base.tree.map(|id| id.to_string()) == Some(work::present_tree(repo)?))
}

pub(super) fn masked(terms: Terms, masker: &Masker) -> Terms {
    let mask = |text: String| masker.mask_trusted(&text).into_string();
    Terms { goal: mask(terms.goal), epic: terms.epic.map(mask), ..terms }
}

/// A note on each thing that the caller asked for and did not get.
pub(super) fn passed_over(
    repo: &Repo,
    terms: &Terms,
    request: &TaskRequest,
    masker: &Masker,
) -> Vec<String> {
    let differs = |given, fixed: Option<&str>| {
        tidy(given).is_some_and(|given| Some(&*masker.mask_trusted(&given)) != fixed)
    };
    let is_other_base = |diff: &String| {
        !Base::given(repo, diff).is_ok_and(|base| base.id.to_string() == terms.base)
    };
    [
        ("goal", differs(&request.goal, Some(&terms.goal))),
        ("epic", differs(&request.epic, terms.epic.as_deref())),
        ("base", request.diff.as_ref().is_some_and(is_other_base)),
    ]
    .into_iter()
    .filter(|(_, differs)| *differs)
    .map(|(what, _)| {
        format!("The {what} given now was not used: it was fixed at the task's first review. Other work needs its own task id.")
    })
    .collect()
}

fn tidy(text: &Option<String>) -> Option<String> {
    Some(text.as_ref()?.trim().to_owned()).filter(|text| !text.is_empty())
}
