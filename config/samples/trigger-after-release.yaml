# Once a revision of "web" is fully released, run its migrations. Try three times, and run no more after a failure.
apiVersion: argoproj.io/v1alpha1
kind: RolloutTrigger
metadata:
  name: after-release
spec:
  serviceAccountName: release-bot
  dependencies:
    - {name: released, rollout: web, event: Completed}
  actions:
    - name: migrate
      create:
        resource:
          apiVersion: batch/v1
          kind: Job
          metadata:
            name: migrate-${{ event.revision }}
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 1800
            template:
              spec:
                restartPolicy: Never
                securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
                containers:
                  - name: migrate
                    image: ${{ event.images[0] }}
                    args: [migrate]
                    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      wait: {timeout: 35m}
      retry: {limit: 2, backoff: 1m}
  suspendOnFailure: true
