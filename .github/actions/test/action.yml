name: mcp-verdict
description: Tests an MCP server, compares its tools with the base branch, and writes the job summary

inputs:
  working-directory:
    description: The folder in which `mcp-verdict init` was run
    default: .
  arguments:
    description: More words for `cargo test` or `mcp-verdict run`, as a shell reads them
    default: ""
  tools:
    description: The committed tool list. By default verdict/tools.json in a crate, and else tools.json
    default: ""
  base:
    description: The branch to compare the tools with. With none, they are not compared
    default: ${{ github.base_ref }}
  allow:
    description: Breaks that are meant, as for `diff --allow`
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_TOOLS: ${{ inputs.tools }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ALLOW: ${{ inputs.allow }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
