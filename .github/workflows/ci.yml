name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # The tests start container engines of their own, whose storage cannot be on an overlay.
      options: --privileged --volume /var/tmp --volume /var/lib/containers
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global safe.directory '*' && .ci/run
  ubuntu:
    # As an ordinary user, on cgroup v2, with the runner's Docker.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # The tests bootstrap their base image, for which Ubuntu's AppArmor would refuse a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ./install.sh test
  macos:
    # These runners cannot start a VM, so there is no engine.
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: ./install.sh program
      - name: Snapshot, review and revert
        run: |
          export PATH=$HOME/.local/bin:$PATH
          git sandbox snapshot
          echo make > .Envrc
          rm README.md
          git sandbox show | grep 'runs on host'
          git sandbox revert --yes
          test -z "$(git status --porcelain)"
