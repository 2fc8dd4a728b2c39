# Two replicas of the operator. For two of Argo Rollouts, set spec.ha.enabled in the RolloutManager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
components:
  - ../../components/high-availability
