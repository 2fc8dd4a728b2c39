apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: workloadreports.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: WorkloadReport
    listKind: WorkloadReportList
    plural: workloadreports
    singular: workloadreport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .report.phase
      name: Phase
      type: string
    - jsonPath: .report.revision
      name: Revision
      type: integer
    - jsonPath: .report.step
      name: Step
      type: integer
    - jsonPath: .report.weight
      name: Weight
      type: integer
    - jsonPath: .report.progress
      name: Progress
      type: string
    - jsonPath: .report.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkloadReport is the state of a Rollout or a Workflow on another cluster. That cluster's agent writes it,
          in the namespace that has the cluster's name.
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
          report:
            description: Report is its state.
            properties:
              images:
                description: Images are those of a Rollout's newest revision, in the
                  order of its first 32 containers.
                items:
                  maxLength: 512
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              message:
                description: Message explains the phase.
                maxLength: 1024
                type: string
              phase:
                description: Phase is a Rollout's true phase, or a Workflow's own.
                maxLength: 63
                type: string
              progress:
                description: Progress is a Rollout's available pods out of those that
                  it wants, or a Workflow's own, such as 2/3.
                maxLength: 63
                type: string
              replicas:
                description: Replicas is how many pods a Rollout wants.
                format: int32
                type: integer
              revision:
                description: Revision is a Rollout's.
                format: int64
                type: integer
              step:
                description: Step is a canary's status.currentStepIndex, from 0. It
                  equals steps once all are done.
                format: int32
                type: integer
              steps:
                description: Steps is how many a canary has.
                format: int32
                type: integer
              weight:
                description: Weight is the share of traffic that a canary's new revision
                  is meant to have.
                format: int32
                type: integer
            type: object
          source:
            description: Source is the object that is reported on.
            properties:
              hubUID:
                description: HubUID is a Workflow's annotation workflows.argoproj.io/ocm-hub-workflow-uid.
                maxLength: 128
                type: string
              kind:
                description: Kind is Rollout or Workflow.
                maxLength: 63
                type: string
              labels:
                additionalProperties:
                  description: LabelValue is the value of a label.
                  maxLength: 63
                  type: string
                description: Labels are the object's first 64, in the order of their
                  names.
                maxProperties: 64
                type: object
              name:
                description: Name is the object's.
                maxLength: 253
                type: string
              namespace:
                description: Namespace is the object's.
                maxLength: 63
                type: string
              uid:
                description: UID is the object's.
                maxLength: 128
                type: string
            required:
            - kind
            - name
            - namespace
            type: object
        required:
        - source
        type: object
    served: true
    storage: true
    subresources: {}
