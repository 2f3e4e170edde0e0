#!/usr/bin/env bash
# Runs the tests and the diff, and adds both reports to the job summary. It fails if either does.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
arguments=()
eval "arguments=(${INPUT_ARGUMENTS:-})"
tools=${INPUT_TOOLS:-$([ -f verdict/Cargo.toml ] && echo verdict/tools.json || echo tools.json)}

# The project's own version comes first. Without one, it is built from this action's checkout.
PATH=$PWD/node_modules/.bin:$PWD/.venv/bin:$PATH:$work/bin
verdict() {
  command -v mcp-verdict >/dev/null ||
    cargo install --quiet --locked --root "$work" --path "$(dirname "$0")/../../../harness/cli" >&2 || return 2
  mcp-verdict "$@"
}

run_tests() {
  local folder
  folder=$(dirname "$tools")
  if [ -f "$folder/Cargo.toml" ] && [ "$folder" != . ]; then
    # `init` names the test after its folder.
    folder=${folder##*/}
    MCP_VERDICT_MARKDOWN=$work/tests.md cargo test --test "${folder//-/_}" ${arguments[@]+"${arguments[@]}"}
  else
    verdict run --markdown "$work/tests.md" ${arguments[@]+"${arguments[@]}"}
  fi
}

compare_tools() {
  local depth=()
  # In a full clone, a depth would cut the history off for the steps that follow.
  [ "$(git rev-parse --is-shallow-repository)" = false ] || depth=(--depth=1)
  git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} origin -- "$INPUT_BASE" || return 2
  if git show "FETCH_HEAD:./$tools" >"$work/base.json" 2>/dev/null; then
    verdict diff "$work/base.json" "$tools" --markdown --allow="${INPUT_ALLOW:-}" | tee "$work/diff.md"
  else
    echo "The base branch has no tool list yet, so nothing is compared." | tee "$work/diff.md"
  fi
}

summarise() {
  if [ -s "$work/$1" ]; then cat "$work/$1"; else echo "### mcp-verdict: $2 could not be run. The log says why"; fi
  echo
} >>"$GITHUB_STEP_SUMMARY"

status=0
run_tests || status=1
summarise tests.md "the tests"
if [ -n "${INPUT_BASE:-}" ]; then
  compare_tools || status=1
  summarise diff.md "the diff"
fi
exit $status
