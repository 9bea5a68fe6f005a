# The two models of Liu, Cohen and Lapata (2019). A variable that is already set keeps its value.

: "${EPOCHS:=50}"    # at most, in each stage
: "${PATIENCE:=5}"   # validations without a gain that end a stage
: "${GLOVE:=}"       # a file of 300-dimensional vectors; without one, they begin at random
: "${BEAM:=5}" "${SPLITS=valid}" "${BART:=facebook/bart-base}"
: "${PREPARE_OPTIONS:=}" "${TRAIN_OPTIONS:=}"

shared="--dropout 0.2 --clip-norm 5"
# The rate holds for 5,000 steps: 4,000 of "warm-up" at the full rate, and one period.
lstm="--arch drs_lstm --batch-size 12 --sentence-avg --optimizer sgd --lr 0.7 --lr-scheduler step
    --warmup-updates 4000 --warmup-init-lr 0.7 --lr-deacy-period 1000 --lr-decay 0.7"
# The warm-up and the decay are our choices.
transformer="--arch drs_transformer --max-tokens 512 --lr 0.001 --weight-decay 0 --warmup-updates 400"
