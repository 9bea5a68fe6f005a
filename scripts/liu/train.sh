#!/usr/bin/env bash
# Train one of the paper's models in stages, each on a mix such as silver+gold, and score each.
# After an interruption, the same command goes on. Runs in one folder share the stages they can.
set -euo pipefail
[[ $# -ge 5 && $1 =~ ^(word|char)$ && $2 =~ ^(lstm|transformer)$ ]] || {
    echo "usage: $0 word|char lstm|transformer RELEASE_FOLDER RUN_FOLDER STAGE ..." >&2; exit 2; }
notation=$1 model=$2 release=$3 data=$4/$1-bin stage=$4/$1-$2 start=()
source "$(dirname "$0")/settings.sh"
task=("$data" --user-dir fairseq_eds --task drs)

grep -qs '"splits"' "$data/prepared.json" ||
    fairseq-eds prepare --treebank "$release" --bart "$BART" --notation "$notation" --out "$data" \
        $PREPARE_OPTIONS
[[ -z $GLOVE || $notation == char ]] || start=(--glove "$GLOVE")

for mix in "${@:5}"; do
    stage=$stage/$mix subsets=${mix//+/,}
    if [[ ! -f $stage/trained ]]; then
        fairseq-train "${task[@]}" $shared ${!model} --train-subset "${subsets/gold/train}" \
            --max-epoch "$EPOCHS" --patience "$PATIENCE" --batch-size-valid 64 --max-tokens-valid 8000 \
            --save-dir "$stage" --no-epoch-checkpoints --tensorboard-logdir "$stage/curves" \
            "${start[@]}" $TRAIN_OPTIONS >&2
        touch "$stage/trained"
    fi
    # This takes the weights, and resets the optimiser and the schedule.
    start=(--finetune-from-model "$stage/checkpoint_best.pt")
    for split in $SPLITS; do
        if [[ ! -f $stage/$split.out ]]; then
            fairseq-generate "${task[@]}" --path "$stage/checkpoint_best.pt" --gen-subset "$split" \
                --beam "$BEAM" --max-tokens 4000 > "$stage/$split.partial"
            mv "$stage/$split.partial" "$stage/$split.out"
        fi
        echo "$stage, $split"
        fairseq-eds score "$data/$split.clauses" "$stage/$split.out"
    done
done
