name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # An init reaps the servers that tests kill, and bubblewrap makes namespaces.
      options: --init --privileged
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - scripts/test --werror --clang
          - scripts/test --werror --newest-libssh
          - packaging/check
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "*"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: ${{ matrix.command }}
      - if: matrix.command == 'packaging/check'
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build-packages
