#!/usr/bin/env bash
# Run fairseq-eds search as an array of SHARDS jobs that share the trials, and print its id.
set -euo pipefail
[[ $# -ge 3 ]] || { echo "usage: $0 FOLDER [OPTION_OF_SEARCH ...] -- DATA OPTION ..." >&2; exit 2; }
source "$(dirname "$0")/settings.sh"
folder=$(realpath -m "$1")

submit "$folder.logs" 1 --array "0-$((SHARDS - 1))" -- search --out "$folder" "${@:2}"
