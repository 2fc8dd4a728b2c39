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

    ## Before the first RolloutManager

    The operator admits nothing until the Subscription sets one of these in `spec.config.env`:

    * `CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES`: the namespaces, separated by commas, that may hold the one install
      that serves the whole cluster. **Whoever may edit such a namespace controls the cluster.**
    * `NAMESPACE_SCOPED_ARGO_ROLLOUTS=true`: any namespace may hold an install that serves only itself.

    ## Uninstalling

    Delete only the RolloutManagers, and then the operator. **Do not choose to delete all operand instances:**
    those include every Rollout, and its pods go with it.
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
    # Every top-level field of our own CRDs gets a descriptor, with the CRD's description and a widget that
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
    - name: rollouts.argoproj.io
      description: A workload that is released as a canary or by blue-green.
      resources:
      - {kind: ReplicaSet, version: v1, name: ""}
      - {kind: AnalysisRun, version: v1alpha1, name: analysisruns.argoproj.io}
      - {kind: Experiment, version: v1alpha1, name: experiments.argoproj.io}
    - name: experiments.argoproj.io
      description: Runs versions of a workload side by side for a while, to compare them.
      resources:
      - {kind: ReplicaSet, version: v1, name: ""}
      - {kind: AnalysisRun, version: v1alpha1, name: analysisruns.argoproj.io}
    - name: analysistemplates.argoproj.io
      description: The measurements that judge a release, for one namespace.
      resources:
      - {kind: AnalysisRun, version: v1alpha1, name: analysisruns.argoproj.io}
    - name: clusteranalysistemplates.argoproj.io
      description: The measurements that judge a release, for every namespace.
      resources:
      - {kind: AnalysisRun, version: v1alpha1, name: analysisruns.argoproj.io}
    - name: analysisruns.argoproj.io
      description: One round of measurements, and its verdict.
      resources:
      - {kind: Job, version: v1, name: ""}
