# Replaces the manifests of argoproj-labs' operator. Those list Argo Rollouts' CRDs, so a tool that
# prunes would delete them, and every Rollout, on a switch to any other overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
components:
  - ../../components/from-upstream
