#!/usr/bin/env bash
# The paper's search, for BART-base from scratch. Options for the search go in SEARCH_OPTIONS.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 DATA_FOLDER SEARCH_FOLDER" >&2; exit 2; }
START_OPTION=--from-scratch
source "$(dirname "$0")/settings.sh"

fairseq-eds search --out "$2" ${SEARCH_OPTIONS:-} -- "$1" --arch "$ARCHITECTURE" --max-epoch "$EPOCHS" \
    --max-tokens "$MAX_TOKENS" $RECIPE_OPTIONS ${TRAIN_OPTIONS:-}
