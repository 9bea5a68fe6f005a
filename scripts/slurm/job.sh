#!/usr/bin/env bash
# One job, as settings.sh submits it. One that runs as a step is requeued before the time limit.
set -euo pipefail
scripts=$1 job=$2
shift 2
shard=${SLURM_ARRAY_TASK_ID:-0}
trap : USR1  # A job that cannot save uses all its time.

# Run a command as a job step, and pass it the signal that the time is nearly up.
step() {
    local status=0 pid
    trap 'noticed=1; scancel --signal "$stop_signal" "$SLURM_JOB_ID"' USR1
    # Whoever sends this cancels or requeues the job. The step only needs time to save.
    trap 'ended=1' TERM
    srun --cpus-per-task "$SLURM_CPUS_PER_TASK" --kill-on-bad-exit "$@" &
    pid=$!
    # A trapped signal ends a wait early.
    while kill -0 $pid 2> /dev/null; do wait $pid || true; done
    wait $pid || status=$?
    if [[ $status != 0 && -z ${ended:-} && ($status == 75 || -n ${noticed:-}) ]]; then
        scontrol requeue "$SLURM_JOB_ID"
        sleep 60  # until SLURM ends this job, lest those that wait for it see a failure
    fi
    return $status
}

stop_signal=TERM
case $job in
    prepare | train | generate | score)
        run=$1
        source "$scripts/steps.sh" ;;&
    prepare) prepare "$2" ;;
    train) stop_signal=USR1; train step ;;
    generate)
        for split in $SPLITS; do
            generate "$split" "$run/$split.$shard.out" --num-shards "$2" --shard-id "$shard"
        done ;;
    score)
        for split in $SPLITS; do
            shards=()
            for ((n = 0; n < $2; n++)); do shards+=("$run/$split.$n.out"); done
            fairseq-eds merge "${shards[@]}" -o "$run/$split.out"
            score "$split" | tee "$run/$split.scores"
        done ;;
    search) step fairseq-eds search "$@" ;;
    # Status 1 may mean only that a sentence was refused. The merge says if a shard is unfinished.
    parse) step fairseq-eds parse --shard "$shard/$2" -o "$1/$shard" "${@:3}" ;;
    merge)
        shards=()
        for ((n = 0; n < $2; n++)); do shards+=("$1/$n"); done
        fairseq-eds merge "${shards[@]}" -o "$3" ;;
esac
