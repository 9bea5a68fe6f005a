#!/usr/bin/env bash
# Train and export eds-en: one epoch on DeepBank, then on with the rest of Redwoods beside it.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 TREEBANK RUN_FOLDER" >&2; exit 2; }
treebank=$(realpath "$1") pipeline=$(realpath "$(dirname "$0")/pipeline.sh")
mkdir -p "$2" && cd "$2"

"$pipeline" "$treebank" deepbank

# sh-spband-r has the sentences of sh-spec.
PREPARE_OPTIONS="--all-domains --skip sh-spband-r" \
EPOCHS=2 MAX_TOKENS=600 LR=6e-4 SAVE_EVERY=400 \
TRAIN_OPTIONS="--warm-start deepbank/checkpoints/checkpoint_last.pt --max-update 3000
    --decay-share 0.8 --dropout 0.05 --caseless-rate 0.12 --stopless-rate 0.08
    --validate-interval 2" \
    "$pipeline" "$treebank" all

fairseq-eds export all/checkpoints/checkpoint_last.pt -o eds-en.safetensors
