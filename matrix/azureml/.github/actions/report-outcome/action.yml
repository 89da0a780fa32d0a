name: Report an example's outcome
description: Adds a line to the run's summary. Replace the step to feed a dashboard instead.
inputs:
  example: {description: The example's folder., required: true}
  failure: {description: The failure's class. Empty after a pass., default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        EXAMPLE: ${{ inputs.example }}
        OUTCOME: ${{ inputs.failure || 'passed' }}
      run: printf '    %s %s\n' "$EXAMPLE" "$OUTCOME" >> "$GITHUB_STEP_SUMMARY"
