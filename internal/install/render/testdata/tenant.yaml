# A tenant that turns off what it can. Its metadata must stay off the aggregate roles.
spec:
  namespaceScoped: true
  skipNotificationSecretDeployment: true
  networkPolicy: {enabled: false}
  additionalMetadata:
    labels: {team: shop}
    annotations: {contact: shop@example.com}
