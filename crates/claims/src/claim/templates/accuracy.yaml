claim: The classifier is right on more than 80% of the test set.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    - {metric: accuracy, direction: above, threshold: 0.80}
  minimum_sample_size: 200
  stopping_rule: Every labelled item, once.
experiment:
  # It prints JSON, with the metric and the sample size `n`.
  command: "python3 @/accuracy.py @/labels.csv @/predictions.csv"
  # Hashed into the lock. The predictions aren't, since they are what is being judged.
  data: ["@/labels.csv", "@/accuracy.py"]
