apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: rolloutfleets.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: RolloutFleet
    listKind: RolloutFleetList
    plural: rolloutfleets
    singular: rolloutfleet
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.summary.clusters
      name: Clusters
      type: integer
    - jsonPath: .status.summary.staleClusters
      name: Stale
      type: integer
    - jsonPath: .status.summary.healthy
      name: Healthy
      type: integer
    - jsonPath: .status.summary.progressing
      name: Progressing
      type: integer
    - jsonPath: .status.summary.paused
      name: Paused
      type: integer
    - jsonPath: .status.summary.degraded
      name: Degraded
      type: integer
    - jsonPath: .status.summary.unknown
      name: Unknown
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutFleet sums up the WorkloadReports of many clusters.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which clusters and workloads count.
            properties:
              clusterSelector:
                description: ClusterSelector matches namespaces. Each one counts as
                  a cluster, whether or not an agent reports there.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              selector:
                description: Selector matches workloads by the labels that they have
                  on their own cluster. The default is all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              staleAfter:
                default: 2m
                description: StaleAfter is how long a cluster may be silent before
                  its workloads count as unknown.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 90s or 5m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')
                    && duration(self) >= duration('1s')
            required:
            - clusterSelector
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is the summary.
            properties:
              attention:
                description: Attention has up to 50 workloads that are not healthy,
                  the worst first.
                items:
                  description: FleetWorkload is a workload that needs attention.
                  properties:
                    cluster:
                      description: Cluster is the namespace of its report.
                      type: string
                    kind:
                      description: Kind is Rollout or Workflow.
                      type: string
                    message:
                      description: Message explains the phase.
                      type: string
                    name:
                      description: Name is the workload's.
                      type: string
                    namespace:
                      description: Namespace is the workload's, on its own cluster.
                      type: string
                    phase:
                      description: Phase is Degraded, Unknown, Paused or Progressing.
                      type: string
                  required:
                  - cluster
                  - kind
                  - name
                  - namespace
                  - phase
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions are Ready, which says that the summary is
                  kept, and Stalled while the spec is invalid.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that the status
                  is about.
                format: int64
                type: integer
              staleClusters:
                description: StaleClusters names up to 50 clusters that are silent.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              summary:
                description: Summary counts clusters and workloads. It is absent while
                  the spec is invalid.
                properties:
                  clusters:
                    description: Clusters are the namespaces that are selected.
                    format: int32
                    type: integer
                  degraded:
                    description: Degraded includes Workflows that failed.
                    format: int32
                    type: integer
                  healthy:
                    description: Healthy includes Workflows that succeeded.
                    format: int32
                    type: integer
                  paused:
                    description: Paused counts Rollouts that wait for a promotion,
                      or for time.
                    format: int32
                    type: integer
                  progressing:
                    description: Progressing includes Workflows that are pending or
                      running.
                    format: int32
                    type: integer
                  staleClusters:
                    description: StaleClusters are those among them that are silent,
                      or never spoke.
                    format: int32
                    type: integer
                  total:
                    description: Total counts the workloads that are selected.
                    format: int32
                    type: integer
                  unknown:
                    description: Unknown counts the workloads of stale clusters, and
                      phases that this release does not know.
                    format: int32
                    type: integer
                required:
                - clusters
                - degraded
                - healthy
                - paused
                - progressing
                - staleClusters
                - total
                - unknown
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
