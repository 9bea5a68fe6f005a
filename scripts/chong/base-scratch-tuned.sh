#!/usr/bin/env bash
# BART-base from scratch, with what the paper's search chose.
START_OPTION=--from-scratch DROPOUT=0.05 ACCUMULATE=1
source "$(dirname "$0")/settings.sh"
source "$(dirname "$0")/../pipeline.sh"
