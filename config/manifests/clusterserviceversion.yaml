# The hand-written part of the ClusterServiceVersion. hack/bundle adds the version, the icon, the examples,
# the images, the Deployment and the permissions.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: argo-rollouts-manager
  annotations:
    capabilities: Seamless Upgrades
    categories: Integration & Delivery
    description: Installs Argo Rollouts, for canary and blue-green releases, and keeps it working.
    operatorframework.io/suggested-namespace: argo-rollouts-manager-system
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
spec:
  displayName: Argo Rollouts Manager
  description: |
    Turns one `RolloutManager` into a working [Argo Rollouts](https://argoproj.github.io/rollouts/), undoes drift,
    and reports what is really running. It is an independent implementation of the API of
    argoproj-labs/argo-rollouts-manager v0.0.x.

    ## Getting started

    Create the first example **in the operator's own namespace**. It installs Argo Rollouts for the whole cluster.

    For any other namespace, set one of these in the Subscription's `spec.config.env`:

    * `CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES`: the namespaces, separated by commas, that may hold an install
      that serves the whole cluster. **Whoever may edit such a namespace controls the cluster.**
    * `TENANT_NAMESPACES`: those, or `*`, that may hold an install that serves only its own namespace.

    ## Uninstalling

    Delete the RolloutManagers first, so that the operator can remove their cluster roles. Your Rollouts, their pods
    and Argo Rollouts' CRDs stay, also if you delete all operands.
  keywords: [argo, rollouts, canary, blue-green, progressive delivery]
  maturity: alpha
  # CEL rules in CRDs, which stand in for an admission webhook, are stable from here on.
  minKubeVersion: 1.29.0
  provider:
    name: The argo-rollouts-manager authors
  links:
  - name: Argo Rollouts
    url: https://argoproj.github.io/rollouts/
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    # Argo Rollouts' CRDs are left to the operator. OLM would overwrite those of a Helm release, and a console
    # would delete every Rollout as an operand.
    # Every top-level field gets a descriptor, with the CRD's description and a widget that
    # suits its type. List a field only to give it another name or widget, or if it is nested.
    owned:
    - name: rolloutmanagers.argoproj.io
      resources:
      - {kind: Deployment, version: v1, name: ""}
      - {kind: Service, version: v1, name: ""}
      - {kind: ServiceAccount, version: v1, name: ""}
      - {kind: ConfigMap, version: v1, name: ""}
      - {kind: Secret, version: v1, name: ""}
      specDescriptors:
      - {path: controllerResources, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:resourceRequirements"]}
      - {path: ha, displayName: High Availability}
      - {path: ha.enabled}
      - {path: imagePullPolicy, x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:imagePullPolicy"]}
      - {path: networkPolicy.enabled}
      statusDescriptors:
      - {path: conditions, x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]}
      - {path: leader, x-descriptors: ["urn:alm:descriptor:io.kubernetes:Pod"]}
      - {path: phase, x-descriptors: ["urn:alm:descriptor:io.kubernetes.phase"]}
    - name: rolloutmanagersets.argoproj.io
      resources:
      - {kind: RolloutManager, version: v1alpha1, name: ""}
      statusDescriptors:
      - {path: conditions, x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]}
      - {path: phase, x-descriptors: ["urn:alm:descriptor:io.kubernetes.phase"]}
    - name: rollouttriggers.argoproj.io
      resources:
      - {kind: Job, version: v1, name: ""}
      specDescriptors:
      - {path: serviceAccountName, x-descriptors: ["urn:alm:descriptor:io.kubernetes:ServiceAccount"]}
      statusDescriptors:
      - {path: conditions, x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]}
    - name: rolloutfleets.argoproj.io
      statusDescriptors:
      - {path: conditions, x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]}
