claim: The model's probabilities have a Brier score under 0.15.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    - {metric: brier, direction: below, threshold: 0.15}
  minimum_sample_size: 200
  stopping_rule: Every labelled item, once.
experiment:
  recompute:
    command: calibrate
    # Hashed into the lock.
    data: {table: "@/labels.csv"}
    # Hashed at each run: the probability, for each id, that its label is `bad`.
    output: {model: "@/scores.csv"}
    options: {id: id, label: label, stop_label: bad}
