claim: The new retriever beats the baseline on nDCG@10.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    # The lower end of the interval on the mean difference.
    - {metric: ci.low, direction: above, threshold: 0}
  minimum_sample_size: 50
  stopping_rule: Every judged query, for two versions of the retriever at most.
  # Each attempt is tested at 0.05 over this number, and a later one can't pass.
  attempts: 2
experiment:
  # To retrieve afresh at each run, add a command here that writes the run.
  recompute:
    command: compare
    # Hashed into the lock.
    data: {qrels: "@/qrels.txt", baseline: "@/baseline.run"}
    # Hashed at each run.
    output: {run: "@/system.run"}
    options: {measure: nDCG@10}
