# The operator's image, and the architecture that it is built for.
IMG ?= controller:latest
ARCH ?= $(shell go env GOHOSTARCH)
# What "manager version" and the image's labels say.
VERSION ?= 0.2.0
COMMIT ?= $(shell git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null)
# Where image and installer write.
DIST ?= dist
CONTAINER_TOOL ?= docker
FUZZTIME ?= 5s
# The specs of controllers/ are spread over processes. Each has its own control plane, and keeps about one core busy.
PROCS ?= 2
# make lint runs vet's checks. Here they would analyse every dependency again.
TEST_FLAGS ?= --vet=off
# Go's test cache cannot see what a test's subprocess reads, such as kustomize in config/.
GO_TEST = go test $(TEST_FLAGS) --count 1 --timeout 30m
SPECS = go tool ginkgo $(TEST_FLAGS) --procs $(PROCS) --fail-on-empty $(if $(FOCUS),--focus "$$FOCUS")
# The specs of controllers/ are left out, because the operator that they test is another process.
RACE_TEST = CGO_ENABLED=1 $(GO_TEST) --race --skip '^TestControllers$$'
# These are the packages that import a means of synchronisation, a work queue or an informer.
CONCURRENT_PACKAGES = $(shell go list -f '{{.ImportPath}} {{join .Imports " "}} ' ./internal/... ./controllers/... | \
	grep -E ' (sync|sync/atomic|[^ ]*/(errgroup|workqueue|tools/cache)) ' | cut -d ' ' -f 1)

KUBERNETES_VERSION := 1.34.3
ETCD_VERSION := 3.4.16
SETUP_ENVTEST_VERSION := 0.25.3
GOLANGCI_LINT_VERSION := 2.12.2
SHELLCHECK_VERSION := 0.11.0
ACTIONLINT_VERSION := 1.7.12
HELM3_VERSION := 3.19.0
HELM4_VERSION := 4.2.0
# The commit of the last release, which the end-to-end suite upgrades from.
RELEASED_COMMIT := bd5f9e1

# A tool's path holds its version, so that changing the version installs it anew.
LOCALBIN := $(CURDIR)/bin
PINNED_ASSETS := $(LOCALBIN)/kubernetes-$(KUBERNETES_VERSION)-etcd-$(ETCD_VERSION)/bin
KUBEBUILDER_ASSETS ?= $(PINNED_ASSETS)
KUBECTL ?= $(PINNED_ASSETS)/kubectl
KUSTOMIZE ?= $(LOCALBIN)/kustomize
GOLANGCI_LINT ?= $(LOCALBIN)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
SHELLCHECK ?= $(LOCALBIN)/shellcheck-$(SHELLCHECK_VERSION)/bin/shellcheck
ACTIONLINT ?= $(LOCALBIN)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint
HELM3 ?= $(LOCALBIN)/helm-$(HELM3_VERSION)/bin/helm
HELM4 ?= $(LOCALBIN)/helm-$(HELM4_VERSION)/bin/helm
PROMTOOL ?= $(LOCALBIN)/promtool
ROLLOUTS_CONTROLLER ?= $(LOCALBIN)/rollouts-controller
ROLLOUTS_DASHBOARD ?= $(LOCALBIN)/kubectl-argo-rollouts
MANAGER := $(LOCALBIN)/manager
RACE_MANAGER := $(LOCALBIN)/manager-race
RELEASED := $(LOCALBIN)/released-$(RELEASED_COMMIT)
RELEASED_IMG ?= controller:released
ROLLOUTS_MODULE := hack/tools/argo-rollouts
CLI_PACKAGE := github.com/argoproj-labs/argo-rollouts-manager/internal/cli
DOCKER_BUILD_FLAGS = --build-arg VERSION=$(VERSION) --build-arg COMMIT=$(COMMIT) --tag $(IMG)
# The release whose CRDs the operator embeds, and one of each earlier minor version whose fields it knows.
NEWEST_ROLLOUTS := v1.11.0
EARLIER_ROLLOUTS := v1.7.2 v1.8.4 v1.9.1 v1.10.1

ENVTEST_BINARIES := $(addprefix $(KUBEBUILDER_ASSETS)/,etcd kube-apiserver)
CONTROL_PLANE_BINARIES := $(ENVTEST_BINARIES) $(addprefix $(KUBEBUILDER_ASSETS)/,kube-controller-manager kube-scheduler kubectl)
NODE_BINARIES := $(addprefix $(KUBEBUILDER_ASSETS)/,kubelet kube-proxy)

# pinned keeps the tools that make installs, and drops any that the caller named instead.
pinned = $(filter $(LOCALBIN)/%,$(1))

# golangci-lint finds cached findings by a file's content, but they hold its full path. Those of another
# checkout, or of this one before a move, would miss the path rules of .golangci.yml.
export GOLANGCI_LINT_CACHE := $(LOCALBIN)/lint-cache$(CURDIR)
export CGO_ENABLED := 0
export IMG RELEASED_IMG KUBEBUILDER_ASSETS KUBECTL KUSTOMIZE HELM3 HELM4 MANAGER ROLLOUTS_CONTROLLER ROLLOUTS_DASHBOARD

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
# Several tools are installed into one folder.
.NOTPARALLEL:

##@ General

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ {printf "\n%s\n", substr($$0, 5)} /^[a-z0-9-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build the operator into bin/manager.
	go build -ldflags "-X $(CLI_PACKAGE).version=$(VERSION) -X $(CLI_PACKAGE).commit=$(COMMIT)" -o $(MANAGER) .

.PHONY: demo
demo: build $(CONTROL_PLANE_BINARIES) $(call pinned,$(ROLLOUTS_CONTROLLER)) ## Release a canary on a local control plane. KEEP=1 leaves it running.
	go run ./test/demo

##@ Development

.PHONY: generate
generate: ## Generate the deep-copy methods.
	go tool controller-gen object paths="./api/..."

.PHONY: manifests
manifests: ## Generate our CRDs, our roles and the embedded CRDs of Argo Rollouts.
	go tool controller-gen crd rbac:roleName=manager-role paths="./api/..." paths="./controllers/..." \
		output:crd:artifacts:config=config/crd/bases
	go tool controller-gen rbac:roleName=argo-rollouts-manager-remote paths="./controllers/rights" paths="./internal/kube/remote" \
		output:rbac:artifacts:config=config/remote
	go tool controller-gen rbac:roleName=argo-rollouts-agent paths="./internal/fleet/agent" output:rbac:artifacts:config=config/agent
	sources=$$(hack/argo-rollouts-source.sh $(NEWEST_ROLLOUTS) $(EARLIER_ROLLOUTS)); go run ./hack/crdgen internal/install/crds $$sources

.PHONY: tidy
tidy: ## Tidy go.mod and go.sum in every module.
	go mod tidy
	go -C $(ROLLOUTS_MODULE) mod tidy

.PHONY: check-generated
check-generated: ## Fail if generate, manifests, bundle, chart or tidy changes, adds or removes a file.
	hack/expect-no-change.sh $(MAKE) generate manifests bundle chart tidy

.PHONY: fmt
fmt: $(call pinned,$(GOLANGCI_LINT)) ## Format the Go code.
	$(GOLANGCI_LINT) fmt

.PHONY: lint
lint: $(call pinned,$(GOLANGCI_LINT) $(SHELLCHECK) $(ACTIONLINT)) ## Lint the Go code, the shell scripts and the workflows.
	$(SHELLCHECK) --external-sources --source-path=SCRIPTDIR .ci/run $$(find hack -name '*.sh')
	$(ACTIONLINT) -shellcheck $(SHELLCHECK)
	$(GOLANGCI_LINT) run

.PHONY: test
test: build $(ENVTEST_BINARIES) $(call pinned,$(KUBECTL) $(KUSTOMIZE) $(HELM3) $(HELM4)) ## Run the unit, golden-file, envtest and packaging suites.
	$(GO_TEST) $$(go list ./... | grep -v '/controllers$$')
	$(MAKE) test-controllers

.PHONY: test-controllers
test-controllers: build $(ENVTEST_BINARIES) ## Run the specs of controllers/ in PROCS processes. FOCUS=regex picks specs.
	$(SPECS) --timeout 30m ./controllers

.PHONY: test-browser
test-browser: build $(ENVTEST_BINARIES) $(call pinned,$(ROLLOUTS_DASHBOARD)) ## Test the dashboard's login in CHROMIUM, or chromium. Screenshots go to bin/screenshots.
	$(GO_TEST) --tags browser ./test/login --ginkgo.label-filter browser --ginkgo.fail-on-empty

.PHONY: build-race
build-race: ## Build the operator with the race detector, into bin/manager-race. Needs a C compiler.
	CGO_ENABLED=1 go build -race -o $(RACE_MANAGER) .

.PHONY: test-race test-race-short
test-race test-race-short: MANAGER := $(RACE_MANAGER)
test-race: build-race $(ENVTEST_BINARIES) ## Run the unit tests with the race detector, and the specs against an operator that has it.
	$(RACE_TEST) ./api/... ./internal/... ./controllers/...
	$(SPECS) --timeout 60m ./controllers

test-race-short: build-race $(ENVTEST_BINARIES) ## The same for concurrent packages, the specs labelled race and a short fault run.
	RACE_DETECTOR=1 $(GO_TEST) --run Race ./test/testenv
	$(RACE_TEST) $(CONCURRENT_PACKAGES)
	$(SPECS) --timeout 30m --label-filter race ./controllers
	go run ./test/soak -seed 1 -faults 60 -quiet 3s

.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME. FOCUS=regex picks targets by path or name.
	hack/fuzz.sh $(FUZZTIME) '$(FOCUS)'

.PHONY: test-alerts
test-alerts: build $(call pinned,$(PROMTOOL)) ## Evaluate the shipped alerts with promtool.
	PROMTOOL=$(PROMTOOL) hack/test-alerts.sh

.PHONY: bench
bench: build $(ENVTEST_BINARIES) ## Measure memory, speed and requests. ARGS picks scenarios; BENCH_OPERATOR names another binary.
	go run ./test/bench $(ARGS)

.PHONY: bench-handover
bench-handover: ## Measure how long a change pauses Rollouts, on the cluster of test-e2e. CHANGES sets their number.
	$(MAKE) test-e2e E2E_LABELS=bench

.PHONY: soak
soak: build $(ENVTEST_BINARIES) ## Run the operator through 1,000 random faults, and then soak-pods. ARGS sets the seed and the number.
	go run ./test/soak $(ARGS)
	$(MAKE) soak-pods

.PHONY: soak-pods
soak-pods: ## Run real controllers through random faults, as root. SEED and FAULTS set the seed and the number.
	$(MAKE) test-e2e E2E_LABELS=soak E2E_MINUTES=600

.PHONY: test-tokens
test-tokens: ## Outlast the tokens of a joined cluster and its agent, as root. It takes a quarter of an hour.
	$(MAKE) test-e2e E2E_LABELS=tokens

.PHONY: test-e2e
test-e2e: installer released build $(ENVTEST_BINARIES) $(call pinned,$(HELM3) $(HELM4)) ## Run the end-to-end suite, as root or on E2E_KUBECONFIG. FOCUS=regex picks specs; KEEP=1 keeps the cluster.
	hack/e2e.sh $(DIST) $(RELEASED)

ifdef E2E_KUBECONFIG
test-e2e: $(call pinned,$(KUBECTL))
else
test-e2e: KUBECTL = $(KUBEBUILDER_ASSETS)/kubectl
test-e2e: image $(CONTROL_PLANE_BINARIES) $(NODE_BINARIES) $(call pinned,$(ROLLOUTS_CONTROLLER) $(ROLLOUTS_DASHBOARD))
endif

.PHONY: released
released: $(RELEASED)/Makefile $(call pinned,$(KUSTOMIZE)) ## Build the last release's installer and its image RELEASED_IMG, under bin/.
	$(MAKE) -C $(RELEASED) -o $(KUSTOMIZE) installer image IMG=$(RELEASED_IMG) COMMIT=$(RELEASED_COMMIT) DIST=dist KUSTOMIZE=$(KUSTOMIZE)

.PHONY: cluster-down
cluster-down: ## Remove the cluster that "make test-e2e KEEP=1" left.
	hack/cluster/cluster.sh down

##@ Packaging

.PHONY: image
image: ## Build the image IMG for ARCH into dist/image.tar, without Docker.
	ARCH=$(ARCH) VERSION=$(VERSION) COMMIT=$(COMMIT) hack/operator-image.sh $(DIST)/image.tar

.PHONY: installer
installer: $(call pinned,$(KUSTOMIZE)) ## Write dist/install.yaml and dist/agent.yaml, which install the operator and the agent from IMG.
	mkdir -p $(DIST)
	manifests=$$(hack/installer.sh $(IMG)); printf '%s\n' "$$manifests" >$(DIST)/install.yaml
	manifests=$$(hack/installer.sh $(IMG) config/agent); printf '%s\n' "$$manifests" >$(DIST)/agent.yaml

.PHONY: docker-build
docker-build: ## Build the image IMG for ARCH with CONTAINER_TOOL.
	$(CONTAINER_TOOL) build --platform linux/$(ARCH) $(DOCKER_BUILD_FLAGS) .

.PHONY: docker-push
docker-push: ## Push the image IMG.
	$(CONTAINER_TOOL) push $(IMG)

.PHONY: docker-buildx
docker-buildx: ## Build IMG for amd64 and arm64, and push both under that one name.
	docker buildx build --platform linux/amd64,linux/arm64 --push $(DOCKER_BUILD_FLAGS) .

include bundle.mk chart.mk

##@ On the cluster of your current kubeconfig

.PHONY: install
install: $(call pinned,$(KUBECTL) $(KUSTOMIZE)) ## Install the operator's own CRDs.
	$(KUSTOMIZE) build config/crd | $(KUBECTL) apply --server-side --force-conflicts -f -

.PHONY: uninstall
uninstall: $(call pinned,$(KUBECTL) $(KUSTOMIZE)) ## Remove those CRDs, and so every object of their kinds.
	$(KUSTOMIZE) build config/crd | $(KUBECTL) delete --ignore-not-found -f -

.PHONY: run
run: export CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES ?= argo-rollouts
run: build ## Run the operator on this machine, with your own rights. ARGS adds flags.
	$(MANAGER) $(ARGS)

.PHONY: deploy
deploy: $(call pinned,$(KUBECTL) $(KUSTOMIZE)) ## Deploy the operator from the image IMG.
	hack/installer.sh $(IMG) | $(KUBECTL) apply --server-side --force-conflicts -f -

.PHONY: undeploy
undeploy: $(call pinned,$(KUBECTL) $(KUSTOMIZE)) ## Remove the operator, its installs, triggers and fleets. Rollouts and Argo Rollouts' CRDs stay.
	hack/undeploy.sh

# Tools, installed under bin/ on first use.

.PHONY: argo-rollouts
argo-rollouts: $(call pinned,$(ROLLOUTS_CONTROLLER) $(ROLLOUTS_DASHBOARD))

$(PINNED_ASSETS)/%:
	ETCD_VERSION=$(ETCD_VERSION) SETUP_ENVTEST_VERSION=$(SETUP_ENVTEST_VERSION) \
		hack/install-tool.sh $@ $(KUBERNETES_VERSION)

ifneq ($(KUBEBUILDER_ASSETS),$(PINNED_ASSETS))
$(KUBEBUILDER_ASSETS)/%:
	$(error KUBEBUILDER_ASSETS has no $*: put it into $(@D), or unset the variable to have it installed)
endif

# It is a tool of go.mod, so that making the installer needs nothing but Go's caches.
$(LOCALBIN)/kustomize: go.mod
	go build -o $@ sigs.k8s.io/kustomize/kustomize/v5

$(LOCALBIN)/actionlint-%/bin/actionlint:
	hack/install-tool.sh $@ $*

$(LOCALBIN)/golangci-lint-%/bin/golangci-lint:
	hack/install-tool.sh $@ $*

$(LOCALBIN)/helm-%/bin/helm:
	hack/install-tool.sh $@ $*

$(RELEASED)/Makefile:
	git cat-file -e $(RELEASED_COMMIT) || { echo "This needs the whole history: run git fetch --unshallow." >&2; exit 1; }
	mkdir -p $(@D)
	git archive $(RELEASED_COMMIT) | tar -x -C $(@D)

$(LOCALBIN)/promtool:
	hack/install-promtool.sh $@

$(LOCALBIN)/shellcheck-%/bin/shellcheck:
	hack/install-tool.sh $@ $*

$(LOCALBIN)/rollouts-controller $(LOCALBIN)/kubectl-argo-rollouts: $(ROLLOUTS_MODULE)/go.mod $(ROLLOUTS_MODULE)/go.sum
	@echo "Building Argo Rollouts' $(@F), which takes a few minutes the first time."
	go -C $(ROLLOUTS_MODULE) build -o $@ github.com/argoproj/argo-rollouts/cmd/$(@F)
