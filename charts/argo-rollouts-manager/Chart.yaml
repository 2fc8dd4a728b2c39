apiVersion: v2
name: argo-rollouts-manager
description: An operator that installs Argo Rollouts, for canary and blue-green releases, and keeps it working.
type: application
# "make chart-package" replaces these two with VERSION and with the tag of IMG.
version: 0.2.0
appVersion: latest
# The suffix admits the versions of managed clusters, such as v1.34.1-eks-1.
kubeVersion: ">=1.29.0-0"
keywords: [argo, rollouts, canary, blue-green, operator]
