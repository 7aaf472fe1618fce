name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init # some tests wait for orphans to be reaped
    timeout-minutes: 90
    steps:
      # Without git, the checkout would have no history for the linters and the release check.
      - run: |
          apt-get update
          apt-get install --yes ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # for the linters that Debian lacks
        with:
          init-shell: none
      - run: .ci/run
