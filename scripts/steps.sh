# The steps from a treebank to scores, for a run in the folder $run. Each can be run again.

source "$(dirname "${BASH_SOURCE[0]}")/settings.sh"
source "$(dirname "${BASH_SOURCE[0]}")/gold.sh"
task=("$run/data-bin" --user-dir fairseq_eds --task "$FRAMEWORK")

prepare() { # TREEBANK
    grep -qs '"splits"' "$run/data-bin/prepared.json" ||
        fairseq-eds prepare --treebank "$1" --bart "$BART" --out "$run/data-bin" \
            --notation "$NOTATION" $PREPARE_OPTIONS
}

train() { # [LAUNCHER ...]
    "$@" fairseq-train "${task[@]}" --arch "$ARCHITECTURE" --save-dir "$run/checkpoints" \
        --max-epoch "$EPOCHS" --max-tokens "$MAX_TOKENS" --max-tokens-valid 4000 --lr "$LR" \
        --save-interval-updates "$SAVE_EVERY" --validate-interval-updates "$VALIDATE_EVERY" \
        --keep-interval-updates 1 --no-epoch-checkpoints --tensorboard-logdir "$run/curves" \
        $RECIPE_OPTIONS $TRAIN_OPTIONS >&2
}

generate() { # SPLIT OUTPUT [OPTION ...]
    fairseq-generate "${task[@]}" --path "$run/checkpoints/checkpoint_$DECODE_WITH.pt" \
        --gen-subset "$1" --beam "$BEAM" --max-tokens 12000 "${@:3}" > "$2.partial"
    mv "$2.partial" "$2"
}

score() { # SPLIT
    local gold metric
    gold=$(gold_file "$run/data-bin" "$1")
    for metric in $(metrics_of "$gold"); do
        fairseq-eds score "$gold" "$run/$1.out" --metric $metric --preset "$PRESET"
    done
}
