- id: swarm-review
  name: swarm-review
  description: Reviews the commits being pushed. Built from source on first use.
  entry: swarm-review hook run
  language: rust
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  # Commits that cancel each other out change no file, and can still hold a credential.
  always_run: true
  verbose: true

- id: swarm-review-system
  name: swarm-review
  description: Reviews the commits being pushed, with the swarm-review on the PATH.
  entry: swarm-review hook run
  language: system
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true
  verbose: true
