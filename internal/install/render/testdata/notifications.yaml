# The defaults with two webhooks, one default replaced, and entries both as YAML and as strings.
spec:
  notifications:
    defaults: true
    selfService: true
    services:
      slack: |
        # Kept as written.
        token: $slack-token
      webhook.audit: {url: $audit-url, headers: [{name: Content-Type, value: application/json}]}
      webhook.chat: {url: $chat-url}
    templates:
      rollout-paused: {message: "{{ .rollout.metadata.name }} waits for you."}
    triggers:
      on-rollout-resumed: [{when: rollout.spec.replicas > 1, send: [rollout-updated]}]
    defaultTriggers: [on-rollout-completed, on-rollout-aborted]
    subscriptions:
    - recipients: [audit]
    - {recipients: ["slack:shop", chat], triggers: [on-rollout-paused], selector: team=shop}
