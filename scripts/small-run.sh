#!/usr/bin/env bash
# Train seven systems on 1,200 batches of 8 short sentences each, and compare them.
# It takes some hours on two cores. After an interruption, the same command goes on.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 TREEBANK RUN_FOLDER" >&2; exit 2; }
treebank=$1 folder=$2 systems=()
budget="--max-update ${UPDATES:-1200} --batch-size 8 --warmup-updates 100 --decay-share 0.7
    --dropout 0.1 --disable-validation"

system() { # NAME NOTATION ARCHITECTURE LR [OPTION ...]
    systems+=("$1=$folder/$1/valid.out")
    [[ -f $folder/$1/valid.out ]] ||
        NOTATION=$2 ARCHITECTURE=$3 LR=$4 RECIPE_OPTIONS="$budget ${*:5}" \
        EPOCHS=1000 MAX_TOKENS=4096 SAVE_EVERY=150 DECODE_WITH=last SPLITS=valid \
        PREPARE_OPTIONS="--max-words 12 ${PIECES:-}" \
        "$(dirname "$0")/pipeline.sh" "$treebank" "$folder/$1" >&2
}

for notation in penman dfs bfs transition; do
    system $notation $notation eds_bart_base 1e-4
done
system anchored anchored anchored 7e-4
system scratch penman eds_bart_base 1e-4 --from-scratch ${SCRATCH_OPTIONS:-}
PIECES="--sentencepiece 4000" system lstm transition eds_lstm 2e-3

fairseq-eds compare "$folder/penman/data-bin/valid.mrp" "${systems[@]}" --preset chong
