- kind: RolloutManager
  metadata: {namespace: argo-rollouts, name: fine, generation: 2}
  # Go cannot parse this quantity.
  spec: {controllerResources: {limits: {cpu: "1e1.5"}}}
  status:
    {observedGeneration: 2, phase: Available, version: v1.10.2, scope: Cluster, conditions: [{type: Ready, status: "True", message: all is well}]}
- kind: RolloutManager
  metadata: {namespace: clusters, name: held, generation: 1}
  spec: {hostCluster: {secretRef: {name: tokyo}}}
  status:
    observedGeneration: 1
    phase: Available
    version: v1.9.1
    scope: Cluster
    conditions: [{type: UpgradeNotice, status: "True", message: v1.9.1 keeps running in place of the default}]
- kind: RolloutManager
  metadata: {namespace: team-a, name: edited, generation: 3}
  status: {observedGeneration: 2, phase: Available, version: v1.10.2, scope: Namespace}
- kind: RolloutManager
  metadata: {namespace: team-b, name: new, generation: 1}
  status: {observedGeneration: -1}
- kind: RolloutManager
  metadata: {namespace: team-c, name: of-v0-0-x, generation: 4}
  status: {phase: Failure, conditions: [{type: Reconciled, status: "False", reason: InvalidRolloutManagerScope}]}
- kind: RolloutManager
  metadata: {namespace: team-d, name: garbled, generation: 1}
  status: {observedGeneration: 1, phase: Available, conditions: none}
- kind: RolloutManager
  metadata: {namespace: team-e, name: broken, generation: 1}
  status:
    observedGeneration: 1
    phase: Failure
    scope: Namespace
    conditions: [{type: Suspended, status: "True", message: suspended}, {type: Ready, status: "False", message: cannot pull the image}]

- kind: Rollout
  metadata: {namespace: shop, name: blue-green, generation: 1, annotations: {rollout.argoproj.io/revision: "12"}}
  spec: {replicas: 3, strategy: {blueGreen: {}}}
  status: {observedGeneration: "1", phase: Healthy, availableReplicas: 3}
- kind: Rollout
  metadata: {namespace: shop, name: edited, generation: 2, annotations: {rollout.argoproj.io/revision: "1"}}
  spec: &canary {replicas: 5, strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}}
  status: {observedGeneration: "1", phase: Healthy, currentStepIndex: 2, availableReplicas: 5}
- kind: Rollout
  metadata: {namespace: shop, name: paused, generation: 1, annotations: {rollout.argoproj.io/revision: "2"}}
  spec: *canary
  status: {observedGeneration: "1", phase: Paused, message: CanaryPauseStep, currentStepIndex: 1, availableReplicas: 5}
- kind: Rollout
  metadata: {namespace: warehouse, name: aborted, generation: 1, annotations: {rollout.argoproj.io/revision: "3"}}
  spec: *canary
  status: {observedGeneration: "1", phase: Degraded, message: "RolloutAborted: errors > 5%\nin \e[31mZürich", abort: true, availableReplicas: 4}

- kind: RolloutFleet
  metadata: {name: development, generation: 1}
  status: {observedGeneration: 1, summary: {clusters: 1, total: 2, healthy: 2}}
- kind: RolloutFleet
  metadata: {name: edge, generation: 1}
  status: {observedGeneration: 1, summary: {clusters: 7, staleClusters: 7}, staleClusters: [a, b, c, d, e, f, g]}
- kind: RolloutFleet
  metadata: {name: fresh, generation: 1}
  status: {observedGeneration: -1}
- kind: RolloutFleet
  metadata: {name: invalid, generation: 1}
  status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", message: "spec.selector: not an operator"}]}
- kind: RolloutFleet
  metadata: {name: production, generation: 1}
  status:
    observedGeneration: 1
    summary: {clusters: 12, staleClusters: 1, total: 100, degraded: 1, unknown: 2, paused: 3, progressing: 4, healthy: 90}
    staleClusters: [oslo]
    attention:
      - {cluster: tokyo, kind: Workflow, namespace: data, name: export, phase: Degraded, message: child failed}
      - {cluster: oslo, kind: Rollout, namespace: shop, name: web, phase: Unknown, message: the cluster is silent}
- kind: RolloutTrigger
  metadata: {namespace: shop, name: a-recovered, generation: 1}
  status:
    observedGeneration: 1
    succeeded: 1
    failed: 1
    runs: [{id: b, rollout: web, revision: 3, phase: Succeeded}, {id: a, rollout: web, revision: 2, phase: Failed}]
- kind: RolloutTrigger
  metadata: {namespace: shop, name: b-running, generation: 1}
  status:
    observedGeneration: 1
    waiting: [{id: d, rollout: cart, revision: 8}]
    runs:
      - id: c
        rollout: web
        revision: 3
        phase: Running
        actions: [{name: test, phase: Running, message: waiting for Job test-c, object: {kind: Job, name: test-c}}]
- kind: RolloutTrigger
  metadata: {namespace: shop, name: c-suspended, generation: 1}
  status: {observedGeneration: 1, conditions: [{type: Suspended, status: "True", message: spec.suspend is true}]}
- kind: RolloutTrigger
  metadata: {namespace: shop, name: d-misspelt, generation: 1}
  status: {observedGeneration: 1, conditions: [{type: Matching, status: "False", message: the namespace has no Rollout wbe}]}
- kind: RolloutTrigger
  metadata: {namespace: shop, name: e-powerless, generation: 1}
  status:
    observedGeneration: 1
    conditions: [{type: Ready, status: "False", reason: AccountLacksRights, message: the ServiceAccount may not create jobs.batch}]
- kind: RolloutTrigger
  metadata: {namespace: shop, name: f-edited, generation: 2}
  status: {observedGeneration: 1}
- kind: RolloutTrigger
  metadata: {namespace: shop, name: x-failed, generation: 1}
  status:
    observedGeneration: 1
    succeeded: 1
    failed: 1
    runs:
      - {id: f, rollout: cart, revision: 7, phase: Succeeded}
      - {id: e, rollout: web, revision: 2, phase: Failed, message: "action test failed: container t exited with code 3"}
- kind: RolloutTrigger
  metadata: {namespace: shop, name: y-held-up, generation: 1}
  status:
    observedGeneration: 1
    runs:
      - id: g
        rollout: web
        revision: 3
        phase: Running
        actions: [{name: test, phase: Succeeded}, {name: go, phase: Running, message: waiting for the Rollout to be resumed}]
- kind: RolloutTrigger
  metadata: {namespace: shop, name: z-halted, generation: 1}
  status:
    observedGeneration: 1
    conditions: [{type: Ready, status: "False", reason: AccountNotAllowed, message: the account has not agreed}]
    runs: [{id: h, rollout: web, revision: 3, phase: Running}]
- kind: RolloutManagerSet
  metadata: {namespace: clusters, name: all, generation: 4}
  status:
    observedGeneration: 4
    phase: Halted
    summary: {total: 6, updated: 3, ready: 4}
    conditions: [{type: Ready, status: "False", message: tokyo in the wave production has failed}]
    clusters:
      - {name: lab, wave: staging, state: Ready, version: v1.10.2}
      - {name: old-lab, wave: staging, state: Skipped}
      - {name: osaka, wave: production, state: Updating, version: v1.10.2, message: waiting for a pod to lead}
      - {name: tokyo, wave: production, state: Failed, version: v1.10.1, message: the new pod does not reconcile}
      - {name: zurich, wave: production, state: Waiting, version: v1.10.1}
      - {name: edge, wave: rest, state: Waiting, version: v1.10.1}
- kind: RolloutManagerSet
  metadata: {namespace: clusters, name: edited, generation: 2}
  status: {observedGeneration: 1, phase: Available, clusters: [{name: lab, wave: rest, state: Ready}]}
