#!/usr/bin/env bash
# Train and export eds-en: one epoch on DeepBank, on with the rest of Redwoods beside it,
# and on again once the encoder is pruned.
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

[[ -e pruned.safetensors ]] ||
    fairseq-eds prune all/checkpoints/checkpoint_last.pt all/data-bin --keep 0.38 -o pruned.safetensors

fairseq-train all/data-bin --user-dir fairseq_eds --task eds --arch anchored --save-dir pruned \
    --warm-start pruned.safetensors --max-update 5000 --max-tokens 600 --lr 6e-4 --seed 2 \
    --pretrained-lr-scale 0.25 --decay-share 0.8 --dropout 0.05 --caseless-rate 0.12 --stopless-rate 0.08 \
    --save-interval-updates 600 --keep-interval-updates 1 --no-epoch-checkpoints --disable-validation >&2

fairseq-eds export pruned/checkpoint_last.pt -o eds-en.safetensors
