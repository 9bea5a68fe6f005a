#!/usr/bin/env bash
# Get the English Resource Grammar's treebank, and the two word lists that prepare reads.
set -euo pipefail
[[ $# == 1 ]] || { echo "usage: [ERG_URL=...] [ERG_TAG=...] $0 FOLDER" >&2; exit 2; }
folder=${1%/} url=${ERG_URL:-https://github.com/delph-in/erg.git} tag=${ERG_TAG:-2025}
fail() { echo "$(basename "$0"): $1" >&2; exit 1; }

if [[ -d $folder/tsdb/gold ]]; then
    echo "$folder has a treebank already" >&2
    exit 0
fi
[[ ! -e $folder || -z $(ls -A -- "$folder") ]] || fail "$folder is not empty, and has no treebank"

# The folder appears only once it is whole.
mkdir -p -- "$(dirname -- "$folder")"
partial=$(mktemp -d -- "$folder.partial-XXXXXX")
trap 'rm -rf -- "$partial"' EXIT
git -c advice.detachedHead=false clone --quiet --depth 1 --filter=blob:none --no-checkout \
    --branch "$tag" -- "$url" "$partial/erg" || fail "cannot get the tag $tag from $url"
git -C "$partial/erg" sparse-checkout set tsdb/gold etc
git -C "$partial/erg" checkout --quiet
[[ -d $partial/erg/tsdb/gold ]] || fail "$url has no tsdb/gold at the tag $tag"
[[ ! -d $folder ]] || rmdir -- "$folder"
mv -- "$partial/erg" "$folder"
