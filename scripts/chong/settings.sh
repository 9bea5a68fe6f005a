# What the five models of Chong (2022) share. A variable that is already set keeps its value.

: "${NOTATION:=penman}" "${ARCHITECTURE:=eds_bart_base}" "${PRESET:=chong}"
: "${EPOCHS:=30}" "${LR:=5e-5}" "${DROPOUT:=0.25}" "${ACCUMULATE:=10}" "${START_OPTION:=}"
# The size of a batch and the linear decay are our choices.
: "${BATCH:=8}" "${MAX_TOKENS:=$((BATCH * 512))}" "${VALIDATE_EVERY:=1000000}"

RECIPE_OPTIONS="$START_OPTION --full-softmax --batch-size $BATCH --batch-size-valid 128
    --update-freq $ACCUMULATE --dropout $DROPOUT --betas 0.9 0.999 --weight-decay 0.004
    --warmup-updates 0 --decay-share 1"
