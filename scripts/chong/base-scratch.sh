#!/usr/bin/env bash
# BART-base from scratch.
START_OPTION=--from-scratch
source "$(dirname "$0")/settings.sh"
source "$(dirname "$0")/../pipeline.sh"
