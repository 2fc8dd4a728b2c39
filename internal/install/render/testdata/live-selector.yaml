# A Deployment whose selector a v0.0.x operator filled with a label that has since been edited.
facts:
  Selector: {app.kubernetes.io/name: argo-rollouts, team: old}
spec:
  ha: {enabled: true}
  additionalMetadata:
    labels: {team: new}
