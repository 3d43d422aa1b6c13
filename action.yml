name: Falsum
description: Gate a retrieval run, compare it with a baseline, hold a critic or a rate of bad answers to a bar, and write the job's summary.
branding:
  icon: check-circle
  color: gray-dark

inputs:
  qrels:
    description: The judgements, in any form that `falsum gate` reads. Give these and `run`, or `table`, or both.
  run:
    description: The run, as PATH or NAME=PATH.
  baseline:
    description: A run to compare it with. Without one, only the gate runs.
  measure:
    description: One measure.
    default: nDCG@10
  require:
    description: What the comparison must show (better, not-worse or equivalent). Without it, the comparison is only reported.
  margin:
    description: The smallest difference that matters. not-worse and equivalent need it.
  on-inconclusive:
    description: Whether the step should pass or fail when the data can't tell.
    default: fail
  flags:
    description: More flags for `gate` and `compare`, such as --doc-id '^[^#]+'. They are split into words, and never expanded.
  gate-flags:
    description: More flags for `falsum gate`, such as --pool-size 8841823.
  compare-flags:
    description: More flags for `falsum compare`, such as --test t.
  table:
    description: A table with a critic's scores on each row, and labels on some.
  critic:
    description: The column of scores.
  calibrate-min:
    description: The bars that the critic must clear, such as auroc=0.75,recall=0.6.
  estimate-max:
    description: The highest rate of bad answers that passes, such as 0.1.
  table-flags:
    description: More flags for `calibrate` and `estimate`, such as --label verdict --stop-label bad.
  calibrate-flags:
    description: More flags for `falsum calibrate`, such as --max ece=0.1.
  estimate-flags:
    description: More flags for `falsum estimate`, such as --by topic.

outputs:
  verdict:
    description: PASS, INCONCLUSIVE or FAIL, whichever is the worst of the verdicts below.
    value: ${{ steps.check.outputs.verdict }}
  gate:
    description: The gate's verdict.
    value: ${{ steps.check.outputs.gate }}
  score:
    description: The run's mean.
    value: ${{ steps.check.outputs.score }}
  comparison:
    description: HIT, UNDER-NS, MISS or WORSE. Empty without a baseline.
    value: ${{ steps.check.outputs.comparison }}
  difference:
    description: The run's mean less the baseline's. Empty without a baseline.
    value: ${{ steps.check.outputs.difference }}
  requirement:
    description: PASS, INCONCLUSIVE or FAIL. Empty without `require`.
    value: ${{ steps.check.outputs.requirement }}
  calibration:
    description: PASS, INCONCLUSIVE or FAIL. Empty without `calibrate-min`.
    value: ${{ steps.check.outputs.calibration }}
  estimate:
    description: PASS, INCONCLUSIVE or FAIL. Empty without `estimate-max`.
    value: ${{ steps.check.outputs.estimate }}
  rate:
    description: The estimated rate of bad answers. Empty without `estimate-max`.
    value: ${{ steps.check.outputs.rate }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/scripts/github_action.py"
      # Inputs reach the script only as variables, so no value can become shell code.
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_QRELS: ${{ inputs.qrels }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_MEASURE: ${{ inputs.measure }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_MARGIN: ${{ inputs.margin }}
        INPUT_ON_INCONCLUSIVE: ${{ inputs.on-inconclusive }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_GATE_FLAGS: ${{ inputs.gate-flags }}
        INPUT_COMPARE_FLAGS: ${{ inputs.compare-flags }}
        INPUT_TABLE: ${{ inputs.table }}
        INPUT_CRITIC: ${{ inputs.critic }}
        INPUT_CALIBRATE_MIN: ${{ inputs.calibrate-min }}
        INPUT_ESTIMATE_MAX: ${{ inputs.estimate-max }}
        INPUT_TABLE_FLAGS: ${{ inputs.table-flags }}
        INPUT_CALIBRATE_FLAGS: ${{ inputs.calibrate-flags }}
        INPUT_ESTIMATE_FLAGS: ${{ inputs.estimate-flags }}
