name: lwstune
description: Fails a change that makes a kernel slower, or changes its output
branding:
  icon: activity
  color: blue

inputs:
  suite:
    description: The suite files, one on each line
    required: true
  db:
    description: The database that you ship. Without one, the default launches are judged
    default: ''
  against:
    description: The commit to compare with. By default the pull request's base, or the commit before the push
    default: ''
  args:
    description: More options for `lwstune bench`, quoted as in a shell
    default: ''
  label:
    description: Tells apart the comments of jobs that run the same suites, as in a matrix
    default: ''
  token:
    description: Writes the comment. With none, or one that may not, the verdict is only in the job's summary
    default: ${{ github.token }}
  working-directory:
    description: The folder of your checkout that the paths start from
    default: .
  program:
    description: An lwstune that is installed already. By default it is built from this action's source
    default: ''
  bazel-args:
    description: Options for that build, such as --disk_cache=DIR
    default: ''

outputs:
  outcome:
    description: One of passed, regression, no verdict and error
    value: ${{ steps.gate.outputs.outcome }}

# Inputs reach the scripts through the environment, so that no shell reads them as code.
runs:
  using: composite
  steps:
    - name: Install lwstune
      id: install
      shell: bash
      env:
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_BAZEL_ARGS: ${{ inputs.bazel-args }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"
    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_DB: ${{ inputs.db }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: python3 -B "$GITHUB_ACTION_PATH/packaging/action/gate.py"
