#!/usr/bin/env bash
# Submit scripts/pipeline.sh's steps as dependent jobs, and print the id of the last.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 TREEBANK RUN_FOLDER" >&2; exit 2; }
source "$(dirname "$0")/settings.sh"
treebank=$(realpath -e "$1") run=$(realpath -m "$2")

id=$(submit "$run/logs" 0 -- prepare "$run" "$treebank")
id=$(submit "$run/logs" "$WORKERS" -d "afterok:$id" --nodes "$NODES" --ntasks-per-node "$WORKERS" -- train "$run")
id=$(submit "$run/logs" 1 -d "afterok:$id" --array "0-$((SHARDS - 1))" -- generate "$run" "$SHARDS")
submit "$run/logs" 0 -d "afterok:$id" -- score "$run" "$SHARDS"
