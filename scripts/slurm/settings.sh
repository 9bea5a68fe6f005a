# Your cluster. A variable that is already set keeps its value, so export these or edit them here.

: "${ACCOUNT:=}" "${PARTITION:=}"     # by default, the cluster's own
: "${GPU_PARTITION:=$PARTITION}"
: "${NODES:=1}" "${WORKERS:=1}"       # for training; WORKERS are on each node
: "${GPUS:=1}"                        # for each worker or shard; 0 to use CPUs
: "${CPUS:=4}" "${MEMORY_MB:=4000}"   # for each worker, and for each of its CPUs
: "${TIME:=12:00:00}"                 # a job that needs longer is requeued
: "${NOTICE:=300}"                    # seconds before that limit at which it saves and stops
: "${SHARDS:=1}"                      # jobs that generate, parse or search side by side
: "${SBATCH_OPTIONS:=}"               # for every job

# Submit JOB (see job.sh) with its log in LOGS, and print its id. OPTIONS go to sbatch.
submit() { # LOGS NEEDS_GPUS OPTION ... -- JOB ARGUMENT ...
    local logs=$1 partition=$PARTITION options=() id
    if [[ $2 -gt 0 && $GPUS -gt 0 ]]; then
        partition=$GPU_PARTITION options=(--gres "gpu:$(($2 * GPUS))")
    fi
    shift 2
    while [[ $1 != -- ]]; do options+=("$1"); shift; done
    mkdir -p "$logs"
    id=$(sbatch --parsable --export ALL --job-name "$2" --output "${logs//%/%%}/%x-%j.log" \
        --open-mode append --requeue --kill-on-invalid-dep yes --time "$TIME" --signal "B:USR1@$NOTICE" \
        --cpus-per-task "$CPUS" --mem-per-cpu "$MEMORY_MB" ${ACCOUNT:+--account "$ACCOUNT"} \
        ${partition:+--partition "$partition"} "${options[@]}" $SBATCH_OPTIONS \
        "$scripts/slurm/job.sh" "$scripts" "${@:2}") || return
    echo "$2: job ${id%%;*}" >&2
    echo "${id%%;*}"
}

scripts=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
