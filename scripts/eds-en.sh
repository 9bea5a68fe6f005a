#!/usr/bin/env bash
# Train and export eds-en: on DeepBank, then with the rest of Redwoods beside it, and then made smaller.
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

fairseq-eds export all/checkpoints/checkpoint_last.pt -o unpruned.safetensors
[[ -f pruned.safetensors ]] ||
    fairseq-eds prune unpruned.safetensors all/data-bin --keep 0.55 -o pruned.safetensors

train() {
    fairseq-train --user-dir fairseq_eds --task eds --arch anchored --max-tokens 600 --seed 3 \
        --decay-share 0.8 --dropout 0.05 --caseless-rate 0.12 --stopless-rate 0.08 \
        --save-interval-updates 500 --keep-interval-updates 1 --no-epoch-checkpoints --disable-validation "$@"
}

train all/data-bin --warm-start pruned.safetensors --save-dir pruned --max-update 3200 --lr 5e-4

# Short sentences are few of the words, and after pruning the plainest were misread.
fairseq-eds prepare --train all/data-bin/train.mrp --dev all/data-bin/valid.mrp --max-words 8 --out short-bin
cp all/data-bin/resources.json short-bin  # The model keeps the labels and lexicon of all sentences.
train short-bin --warm-start pruned/checkpoint_last.pt --save-dir short --max-epoch 1 --lr 1e-4 \
    --warmup-updates 20 --address-rate 0.4

fairseq-eds export short/checkpoint_last.pt -o wide.safetensors
train all/data-bin --warm-start wide.safetensors --save-dir narrow --freeze-encoder --decoder-layers 1 \
    --decoder-embed-dim 256 --decoder-attention-heads 4 --decoder-ffn-embed-dim 768 \
    --max-tokens 1000 --max-epoch 5 --lr 1e-3 --warmup-updates 100 --decay-share 0.7 --dropout 0.1 --address-rate 0.02

fairseq-eds export narrow/checkpoint_last.pt -o eds-en.safetensors
