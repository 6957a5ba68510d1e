//! The library gives what the binary gives.

use std::sync::{Arc, Mutex};

use swarm_review::progress::Event;
use swarm_review::settings::ModelSettings;
use swarm_review::{Controls, Options};

use crate::support::*;

#[tokio::test]
async fn a_spawned_review_reports_progress_and_the_binarys_findings() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    let models = ModelSettings {
        provider: Some("openai-compatible".into()),
        base_url: Some(model.url()),
        model: Some("mock".into()),
        ..ModelSettings::default()
    };
    let options = Options {
        cwd: repo.root.clone(),
        diff: "main...HEAD".into(),
        models,
        ..Options::default()
    };
    let events = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&events);
    let controls = Controls {
        on_progress: Some(Arc::new(move |event| seen.lock().unwrap().push(event))),
        ..Controls::default()
    };

    let report = tokio::spawn(swarm_review::review_with(options, controls)).await.unwrap().unwrap();
    assert_eq!(
        serde_json::to_value(&report.findings).unwrap(),
        repo.review(&model, &["--no-cache"]).json()["findings"]
    );
    assert!(events.lock().unwrap().contains(&Event::Finished {
        role: "quality".into(),
        findings: 1,
        error: None
    }));
}
