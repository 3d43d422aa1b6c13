claim: The critic can decide most items alone, with an error rate certified under 10%.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    - {metric: certified, direction: equals, threshold: true}
    - {metric: coverage, direction: above, threshold: 0.5}
  minimum_sample_size: 200
  stopping_rule: Every labelled item, once.
  attempts: 1
experiment:
  recompute:
    command: route fit
    # Hashed into the lock.
    data: {table: "@/labels.csv"}
    # Hashed at each run: the critic's probability, for each id, that the item should be stopped.
    output: {critic: "@/scores.csv"}
    options: {id: id, label: label, stop_label: bad, max_error: 0.1}
