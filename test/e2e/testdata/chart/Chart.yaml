apiVersion: v2
name: argo-rollouts
description: A stand-in for the argo-rollouts chart, with its object names, labels and switches. The suite adds the CRDs' schemas.
version: 0.0.0
appVersion: v1.9.1
