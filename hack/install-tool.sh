#!/usr/bin/env bash
# Installs one pinned tool: from conda-forge where micromamba is present, else from its makers.
#
# Usage: install-tool.sh PREFIX/bin/TOOL VERSION
# For etcd and the Kubernetes binaries, VERSION is that of Kubernetes, and the Makefile also
# passes ETCD_VERSION and SETUP_ENVTEST_VERSION.
set -euo pipefail

target=${1:?usage: install-tool.sh PREFIX/bin/TOOL VERSION}
version=${2:?usage: install-tool.sh PREFIX/bin/TOOL VERSION}
tool=$(basename "$target")
bin=$(dirname "$target")

give_up() {
  echo "cannot install $tool $version: $*" >&2
  exit 1
}

from_conda_forge() {
  local prefix packages=("$tool=$version")
  prefix=$(dirname "$bin")
  case $tool in
    etcd | kube*) packages=("kubernetes-server=$version" "kubernetes-client=$version" "etcd=$ETCD_VERSION") ;;
    helm) packages=("kubernetes-helm=$version") ;;
  esac
  # micromamba refuses a folder that it did not make.
  [[ -d $prefix/conda-meta || ! -e $prefix ]] || give_up "remove $prefix and try again"
  echo "Installing ${packages[*]} from conda-forge."
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
}

from_setup_envtest() {
  local assets
  # envtest's archives exist for only some patch releases.
  assets=$(go run "sigs.k8s.io/controller-runtime/tools/setup-envtest@v$SETUP_ENVTEST_VERSION" \
    use "${version%.*}.x" --print path) ||
    give_up "install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds it"
  install -m 0755 "$assets/$tool" "$target"
}

from_kubernetes_release() {
  local os url sum
  os=$(go env GOHOSTOS)
  [[ $os == linux || $tool == kubectl ]] ||
    give_up "Kubernetes releases it for Linux only; install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds it"
  url=https://dl.k8s.io/release/v$version/bin/$os/$(go env GOHOSTARCH)/$tool
  if ! sum=$(curl -fsSL "$url.sha256") || ! curl -fsSL -o "$target.part" "$url"; then
    give_up "the download failed; install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds it"
  fi
  [[ $(openssl dgst -sha256 -r "$target.part") == "$sum "* ]] || give_up "$url does not match its checksum"
  chmod 0755 "$target.part"
  mv "$target.part" "$target"
}

from_makers() {
  mkdir -p "$bin"
  case $tool in
    etcd | kube-apiserver) from_setup_envtest ;;
    kube*) from_kubernetes_release ;;
    actionlint) GOBIN=$bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$version" ;;
    golangci-lint) GOBIN=$bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version" ;;
    helm) GOBIN=$bin go install "helm.sh/helm/v${version%%.*}/cmd/helm@v$version" ;;
    shellcheck) give_up "install micromamba, or install shellcheck yourself and pass SHELLCHECK=shellcheck to make" ;;
    *) give_up "install micromamba" ;;
  esac
}

if [[ -x $target ]]; then
  exit 0 # It came with another tool.
elif command -v micromamba >/dev/null; then
  from_conda_forge
else
  from_makers
fi
[[ -x $target ]] || give_up "its package did not bring $target"
