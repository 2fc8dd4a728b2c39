apiVersion: v1
kind: Namespace
metadata:
  name: argo-rollouts-manager-system
