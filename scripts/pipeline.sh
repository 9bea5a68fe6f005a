#!/usr/bin/env bash
# From a treebank to scores. After an interruption, the same command goes on where it stopped.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 TREEBANK RUN_FOLDER" >&2; exit 2; }
treebank=$1 run=$2
source "$(dirname "${BASH_SOURCE[0]}")/settings.sh"
source "$(dirname "${BASH_SOURCE[0]}")/gold.sh"
task=("$run/data-bin" --user-dir fairseq_eds --task "$FRAMEWORK")

grep -qs '"splits"' "$run/data-bin/prepared.json" ||
    fairseq-eds prepare --treebank "$treebank" --bart "$BART" --out "$run/data-bin" \
        --notation "$NOTATION" $PREPARE_OPTIONS

fairseq-train "${task[@]}" --arch "$ARCHITECTURE" --save-dir "$run/checkpoints" \
    --max-epoch "$EPOCHS" --max-tokens "$MAX_TOKENS" --max-tokens-valid 4000 --lr "$LR" \
    --save-interval-updates "$SAVE_EVERY" --validate-interval-updates "$VALIDATE_EVERY" \
    --keep-interval-updates 1 --no-epoch-checkpoints --tensorboard-logdir "$run/curves" \
    $RECIPE_OPTIONS $TRAIN_OPTIONS >&2

for split in $SPLITS; do
    fairseq-generate "${task[@]}" --path "$run/checkpoints/checkpoint_$DECODE_WITH.pt" \
        --gen-subset "$split" --beam "$BEAM" --max-tokens 4000 > "$run/$split.partial"
    mv "$run/$split.partial" "$run/$split.out"
    gold=$(gold_file "$run/data-bin" "$split")
    for metric in $(metrics_of "$gold"); do
        fairseq-eds score "$gold" "$run/$split.out" --metric $metric --preset "$PRESET"
    done
done
