# These become the bundle's examples; a console offers the first. The RolloutManagers compete for one
# install, so apply only one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- argoproj.io_v1alpha1_rolloutmanager.yaml
- adopt.yaml
- dashboard.yaml
- high-availability.yaml
- least-privilege.yaml
- monitoring.yaml
- namespace-scoped.yaml
- notifications.yaml
- plugins.yaml
- pod-template.yaml
- private-network.yaml
- reload.yaml
- remote.yaml
- set.yaml
- fleet.yaml
- trigger-smoke-test.yaml
- trigger-after-release.yaml
- trigger-workflow-on-abort.yaml
