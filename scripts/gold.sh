# Find the gold graphs of a prepared split, and the metrics that suit them.

gold_file() { # DATA_FOLDER SPLIT
    local format
    for format in clauses sbn; do
        [[ ! -f $1/$2.$format ]] || { echo "$1/$2.$format"; return; }
    done
    echo "$1/$2.mrp"
}

metrics_of() { # GOLD_FILE
    [[ $1 == *.mrp ]] && echo edm smatch || echo counter
}
