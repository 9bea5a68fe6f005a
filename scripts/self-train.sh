#!/usr/bin/env bash
# Train a DRS model on from its own surest parses of plain text, beside gold, and then on gold alone.
set -euo pipefail
[[ $# == 4 ]] || { echo "usage: $0 CHECKPOINT SENTENCES RELEASE_FOLDER RUN_FOLDER" >&2; exit 2; }
scripts=$(realpath "$(dirname "$0")") teacher=$(realpath "$1") sentences=$(realpath "$2") release=$(realpath "$3")
mkdir -p "$4" && cd "$4"
ln -sf "$teacher" teacher.pt

if [[ ! -f silver.clauses ]]; then
    python "$scripts/confident.py" teacher.pt "$sentences" ${SELECT_OPTIONS:-} > silver.partial
    mv silver.partial silver.clauses
fi
export FRAMEWORK=drs MAX_TOKENS=${MAX_TOKENS:-400} DECODE_WITH=last PREPARE_OPTIONS="--silver silver.clauses"
shared="--pretrained-lr-scale 0.08 --dropout 0.15 --warmup-updates 20 --caseless-rate 0.05 --stopless-rate 0.05"
LR=6e-4 RECIPE_OPTIONS="$shared --warm-start teacher.pt --train-subset train,silver" \
    "$scripts/pipeline.sh" "$release" mixed
LR=3e-4 RECIPE_OPTIONS="$shared --warm-start mixed/checkpoints/checkpoint_last.pt" \
    "$scripts/pipeline.sh" "$release" gold
