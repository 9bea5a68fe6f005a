#!/usr/bin/env bash
# Parse prepared splits from raw text, and score them. Options for parse go in PARSE_OPTIONS.
set -euo pipefail
[[ $# -ge 3 ]] || { echo "usage: $0 DATA_FOLDER OUTPUT_FOLDER SPLIT ..." >&2; exit 2; }
data=$1 out=$2
[[ ! $out -ef $data ]] || { echo "$0: the output would overwrite the gold graphs" >&2; exit 2; }
mkdir -p "$out"

for split in "${@:3}"; do
    echo "$split"
    fairseq-eds parse "$data/$split.txt" --to mrp --confidence -o "$out/$split.mrp" ${PARSE_OPTIONS:-}
    for metric in edm smatch; do
        fairseq-eds score "$data/$split.mrp" "$out/$split.mrp" --metric $metric
    done
done
