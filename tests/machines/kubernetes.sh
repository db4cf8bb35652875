#!/bin/sh
# Runs the tests of the Kubernetes back end on a real one-node cluster, in a network namespace of its own.
# As root on Debian 12, after `./install.sh test`. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/../.."
DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends containerd containernetworking-plugins docker-registry > /dev/null
node=${GIT_SANDBOX_TEST_STATE:-/var/tmp/git-sandbox-tests}/kubernetes-node
[ -d "$node/bin" ] || micromamba create -y -q -p "$node" -c conda-forge kubernetes-node=1.34 > /dev/null
PYTHONDONTWRITEBYTECODE=1 exec /usr/bin/python3 -m pytest -p no:cacheprovider -q tests/machines/test_kubernetes.py "$@"
