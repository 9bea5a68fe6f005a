#!/usr/bin/env bash
# Train and export drs-en: from eds-en, nine epochs on the gold of release 2.2.0.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 RELEASE_FOLDER RUN_FOLDER" >&2; exit 2; }

FRAMEWORK=drs EPOCHS=9 MAX_TOKENS=250 LR=1e-3 DECODE_WITH=last \
RECIPE_OPTIONS="--warm-start eds-en --pretrained-lr-scale 0.08 --warmup-updates 60 --decay-share 0.8
    --dropout 0.1 --caseless-rate 0.05 --stopless-rate 0.05 --validate-interval 3" \
    "$(dirname "$0")/pipeline.sh" "$1" "$2"

fairseq-eds export "$2/checkpoints/checkpoint_last.pt" -o "$2/drs-en.safetensors"
