# Tells a Slack channel how each release ends. Put the key slack-token in the Secret argo-rollouts-notification-secret.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: notifications
  namespace: argo-rollouts
spec:
  notifications:
    defaults: true
    services:
      slack:
        token: $slack-token
    subscriptions:
    - recipients:
      - slack:releases
      triggers:
      - on-rollout-completed
      - on-rollout-aborted
