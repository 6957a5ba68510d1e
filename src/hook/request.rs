//! What git, or the pre-commit framework, says of a push.

use crate::error::{Error, Result};
use crate::git::is_commit_id;
use crate::settings::{Environment, Push};

pub(super) const HOW_TO_CALL: &str = "A pre-push hook, or the manager that writes it, must run `swarm-review hook run \"$@\" || exit` with git's standard input, before anything else reads that. `swarm-review hook install` sets up husky, lefthook and pre-commit.";

/// How much of the push a request names.
#[derive(Debug, Default, PartialEq)]
pub(super) enum Told {
    #[default]
    Nothing,
    OneRef,
    EveryRef,
}

#[derive(Debug, Default)]
pub struct PushRequest {
    pub(super) told: Told,
    /// The remote's name, or its URL if the push names none.
    pub(super) remote: String,
    pub(super) url: String,
    /// Without deletions. Each `commit` may still be any name, or a tag's id.
    pub(super) updates: Vec<Push>,
    /// Where the pushed refs stand on the remote now.
    pub(super) remote_has: Vec<String>,
}

impl PushRequest {
    /// From the two arguments and the standard input that git gives a pre-push hook.
    pub fn from_git(remote: &str, url: &str, input: &str) -> Result<Self> {
        let mut request = Self { remote: remote.into(), url: url.into(), ..Self::default() };
        let exists = |id: &str| id.bytes().any(|digit| digit != b'0');
        for line in input.lines().map(str::trim).filter(|line| !line.is_empty()) {
            // From the right: the local name is as the user typed it, and can hold spaces.
            let fields: Vec<&str> = line.rsplitn(4, ' ').collect();
            let (old, remote_ref, new, local_ref) = match fields[..] {
                [old, remote_ref, new, local_ref] if is_commit_id(old) && is_commit_id(new) => {
                    (old, remote_ref, new, local_ref)
                }
                _ => return Err(Self::missing()),
            };
            request.told = Told::EveryRef;
            request.remote_has.extend(exists(old).then(|| old.into()));
            request.updates.extend(exists(new).then(|| Push {
                local_ref: local_ref.into(),
                remote_ref: remote_ref.into(),
                commit: new.into(),
                remote_has: Vec::new(),
            }));
        }
        Ok(request)
    }

    /// From the variables of the pre-commit framework, which tells of one ref only.
    pub fn from_pre_commit(environment: &Environment) -> Result<Self> {
        let get = |name| environment.get(&format!("PRE_COMMIT_{name}"));
        // It sets neither end of the range when the push holds a first commit.
        let commit = get("TO_REF").or(get("LOCAL_BRANCH")).ok_or_else(Self::missing)?;
        let local_ref = get("LOCAL_BRANCH").unwrap_or(commit);
        Ok(Self {
            told: Told::OneRef,
            remote: get("REMOTE_NAME").unwrap_or_default().into(),
            url: get("REMOTE_URL").unwrap_or_default().into(),
            updates: vec![Push {
                local_ref: local_ref.into(),
                remote_ref: get("REMOTE_BRANCH").unwrap_or(local_ref).into(),
                commit: commit.into(),
                remote_has: Vec::new(),
            }],
            remote_has: Vec::from_iter(get("FROM_REF").map(str::to_owned)),
        })
    }

    /// The error for a call that is not a hook's.
    pub fn missing() -> Error {
        Error::new(
            "`hook run` was not told what is being pushed",
            format!("{HOW_TO_CALL} To review a branch now, run `swarm-review main...HEAD`."),
        )
    }
}
