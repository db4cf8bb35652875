#!/bin/sh
# Prints "TOOL URL [LABEL]" for each place that a package manager is set to fetch from.
# shellcheck disable=SC2016 # apt expands these itself
apt-get indextargets --format 'apt $(REPO_URI) $(LABEL)' 2>/dev/null
echo "npm $(npm config get registry 2>/dev/null)"
echo "pip ${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null)}"
