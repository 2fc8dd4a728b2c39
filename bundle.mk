# The OLM bundle and catalog, included by the Makefile. docs/operatorhub.md describes them.

BUNDLE_IMG ?= controller-bundle:v$(VERSION:v%=%)
CATALOG_IMG ?= controller-catalog:latest

##@ OperatorHub

.PHONY: bundle
bundle: $(call pinned,$(KUSTOMIZE)) ## Generate bundle/ and catalog/ for VERSION, IMG, BUNDLE_IMG, ARGO_ROLLOUTS_IMAGE and ARGO_ROLLOUTS_DASHBOARD_IMAGE.
	$(KUSTOMIZE) build config/manifests | go run ./hack/bundle --version '$(VERSION)' --image '$(IMG)' --bundle-image '$(BUNDLE_IMG)'

.PHONY: bundle-build
bundle-build: ## Build the image BUNDLE_IMG from bundle/.
	$(CONTAINER_TOOL) build --file bundle.Dockerfile --tag $(BUNDLE_IMG) .

.PHONY: bundle-push
bundle-push: ## Push the image BUNDLE_IMG.
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)

.PHONY: catalog-build
catalog-build: ## Build the image CATALOG_IMG from catalog/.
	$(CONTAINER_TOOL) build --tag $(CATALOG_IMG) catalog

.PHONY: catalog-push
catalog-push: ## Push the image CATALOG_IMG.
	$(CONTAINER_TOOL) push $(CATALOG_IMG)
