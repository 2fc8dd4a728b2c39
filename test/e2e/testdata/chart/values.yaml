installCRDs: true
keepCRDs: true
controller:
  replicas: 2
  image:
    registry: quay.io
    repository: argoproj/argo-rollouts
    tag: ""
notifications:
  secret:
    create: false
    items: {}
  notifiers: {}
  templates: {}
  triggers: {}
  subscriptions: []
