# The settings of pipeline.sh. A variable that is already set keeps its value.

: "${BART:=facebook/bart-base}"  # a name on the hub, or a folder
: "${TASK:=eds}"                 # or drs
: "${NOTATION:=anchored}"
: "${ARCH:=anchored}"
: "${EPOCHS:=1}"
: "${MAX_TOKENS:=450}"           # subwords in a batch
: "${LR:=7e-4}"
: "${SAVE_EVERY:=500}"           # updates; about ten minutes on two cores
: "${VALIDATE_EVERY:=5000}"      # updates; the end of an epoch validates too
: "${CHECKPOINT:=best}"          # or last
: "${BEAM:=5}"
: "${SPLITS:=valid}"             # add "test" once, for a final figure
: "${PRESET:=default}"           # of the scores

# Further options for two of the commands. TRAIN_OPTIONS has the last word.
: "${PREPARE_OPTIONS:=}"
: "${RECIPE_OPTIONS:=}"
: "${TRAIN_OPTIONS:=}"
