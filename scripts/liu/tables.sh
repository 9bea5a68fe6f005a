#!/usr/bin/env bash
# Every row of the tables of Liu, Cohen and Lapata (2019), from release 2.2.0 with silver and bronze.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 RELEASE_FOLDER RUN_FOLDER" >&2; exit 2; }
train=$(dirname "$0")/train.sh

for notation in char word; do
    for model in lstm transformer; do
        "$train" $notation $model "$1" "$2" silver+gold gold
    done
done
"$train" word transformer "$1" "$2" bronze+silver+gold gold
"$train" word transformer "$1" "$2" bronze+silver+gold silver+gold gold
