claim: The LLM judge agrees with the reference labels at a kappa above 0.6.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    # The lower end of the interval, so that luck in the sample doesn't pass.
    - {metric: ci.kappa.low, direction: above, threshold: 0.6}
    - {metric: unscored, direction: at_most, threshold: 10}
  minimum_sample_size: 200
  stopping_rule: Every labelled item, once for each of three prompts at most.
  attempts: 3
experiment:
  # To score afresh at each run, add a command here, such as `falsum score`.
  recompute:
    command: calibrate
    # Hashed into the lock.
    data: {table: "@/labels.csv"}
    # Hashed at each run: the judge's probability, for each id, that the item is bad.
    output: {judge: "@/scores.csv"}
    options: {id: id, label: label, stop_label: bad}
