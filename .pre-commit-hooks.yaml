# Hooks for https://pre-commit.com. They call the `falsum` on your path; see docs/ci.md.
- id: falsum-guard-message
  name: Refuse a commit message that affirms an unsupported claim
  entry: falsum claim guard --file
  language: system
  minimum_pre_commit_version: "3.2.0"
  stages: [commit-msg]
- id: falsum-guard
  name: Refuse a push while a claim has failed or drifted
  entry: falsum claim guard
  language: system
  minimum_pre_commit_version: "3.2.0"
  stages: [pre-push]
  pass_filenames: false
  always_run: true
- id: falsum-ledger
  name: Verify the ledger's chain
  entry: falsum ledger verify
  language: system
  minimum_pre_commit_version: "3.2.0"
  stages: [pre-commit, pre-push]
  files: ^mm_ledger\.jsonl$
  pass_filenames: false
