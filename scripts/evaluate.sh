#!/usr/bin/env bash
# Parse prepared splits from raw text, and score them. Options for parse go in PARSE_OPTIONS.
set -euo pipefail
[[ $# -ge 3 ]] || { echo "usage: $0 DATA_FOLDER OUTPUT_FOLDER SPLIT ..." >&2; exit 2; }
data=$1 out=$2
[[ ! $out -ef $data ]] || { echo "$0: the output would overwrite the gold graphs" >&2; exit 2; }
source "$(dirname "$0")/gold.sh"
mkdir -p "$out"

for split in "${@:3}"; do
    echo "$split"
    gold=$(gold_file "$data" "$split")
    format=${gold##*.}
    [[ $format == mrp ]] && confidence=--confidence || confidence=
    fairseq-eds parse "$data/$split.txt" --to $format $confidence -o "$out/$split.$format" ${PARSE_OPTIONS:-}
    for metric in $(metrics_of "$gold"); do
        fairseq-eds score "$gold" "$out/$split.$format" --metric $metric
    done
done
