name: ranklint
description: Finds bugs in distributed training code, annotates the pull request and writes a job summary with what it changes in the training.
inputs:
  args:
    description: Paths and flags for `ranklint check`, quoted as in a shell.
    default: ""
  since:
    description: Report only what is new since this branch or commit. Empty reports everything.
    default: ${{ github.event.pull_request.base.sha }}
  explain:
    description: Paths and flags for `ranklint explain`, whose changes go into the summary. Empty leaves them out.
    default: .
  requirement:
    description: What pip installs, such as `ranklint[c]==0.1.0`. By default, this action's own source is built.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
outputs:
  findings:
    description: The number of findings.
    value: ${{ steps.check.outputs.findings }}
runs:
  using: composite
  steps:
    - name: Install ranklint
      shell: bash
      env:
        REQUIREMENT: ${{ inputs.requirement }}
      run: |
        python3 -m venv "$RUNNER_TEMP/ranklint"
        "$RUNNER_TEMP/ranklint/bin/pip" install --quiet "${REQUIREMENT:-${GITHUB_ACTION_PATH}[c]}"
    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        SINCE: ${{ inputs.since }}
      run: python3 "$GITHUB_ACTION_PATH/scripts/github_action.py" "$RUNNER_TEMP/ranklint/bin/ranklint" "$SINCE" "$ARGS"
    - name: Explain
      if: ${{ !cancelled() && inputs.since != '' && inputs.explain != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.explain }}
        SINCE: ${{ inputs.since }}
      # xargs splits the words as a shell would, and runs none of them.
      run: |
        recipes="$RUNNER_TEMP/ranklint-recipes.md"
        if xargs "$RUNNER_TEMP/ranklint/bin/ranklint" explain --since="$SINCE" --output-format=markdown \
          <<< "$ARGS" > "$recipes"; then
          { printf '\n## What changes in the training\n\n'; cat "$recipes"; } >> "$GITHUB_STEP_SUMMARY"
        else
          echo "::warning title=ranklint::ranklint explain failed, so the summary does not say what changes"
        fi
