# A tag such as v1.2.3 publishes to this repository's own packages and releases.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/setup-buildx-action@v3
      # The catalog's build runs opm, which the other architecture needs emulation for.
      - uses: docker/setup-qemu-action@v3

      - name: Name the images
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          {
            echo "VERSION=${GITHUB_REF_NAME#v}"
            echo "IMG=$repository:$GITHUB_REF_NAME"
            echo "BUNDLE_IMG=$repository-bundle:$GITHUB_REF_NAME"
            echo "CATALOG_IMG=$repository-catalog:$GITHUB_REF_NAME"
            echo "CHART_REGISTRY=oci://${repository%/*}/charts"
          } >>"$GITHUB_ENV"

      - name: Push the operator for amd64 and arm64
        run: make docker-buildx

      - name: Write the installers and the bundle, with the operator's digest
        run: |
          digest=$(docker buildx imagetools inspect "$IMG" --format '{{json .Manifest}}' | jq --exit-status --raw-output .digest)
          make installer bundle "IMG=${IMG%:*}@$digest"
          tar --create --gzip --file dist/bundle.tar.gz bundle bundle.Dockerfile catalog

      - name: Push the bundle and the catalog
        run: |
          make bundle-build bundle-push
          docker buildx build --platform linux/amd64,linux/arm64 --push --tag "$CATALOG_IMG" catalog

      # Helm takes its credentials from Docker's login.
      - name: Push the chart
        run: make chart-push

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--verify-tag --generate-notes)
          if [[ $VERSION == *-* ]]; then
            flags+=(--prerelease)
          fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" \
            dist/install.yaml dist/agent.yaml dist/bundle.tar.gz "dist/argo-rollouts-manager-$VERSION.tgz"
