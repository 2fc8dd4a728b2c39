# An empty spec on a cluster with no optional kind.
spec: {}
