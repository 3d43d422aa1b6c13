claim: The 95th percentile of a request's latency is under 200 ms.
falsification:
  failure_criteria:   # despite the name, what has to hold for a PASS
    - {metric: p95_ms, direction: below, threshold: 200}
  minimum_sample_size: 100
  stopping_rule: 100 requests, one after another.
experiment:
  # Put the request to time in place of `true`.
  command: "python3 @/latency.py 100 true"
  data: ["@/latency.py"]
