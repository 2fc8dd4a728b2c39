name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade test builds the last release.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache-dependency-path: "**/go.sum"
      - name: Run every check
        # The end-to-end cluster needs root. HOME is kept for Go's caches.
        run: sudo --preserve-env=HOME env "PATH=$PATH" .ci/run
      - name: Take back the files that root wrote
        if: always()
        run: sudo chown --recursive "$USER" . "$(go env GOCACHE)" "$(go env GOPATH)"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: cluster-logs
          path: bin/e2e/logs
          if-no-files-found: ignore

  dockerfile:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make docker-build IMG=argo-rollouts-manager:ci
      - run: docker run --rm argo-rollouts-manager:ci version
