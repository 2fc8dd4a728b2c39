apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: rollouttriggers.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: RolloutTrigger
    listKind: RolloutTriggerList
    plural: rollouttriggers
    singular: rollouttrigger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.succeeded
      name: Succeeded
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.runs[0].phase
      name: Last Run
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutTrigger runs actions when Rollouts in its namespace reach
          a state.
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
            description: Spec says when to run, and what.
            properties:
              actions:
                description: Actions run one after the other.
                items:
                  description: TriggerAction creates an object, or acts on the Rollout
                    whose event started the run.
                  properties:
                    continueOnError:
                      description: ContinueOnError goes on with the next action even
                        if this one fails.
                      type: boolean
                    create:
                      description: Create makes an object in the trigger's namespace.
                      properties:
                        configMapRef:
                          description: ConfigMapRef names the template, as YAML or
                            JSON. The account reads it at each try.
                          properties:
                            key:
                              description: Key holds the template.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the ConfigMap's.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        resource:
                          description: Resource is the template itself.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [resource configMapRef]
                          must be set
                        rule: (has(self.resource)?1:0)+(has(self.configMapRef)?1:0)
                          == 1
                    if:
                      description: If is CEL. The action is skipped if it is false.
                      maxLength: 2048
                      type: string
                    name:
                      description: Name stands for the action in the status, and for
                        what it created in actions.
                      maxLength: 63
                      pattern: ^[A-Za-z_][-_A-Za-z0-9]*$
                      type: string
                    retry:
                      description: Retry tries a failed action again. Each try creates
                        an object of its own.
                      properties:
                        backoff:
                          description: Backoff is the wait before the first retry,
                            and doubles for each further one, up to an hour. The default
                            is 10s.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        limit:
                          description: Limit is the number of tries after the first.
                          format: int32
                          maximum: 10
                          minimum: 0
                          type: integer
                      required:
                      - limit
                      type: object
                    rollout:
                      description: Rollout acts on the revision and pause that started
                        the run.
                      enum:
                      - Promote
                      - PromoteFull
                      - Abort
                      - Retry
                      - Pause
                      - Resume
                      - Restart
                      type: string
                    wait:
                      description: Wait holds the run until the created object has
                        succeeded or failed.
                      properties:
                        continueOnTimeout:
                          description: ContinueOnTimeout makes a timeout count as
                            success.
                          type: boolean
                        failure:
                          description: Failure is CEL on object. It wins if both are
                            true.
                          maxLength: 2048
                          type: string
                        success:
                          description: Success is CEL on object.
                          maxLength: 2048
                          type: string
                        timeout:
                          description: Timeout fails the action. The default is 1h.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set either create or rollout
                    rule: has(self.create) != has(self.rollout)
                  - message: wait needs create
                    rule: '!has(self.wait) || has(self.create)'
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              dependencies:
                description: Dependencies are the events that the trigger waits for.
                  One that is met stays so until a run starts.
                items:
                  description: TriggerDependency is one event of one Rollout, or of
                    any that a selector matches.
                  properties:
                    event:
                      description: Event is what must happen.
                      enum:
                      - Progressing
                      - Paused
                      - Completed
                      - Aborted
                      - Degraded
                      - AnalysisSucceeded
                      - AnalysisFailed
                      - AnalysisInconclusive
                      type: string
                    filter:
                      description: Filter is CEL over event and rollout. An event
                        for which it is false does not count.
                      maxLength: 2048
                      type: string
                    name:
                      description: Name stands for the dependency in when and in events.
                      maxLength: 63
                      pattern: ^[A-Za-z_][-_A-Za-z0-9]*$
                      type: string
                    rollout:
                      description: Rollout is the name of a Rollout.
                      maxLength: 253
                      minLength: 1
                      type: string
                    selector:
                      description: Selector matches Rollouts by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                  required:
                  - event
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set either rollout or selector
                    rule: has(self.rollout) != has(self.selector)
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              onFailure:
                description: OnFailure runs after an action has failed.
                items:
                  description: TriggerAction creates an object, or acts on the Rollout
                    whose event started the run.
                  properties:
                    continueOnError:
                      description: ContinueOnError goes on with the next action even
                        if this one fails.
                      type: boolean
                    create:
                      description: Create makes an object in the trigger's namespace.
                      properties:
                        configMapRef:
                          description: ConfigMapRef names the template, as YAML or
                            JSON. The account reads it at each try.
                          properties:
                            key:
                              description: Key holds the template.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the ConfigMap's.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        resource:
                          description: Resource is the template itself.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [resource configMapRef]
                          must be set
                        rule: (has(self.resource)?1:0)+(has(self.configMapRef)?1:0)
                          == 1
                    if:
                      description: If is CEL. The action is skipped if it is false.
                      maxLength: 2048
                      type: string
                    name:
                      description: Name stands for the action in the status, and for
                        what it created in actions.
                      maxLength: 63
                      pattern: ^[A-Za-z_][-_A-Za-z0-9]*$
                      type: string
                    retry:
                      description: Retry tries a failed action again. Each try creates
                        an object of its own.
                      properties:
                        backoff:
                          description: Backoff is the wait before the first retry,
                            and doubles for each further one, up to an hour. The default
                            is 10s.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        limit:
                          description: Limit is the number of tries after the first.
                          format: int32
                          maximum: 10
                          minimum: 0
                          type: integer
                      required:
                      - limit
                      type: object
                    rollout:
                      description: Rollout acts on the revision and pause that started
                        the run.
                      enum:
                      - Promote
                      - PromoteFull
                      - Abort
                      - Retry
                      - Pause
                      - Resume
                      - Restart
                      type: string
                    wait:
                      description: Wait holds the run until the created object has
                        succeeded or failed.
                      properties:
                        continueOnTimeout:
                          description: ContinueOnTimeout makes a timeout count as
                            success.
                          type: boolean
                        failure:
                          description: Failure is CEL on object. It wins if both are
                            true.
                          maxLength: 2048
                          type: string
                        success:
                          description: Success is CEL on object.
                          maxLength: 2048
                          type: string
                        timeout:
                          description: Timeout fails the action. The default is 1h.
                          maxLength: 32
                          pattern: ^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set either create or rollout
                    rule: has(self.create) != has(self.rollout)
                  - message: wait needs create
                    rule: '!has(self.wait) || has(self.create)'
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rateLimit:
                description: RateLimit makes runs over the limit wait.
                properties:
                  per:
                    description: Per is that length.
                    maxLength: 32
                    pattern: ^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  runs:
                    description: Runs is that number.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                required:
                - per
                - runs
                type: object
              serviceAccountName:
                description: |-
                  ServiceAccountName is the account that does every action. It must have the annotation
                  rolloutmanager.argoproj.io/allow-triggers: "true".
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              suspend:
                description: Suspend starts no new runs. Those under way finish.
                type: boolean
              suspendOnFailure:
                description: SuspendOnFailure holds new runs after a failed one, until
                  the spec changes.
                type: boolean
              when:
                description: When is CEL over the dependencies' names. The default
                  is that all of them are met.
                maxLength: 2048
                type: string
            required:
            - actions
            - dependencies
            - serviceAccountName
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status has the latest runs, and all that the operator must
              remember.
            properties:
              conditions:
                description: Conditions are Ready and Matching, and while they hold
                  Stalled and Suspended.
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
              failed:
                description: Failed counts the runs that ended so.
                format: int64
                type: integer
              lastError:
                description: LastError is the latest failure of a filter or of when,
                  for this spec.
                type: string
              memory:
                description: Memory is the operator's own, and may change between
                  releases.
                properties:
                  armedGeneration:
                    description: ArmedGeneration is the generation whose Rollouts
                      have been seen once.
                    format: int64
                    type: integer
                  expired:
                    description: Expired are the objects of runs that have left the
                      history, until they are deleted.
                    items:
                      description: CreatedObject names an object in the trigger's
                        namespace.
                      properties:
                        apiVersion:
                          description: APIVersion is the object's.
                          type: string
                        kind:
                          description: Kind is the object's.
                          type: string
                        name:
                          description: Name is the object's.
                          type: string
                        uid:
                          description: UID is the object's.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      - uid
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  failedGeneration:
                    description: FailedGeneration is the generation during which a
                      run last failed.
                    format: int64
                    type: integer
                  rollouts:
                    description: Rollouts has what was seen of each.
                    items:
                      description: RolloutCursor is what a trigger has seen of a Rollout's
                        present revision.
                      properties:
                        abortedAt:
                          description: AbortedAt identifies the attempt's abort, in
                            Unix time. It is 0 until the controller has seen that.
                          format: int64
                          type: integer
                        attempt:
                          description: Attempt counts how often the revision has started
                            over.
                          format: int32
                          type: integer
                        pause:
                          description: Pause is the attempt's latest.
                          properties:
                            at:
                              description: At is when the controller paused, in Unix
                                time.
                              format: int64
                              type: integer
                            reason:
                              description: Reason is the controller's, or spec.paused.
                              type: string
                            step:
                              description: Step is the Rollout's.
                              format: int32
                              type: integer
                          type: object
                        podHash:
                          description: PodHash is that revision's.
                          type: string
                        restored:
                          description: Restored says that the revision came from a
                            backup, so that the controller may yet give it another
                            number.
                          type: boolean
                        revision:
                          description: Revision is the one that the rest is about.
                          format: int64
                          type: integer
                        seen:
                          description: Seen names the occurrences that have been dealt
                            with.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        uid:
                          description: UID is the Rollout's.
                          type: string
                        version:
                          description: Version is its resourceVersion when the cursor
                            last moved. An older state is ignored.
                          type: string
                      required:
                      - uid
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  runNow:
                    description: RunNow is a digest of the value that the annotation
                      run-now had last.
                    type: string
                  runNowCount:
                    description: RunNowCount counts its new values, and sets their
                      runs' IDs apart.
                    format: int64
                    type: integer
                  starts:
                    description: Starts are the times of the runs that count towards
                      the rate limit.
                    items:
                      format: date-time
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              met:
                additionalProperties:
                  description: TriggerEvent is one occurrence of a state.
                  properties:
                    attempt:
                      description: Attempt counts how often this revision has started
                        over, as after an abort.
                      format: int32
                      type: integer
                    images:
                      description: Images follow the order of the containers.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    message:
                      description: Message is the Rollout's or the AnalysisRun's.
                      type: string
                    pausedAt:
                      description: PausedAt identifies the controller's pause that
                        was open, in Unix time.
                      format: int64
                      type: integer
                    podTemplateHash:
                      description: PodTemplateHash is the revision's.
                      type: string
                    revision:
                      description: Revision is its revision.
                      format: int64
                      type: integer
                    rollout:
                      description: Rollout is the name of the Rollout.
                      type: string
                    rolloutUID:
                      description: RolloutUID is its UID.
                      type: string
                    step:
                      description: Step is its status.currentStepIndex, from 0.
                      format: int32
                      type: integer
                    type:
                      description: Type is the state.
                      enum:
                      - Progressing
                      - Paused
                      - Completed
                      - Aborted
                      - Degraded
                      - AnalysisSucceeded
                      - AnalysisFailed
                      - AnalysisInconclusive
                      type: string
                  required:
                  - revision
                  - rollout
                  - rolloutUID
                  - step
                  - type
                  type: object
                description: Met has the event of each dependency that is met.
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that the status
                  is about.
                format: int64
                type: integer
              runs:
                description: Runs are the latest 20, newest first.
                items:
                  description: TriggerRun is one pass through the actions.
                  properties:
                    actions:
                      description: Actions are those that have begun, in order.
                      items:
                        description: TriggerActionStatus is the state of one action
                          in one run.
                        properties:
                          abortedAt:
                            description: AbortedAt identifies the abort that a Retry
                              is to clear, in Unix time.
                            format: int64
                            type: integer
                          earlier:
                            description: Earlier is what earlier tries created.
                            items:
                              description: CreatedObject names an object in the trigger's
                                namespace.
                              properties:
                                apiVersion:
                                  description: APIVersion is the object's.
                                  type: string
                                kind:
                                  description: Kind is the object's.
                                  type: string
                                name:
                                  description: Name is the object's.
                                  type: string
                                uid:
                                  description: UID is the object's.
                                  type: string
                              required:
                              - apiVersion
                              - kind
                              - name
                              - uid
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          generation:
                            description: Generation is the Rollout's, as that patch
                              left it.
                            format: int64
                            type: integer
                          intent:
                            description: Intent is stored before a Rollout is patched,
                              so that a change found after a crash is known as ours.
                            enum:
                            - Promote
                            - PromoteFull
                            - Abort
                            - Retry
                            - Pause
                            - Resume
                            - Restart
                            type: string
                          message:
                            description: Message says what the action waits for, or
                              why it ended.
                            type: string
                          name:
                            description: Name is the action's.
                            type: string
                          object:
                            description: Object is what the present try created.
                            properties:
                              apiVersion:
                                description: APIVersion is the object's.
                                type: string
                              kind:
                                description: Kind is the object's.
                                type: string
                              name:
                                description: Name is the object's.
                                type: string
                              uid:
                                description: UID is the object's.
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            - uid
                            type: object
                          phase:
                            description: Phase is Running, Succeeded, Failed, Superseded
                              or Skipped.
                            type: string
                          planned:
                            description: Planned is stored before an object is created,
                              so that a template that changes during a crash makes
                              no second one.
                            properties:
                              apiVersion:
                                description: APIVersion is the object's.
                                type: string
                              kind:
                                description: Kind is the object's.
                                type: string
                              name:
                                description: Name is the object's.
                                type: string
                              uid:
                                description: UID is the object's.
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            - uid
                            type: object
                          retries:
                            description: Retries counts the tries after the first.
                            format: int32
                            type: integer
                          startedAt:
                            description: StartedAt is when the present try began,
                              or will.
                            format: date-time
                            type: string
                          timedOut:
                            description: TimedOut says that the wait is over, and
                              that the object is being deleted.
                            type: boolean
                          troubledSince:
                            description: TroubledSince is when the API server began
                              to fail for it.
                            format: date-time
                            type: string
                        required:
                        - name
                        - phase
                        - startedAt
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    event:
                      description: Event started the run. It is dropped when the run
                        ends.
                      properties:
                        attempt:
                          description: Attempt counts how often this revision has
                            started over, as after an abort.
                          format: int32
                          type: integer
                        images:
                          description: Images follow the order of the containers.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        message:
                          description: Message is the Rollout's or the AnalysisRun's.
                          type: string
                        pausedAt:
                          description: PausedAt identifies the controller's pause
                            that was open, in Unix time.
                          format: int64
                          type: integer
                        podTemplateHash:
                          description: PodTemplateHash is the revision's.
                          type: string
                        revision:
                          description: Revision is its revision.
                          format: int64
                          type: integer
                        rollout:
                          description: Rollout is the name of the Rollout.
                          type: string
                        rolloutUID:
                          description: RolloutUID is its UID.
                          type: string
                        step:
                          description: Step is its status.currentStepIndex, from 0.
                          format: int32
                          type: integer
                        type:
                          description: Type is the state.
                          enum:
                          - Progressing
                          - Paused
                          - Completed
                          - Aborted
                          - Degraded
                          - AnalysisSucceeded
                          - AnalysisFailed
                          - AnalysisInconclusive
                          type: string
                      required:
                      - revision
                      - rollout
                      - rolloutUID
                      - step
                      - type
                      type: object
                    events:
                      additionalProperties:
                        description: TriggerEvent is one occurrence of a state.
                        properties:
                          attempt:
                            description: Attempt counts how often this revision has
                              started over, as after an abort.
                            format: int32
                            type: integer
                          images:
                            description: Images follow the order of the containers.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          message:
                            description: Message is the Rollout's or the AnalysisRun's.
                            type: string
                          pausedAt:
                            description: PausedAt identifies the controller's pause
                              that was open, in Unix time.
                            format: int64
                            type: integer
                          podTemplateHash:
                            description: PodTemplateHash is the revision's.
                            type: string
                          revision:
                            description: Revision is its revision.
                            format: int64
                            type: integer
                          rollout:
                            description: Rollout is the name of the Rollout.
                            type: string
                          rolloutUID:
                            description: RolloutUID is its UID.
                            type: string
                          step:
                            description: Step is its status.currentStepIndex, from
                              0.
                            format: int32
                            type: integer
                          type:
                            description: Type is the state.
                            enum:
                            - Progressing
                            - Paused
                            - Completed
                            - Aborted
                            - Degraded
                            - AnalysisSucceeded
                            - AnalysisFailed
                            - AnalysisInconclusive
                            type: string
                        required:
                        - revision
                        - rollout
                        - rolloutUID
                        - step
                        - type
                        type: object
                      description: Events are those of the dependencies that were
                        met. They are dropped when the run ends.
                      type: object
                    failing:
                      description: Failing says that the run has gone over to onFailure.
                      type: boolean
                    finishedAt:
                      description: FinishedAt is when it ended.
                      format: date-time
                      type: string
                    id:
                      description: ID follows from the occurrence. It is the label
                        rolloutmanager.argoproj.io/run of what the run creates.
                      type: string
                    message:
                      description: Message says why the run failed, or was superseded.
                      type: string
                    phase:
                      description: Phase is Running, Succeeded, Failed or Superseded.
                        It is empty while the run waits to start.
                      type: string
                    revision:
                      description: Revision is that Rollout's, at the time.
                      format: int64
                      type: integer
                    rollout:
                      description: Rollout is the one whose event started the run.
                      type: string
                    startedAt:
                      description: StartedAt is when the run started.
                      format: date-time
                      type: string
                  required:
                  - id
                  - revision
                  - rollout
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              succeeded:
                description: Succeeded counts the runs that ended so.
                format: int64
                type: integer
              waiting:
                description: Waiting are the runs that may not start yet, oldest first.
                items:
                  description: TriggerRun is one pass through the actions.
                  properties:
                    actions:
                      description: Actions are those that have begun, in order.
                      items:
                        description: TriggerActionStatus is the state of one action
                          in one run.
                        properties:
                          abortedAt:
                            description: AbortedAt identifies the abort that a Retry
                              is to clear, in Unix time.
                            format: int64
                            type: integer
                          earlier:
                            description: Earlier is what earlier tries created.
                            items:
                              description: CreatedObject names an object in the trigger's
                                namespace.
                              properties:
                                apiVersion:
                                  description: APIVersion is the object's.
                                  type: string
                                kind:
                                  description: Kind is the object's.
                                  type: string
                                name:
                                  description: Name is the object's.
                                  type: string
                                uid:
                                  description: UID is the object's.
                                  type: string
                              required:
                              - apiVersion
                              - kind
                              - name
                              - uid
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          generation:
                            description: Generation is the Rollout's, as that patch
                              left it.
                            format: int64
                            type: integer
                          intent:
                            description: Intent is stored before a Rollout is patched,
                              so that a change found after a crash is known as ours.
                            enum:
                            - Promote
                            - PromoteFull
                            - Abort
                            - Retry
                            - Pause
                            - Resume
                            - Restart
                            type: string
                          message:
                            description: Message says what the action waits for, or
                              why it ended.
                            type: string
                          name:
                            description: Name is the action's.
                            type: string
                          object:
                            description: Object is what the present try created.
                            properties:
                              apiVersion:
                                description: APIVersion is the object's.
                                type: string
                              kind:
                                description: Kind is the object's.
                                type: string
                              name:
                                description: Name is the object's.
                                type: string
                              uid:
                                description: UID is the object's.
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            - uid
                            type: object
                          phase:
                            description: Phase is Running, Succeeded, Failed, Superseded
                              or Skipped.
                            type: string
                          planned:
                            description: Planned is stored before an object is created,
                              so that a template that changes during a crash makes
                              no second one.
                            properties:
                              apiVersion:
                                description: APIVersion is the object's.
                                type: string
                              kind:
                                description: Kind is the object's.
                                type: string
                              name:
                                description: Name is the object's.
                                type: string
                              uid:
                                description: UID is the object's.
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - name
                            - uid
                            type: object
                          retries:
                            description: Retries counts the tries after the first.
                            format: int32
                            type: integer
                          startedAt:
                            description: StartedAt is when the present try began,
                              or will.
                            format: date-time
                            type: string
                          timedOut:
                            description: TimedOut says that the wait is over, and
                              that the object is being deleted.
                            type: boolean
                          troubledSince:
                            description: TroubledSince is when the API server began
                              to fail for it.
                            format: date-time
                            type: string
                        required:
                        - name
                        - phase
                        - startedAt
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    event:
                      description: Event started the run. It is dropped when the run
                        ends.
                      properties:
                        attempt:
                          description: Attempt counts how often this revision has
                            started over, as after an abort.
                          format: int32
                          type: integer
                        images:
                          description: Images follow the order of the containers.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        message:
                          description: Message is the Rollout's or the AnalysisRun's.
                          type: string
                        pausedAt:
                          description: PausedAt identifies the controller's pause
                            that was open, in Unix time.
                          format: int64
                          type: integer
                        podTemplateHash:
                          description: PodTemplateHash is the revision's.
                          type: string
                        revision:
                          description: Revision is its revision.
                          format: int64
                          type: integer
                        rollout:
                          description: Rollout is the name of the Rollout.
                          type: string
                        rolloutUID:
                          description: RolloutUID is its UID.
                          type: string
                        step:
                          description: Step is its status.currentStepIndex, from 0.
                          format: int32
                          type: integer
                        type:
                          description: Type is the state.
                          enum:
                          - Progressing
                          - Paused
                          - Completed
                          - Aborted
                          - Degraded
                          - AnalysisSucceeded
                          - AnalysisFailed
                          - AnalysisInconclusive
                          type: string
                      required:
                      - revision
                      - rollout
                      - rolloutUID
                      - step
                      - type
                      type: object
                    events:
                      additionalProperties:
                        description: TriggerEvent is one occurrence of a state.
                        properties:
                          attempt:
                            description: Attempt counts how often this revision has
                              started over, as after an abort.
                            format: int32
                            type: integer
                          images:
                            description: Images follow the order of the containers.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          message:
                            description: Message is the Rollout's or the AnalysisRun's.
                            type: string
                          pausedAt:
                            description: PausedAt identifies the controller's pause
                              that was open, in Unix time.
                            format: int64
                            type: integer
                          podTemplateHash:
                            description: PodTemplateHash is the revision's.
                            type: string
                          revision:
                            description: Revision is its revision.
                            format: int64
                            type: integer
                          rollout:
                            description: Rollout is the name of the Rollout.
                            type: string
                          rolloutUID:
                            description: RolloutUID is its UID.
                            type: string
                          step:
                            description: Step is its status.currentStepIndex, from
                              0.
                            format: int32
                            type: integer
                          type:
                            description: Type is the state.
                            enum:
                            - Progressing
                            - Paused
                            - Completed
                            - Aborted
                            - Degraded
                            - AnalysisSucceeded
                            - AnalysisFailed
                            - AnalysisInconclusive
                            type: string
                        required:
                        - revision
                        - rollout
                        - rolloutUID
                        - step
                        - type
                        type: object
                      description: Events are those of the dependencies that were
                        met. They are dropped when the run ends.
                      type: object
                    failing:
                      description: Failing says that the run has gone over to onFailure.
                      type: boolean
                    finishedAt:
                      description: FinishedAt is when it ended.
                      format: date-time
                      type: string
                    id:
                      description: ID follows from the occurrence. It is the label
                        rolloutmanager.argoproj.io/run of what the run creates.
                      type: string
                    message:
                      description: Message says why the run failed, or was superseded.
                      type: string
                    phase:
                      description: Phase is Running, Succeeded, Failed or Superseded.
                        It is empty while the run waits to start.
                      type: string
                    revision:
                      description: Revision is that Rollout's, at the time.
                      format: int64
                      type: integer
                    rollout:
                      description: Rollout is the one whose event started the run.
                      type: string
                    startedAt:
                      description: StartedAt is when the run started.
                      format: date-time
                      type: string
                  required:
                  - id
                  - revision
                  - rollout
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
