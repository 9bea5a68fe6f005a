# The settings of pipeline.sh. A variable that is already set keeps its value.

: "${FRAMEWORK:=eds}"            # or drs
: "${NOTATION:=anchored}"
: "${ARCHITECTURE:=anchored}"
: "${BART:=facebook/bart-base}"  # a name on the hub, or a folder
: "${EPOCHS:=1}"
: "${MAX_TOKENS:=450}"           # subwords in a batch
: "${LR:=7e-4}"
: "${SAVE_EVERY:=500}"           # updates; about ten minutes on two cores
: "${VALIDATE_EVERY:=5000}"      # updates; the end of an epoch validates too
: "${DECODE_WITH:=best}"         # checkpoint; or last
: "${BEAM:=5}"
: "${SPLITS:=valid}"             # add "test" once, for a final figure
: "${PRESET:=default}"           # of the scores

# Further options for two of the commands. TRAIN_OPTIONS has the last word.
: "${PREPARE_OPTIONS:=}"
: "${RECIPE_OPTIONS:=}"
: "${TRAIN_OPTIONS:=}"
