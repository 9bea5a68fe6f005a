#!/usr/bin/env bash
# BART-large from scratch.
ARCH=eds_bart_large START=--from-scratch
source "$(dirname "$0")/settings.sh"
source "$(dirname "$0")/../pipeline.sh"
