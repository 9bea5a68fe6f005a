#!/usr/bin/env bash
# Chong's best model: BART-base, pretrained.
source "$(dirname "$0")/settings.sh"
source "$(dirname "$0")/../pipeline.sh"
