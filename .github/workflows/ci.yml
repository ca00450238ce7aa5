name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # The scripts install Debian 12's packages.
      image: debian:bookworm
      # The tests check that no process is left behind, so something must reap orphans.
      options: --init
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    steps:
      - name: Make room for the frameworks
        run: rm -rf /unused/android/* /unused/dotnet/*
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: logs
          path: build/logs/*.log

  # The tests compile and lint files in batches, where one file's includes serve the next.
  each-file-alone:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: debian:bookworm
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: scripts/tidy --each

  # Debian 12 has no actionlint, so scripts/lint leaves this check out in the first job.
  actionlint:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: docker://rhysd/actionlint:1.7.12
