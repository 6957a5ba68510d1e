//! Seeded reviews of a critical defect, with faults mixed at random.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::*;

const REVIEWS: u64 = 200;
/// The reviews mostly wait, so there can be more threads than cores.
const THREADS: u64 = 10;

fn passing_faults() -> Vec<Reply> {
    let soon = Duration::from_millis(5);
    vec![
        Reply::rate_limit().retry_after(soon),
        Reply::overloaded().retry_after(soon),
        Reply::status(500, "").retry_after(soon),
        Reply::status(502, "<html>Bad Gateway</html>").retry_after(soon),
        Reply::reset(),
        all_clear().cut(),
        all_clear().then_error(),
    ]
}

fn all_faults() -> Vec<Reply> {
    let mut faults = passing_faults();
    faults.extend([
        Reply::bad_key(),
        Reply::no_credit(),
        Reply::unknown_model(),
        Reply::hang(),
        Reply::keep_alive(),
        Reply::overflow(),
        Reply::refusal(),
        Reply::endless(),
        Reply::status(400, "Unsupported parameter: reasoning"),
        Reply::text(""),
        Reply::text("{}"),
        Reply::text("No issues found."),
        Reply::text(r#"{"findings": ["#),
        all_clear().capped(),
        all_clear().stalled(),
    ]);
    faults
}

/// Only its security reviewer sees the defect, so one failure taken for "no findings" is a pass.
/// A request's fate depends on the seed, its role and its number, not on which arrives first.
fn unreliable_model(seed: u64, percent: u8, faults: Vec<Reply>) -> Provider {
    let counts = Mutex::new(HashMap::<String, u32>::new());
    Provider::start(move |request| {
        let mut counts = counts.lock().unwrap();
        let count = counts.entry(request.role.clone()).or_default();
        *count += 1;
        let mut hasher = DefaultHasher::new();
        (seed, &request.role, count).hash(&mut hasher);
        let mut dice = fastrand::Rng::with_seed(hasher.finish());
        match request.role.as_str() {
            _ if dice.u8(..100) < percent => faults[dice.usize(..faults.len())].clone(),
            "reviewer:security" => truthful(request),
            _ => answer(request, Vec::new()),
        }
    })
}

/// Each seed's report. None may pass.
fn reports(percent: u8, faults: fn() -> Vec<Reply>, timeout_ms: u64) -> Vec<Value> {
    let timeout = timeout_ms.to_string();
    let args = [&ALL_REVIEWERS[..], &["--timeout", &timeout]].concat();
    let one = |repo: &Repo, seed: u64| {
        let model = unreliable_model(seed, percent, faults());
        let run = review(repo, &model, Wire::ALL[seed as usize % 4], &args);
        assert!(matches!(run.code, 2 | 3), "seed {seed}: {run:?}");
        let report = run.json();
        assert!(run.code == 2 || report["complete"] == false, "seed {seed}: {run:?}");
        // A reviewer's time and the coordinator's, with room for a busy machine.
        assert!(report["durationMs"].as_u64().unwrap() < 3 * timeout_ms + 5000, "seed {seed}");
        report
    };
    let share = |first: u64| {
        let repo = Repo::with_bug();
        let seeds = (first..REVIEWS).step_by(THREADS as usize);
        seeds.map(|seed| one(&repo, seed)).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|first| scope.spawn(move || share(first))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

fn completed(reports: &[Value]) -> u64 {
    reports.iter().filter(|report| report["complete"] == true).count() as u64
}

#[test]
fn no_mix_of_faults_passes_a_critical_defect() {
    let completed = completed(&reports(40, all_faults, 700));
    println!("{completed} of {REVIEWS} completed");
    assert!((1..REVIEWS).contains(&completed), "the mix shows nothing");
}

#[test]
fn nearly_every_review_outlasts_passing_faults_on_a_fifth_of_its_requests() {
    let completed = completed(&reports(20, passing_faults, 60_000));
    println!("{completed} of {REVIEWS} completed");
    assert!(completed * 100 >= REVIEWS * 95);
}
