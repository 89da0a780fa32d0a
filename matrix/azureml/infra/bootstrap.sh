#!/bin/sh
# The set-up that every example shares.
set -eu
az extension add --name ml --yes
az configure --defaults group=examples workspace=examples
az ml workspace show --output none
