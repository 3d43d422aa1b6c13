claim: The new retriever beats the old one.
falsification:
  failure_criteria:
    - {metric: ci.low, direction: above, threshold: 0}
  minimum_sample_size: 12
  stopping_rule: Every query, once.
experiment:
  recompute:
    command: compare
    data: {scores: scores.csv}
