# When any Rollout of the team is aborted, start an Argo Workflow from the WorkflowTemplate "investigate".
# That template must name an account for its pods, which may create and patch workflowtaskresults.
apiVersion: argoproj.io/v1alpha1
kind: RolloutTrigger
metadata:
  name: workflow-on-abort
spec:
  serviceAccountName: release-bot
  dependencies:
    - name: aborted
      selector: {matchLabels: {team: shop}}
      event: Aborted
  actions:
    - name: investigate
      create:
        resource:
          apiVersion: argoproj.io/v1alpha1
          kind: Workflow
          metadata:
            name: investigate-${{ event.rollout }}
          spec:
            workflowTemplateRef: {name: investigate}
            arguments:
              parameters:
                - {name: rollout, value: "${{ event.rollout }}"}
                - {name: revision, value: "${{ string(event.revision) }}"}
                - {name: reason, value: "${{ event.message }}"}
      wait: {timeout: 30m}
  rateLimit: {runs: 5, per: 1h}
