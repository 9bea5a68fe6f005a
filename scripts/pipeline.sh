#!/usr/bin/env bash
# From a treebank to scores. After an interruption, the same command goes on where it stopped.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 TREEBANK RUN_FOLDER" >&2; exit 2; }
run=$2
source "$(dirname "${BASH_SOURCE[0]}")/steps.sh"

prepare "$1"
train
for split in $SPLITS; do
    generate "$split" "$run/$split.out"
    score "$split"
done
