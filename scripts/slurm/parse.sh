#!/usr/bin/env bash
# Parse a corpus as an array of SHARDS jobs, merge their graphs, and print the id of the last job.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 OUTPUT FILE_OR_OPTION_OF_PARSE ..." >&2; exit 2; }
source "$(dirname "$0")/settings.sh"
output=$(realpath -m "$1")
shards=$output.shards

id=$(submit "$shards" 1 --array "0-$((SHARDS - 1))" -- parse "$shards" "$SHARDS" "${@:2}")
submit "$shards" 0 -d "afterany:$id" -- merge "$shards" "$SHARDS" "$output"
