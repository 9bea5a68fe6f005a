#!/usr/bin/env bash
# BART-large, pretrained.
ARCHITECTURE=eds_bart_large
source "$(dirname "$0")/settings.sh"
source "$(dirname "$0")/../pipeline.sh"
