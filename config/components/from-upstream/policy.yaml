# The operator's guard is gone by the last step of an uninstall, and "kubectl delete -k" deletes all that is listed.
# It reaches the CRDs before this policy, which therefore keeps the Rollouts.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: argo-rollouts-manager-keep-crds
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        resources: [customresourcedefinitions]
        operations: [DELETE]
        resourceNames:
          - analysisruns.argoproj.io
          - analysistemplates.argoproj.io
          - clusteranalysistemplates.argoproj.io
          - experiments.argoproj.io
          - rollouts.argoproj.io
  validations:
    - expression: oldObject.metadata.?annotations[?'rolloutmanager.argoproj.io/allow-delete'].orValue('') == 'true'
      reason: Forbidden
      message: >-
        deleting this CRD deletes every object of its kind, and with a Rollout its pods; an uninstall is complete
        without that, so leave it, or annotate it with rolloutmanager.argoproj.io/allow-delete=true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-manager-keep-crds
spec:
  policyName: argo-rollouts-manager-keep-crds
  validationActions: [Deny]
