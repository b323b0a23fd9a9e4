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
  arm:
    name: Arm Linux
    runs-on: ubuntu-24.04-arm
    container:
      image: debian:12
      options: --init --privileged
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "*"
      # Before micromamba is there, as conda-forge lacks the S3 servers for Arm.
      - run: scripts/test --werror
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: packaging/build tarball
      - uses: actions/upload-artifact@v4
        with:
          name: arm-tarball
          path: build-packages
  macos:
    name: macOS
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # With the system's own bash, as a user has it.
      - run: /bin/bash scripts/test --werror
      - run: /bin/bash scripts/run --version
      - run: /bin/bash packaging/build homebrew
      - run: |
          brew tap-new --no-git local/stage
          cp build-packages/stage.rb "$(brew --repository local/stage)/Formula/"
          brew install local/stage/stage
          brew test local/stage/stage
