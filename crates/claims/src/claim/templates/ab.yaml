claim: The candidate scores higher than the baseline on the same items.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    # The lower end of the interval on the mean difference.
    - {metric: ci.low, direction: above, threshold: 0}
  minimum_sample_size: 50
  stopping_rule: Every item, once.
  attempts: 1
experiment:
  recompute:
    command: compare
    # One row an item and one column a system, the baseline first.
    output: {scores: "@/pairs.csv"}
