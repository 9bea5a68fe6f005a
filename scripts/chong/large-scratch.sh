#!/usr/bin/env bash
# BART-large from scratch.
ARCHITECTURE=eds_bart_large START_OPTION=--from-scratch
source "$(dirname "$0")/settings.sh"
source "$(dirname "$0")/../pipeline.sh"
