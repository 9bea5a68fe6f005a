#!/usr/bin/env bash
# Train and export drs-en: from eds-en, nine epochs on the gold of release 2.2.0, then self-training.
# START names another model to begin from. drs-en began from unpruned.safetensors of eds-en.sh.
set -euo pipefail
[[ $# == 3 ]] || { echo "usage: $0 RELEASE_FOLDER SENTENCES RUN_FOLDER" >&2; exit 2; }
scripts=$(dirname "$0") release=$1 sentences=$2 run=$3

FRAMEWORK=drs EPOCHS=9 MAX_TOKENS=250 LR=1e-3 DECODE_WITH=last \
RECIPE_OPTIONS="--warm-start ${START:-eds-en} --pretrained-lr-scale 0.08 --warmup-updates 60 --decay-share 0.8
    --dropout 0.1 --caseless-rate 0.05 --stopless-rate 0.05 --validate-interval 3" \
    "$scripts/pipeline.sh" "$release" "$run/teacher"

"$scripts/self-train.sh" "$run/teacher/checkpoints/checkpoint_last.pt" "$sentences" "$release" "$run"
fairseq-eds export "$run/gold/checkpoints/checkpoint_last.pt" -o "$run/drs-en.safetensors"
