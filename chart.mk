# The operator's Helm chart, included by the Makefile. docs/chart.md describes it.

CHART := charts/argo-rollouts-manager
CHART_PACKAGE = $(DIST)/argo-rollouts-manager-$(VERSION:v%=%).tgz
CHART_REGISTRY ?= oci://registry.example.com/charts

##@ Helm

.PHONY: chart
chart: $(call pinned,$(KUSTOMIZE)) ## Generate the chart's objects from config/.
	rm -rf $(CHART)/generated
	mkdir -p $(CHART)/generated/{operator,monitoring}
	$(KUSTOMIZE) build config/overlays/high-availability --output $(CHART)/generated/operator
	$(KUSTOMIZE) build config/components/monitoring --output $(CHART)/generated/monitoring
	@# A release that owned its namespace would delete everything in it when it is uninstalled.
	rm $(CHART)/generated/operator/v1_namespace_*

.PHONY: chart-package
chart-package: $(call pinned,$(HELM4)) ## Package the chart into dist/, with VERSION, and with IMG as its default image.
	hack/package-chart.sh $(CHART) '$(VERSION:v%=%)' '$(IMG)' $(DIST)

.PHONY: chart-push
chart-push: chart-package ## Push that package to CHART_REGISTRY.
	$(HELM4) push $(CHART_PACKAGE) $(CHART_REGISTRY)
