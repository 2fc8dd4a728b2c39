# When the canary of "web" pauses at its second step, test it. Then promote it, or abort it.
apiVersion: argoproj.io/v1alpha1
kind: RolloutTrigger
metadata:
  name: smoke-test
spec:
  serviceAccountName: release-bot
  dependencies:
    - {name: paused, rollout: web, event: Paused, filter: event.step == 1}
  actions:
    - name: test
      create:
        resource:
          apiVersion: batch/v1
          kind: Job
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 600
            template:
              spec:
                restartPolicy: Never
                securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
                containers:
                  - name: test
                    image: ${{ event.images[0] }}
                    args: [smoke-test]
                    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      wait: {timeout: 10m}
    - {name: promote, rollout: Promote}
  onFailure:
    - {name: abort, rollout: Abort}
