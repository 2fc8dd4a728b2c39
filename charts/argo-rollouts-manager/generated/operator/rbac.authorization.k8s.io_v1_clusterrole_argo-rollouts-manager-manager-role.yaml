apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: argo-rollouts-manager
    app.kubernetes.io/part-of: argo-rollouts-manager
  name: argo-rollouts-manager-manager-role
rules:
- apiGroups:
  - ""
  resourceNames:
  - argo-gatewayapi-configmap
  resources:
  - configmaps
  verbs:
  - update
- apiGroups:
  - ""
  resourceNames:
  - argo-rollouts-config
  - argo-rollouts-notification-configmap
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - patch
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  - services
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - endpoints
  - pods/log
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - list
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - update
  - watch
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - argo-rollouts-dashboard-session
  - argo-rollouts-notification-secret
  resources:
  - secrets
  verbs:
  - create
  - delete
  - patch
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - create
  - impersonate
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - argo-rollouts
  - argo-rollouts-dashboard
  resources:
  - serviceaccounts
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  - apps
  resources:
  - deployments
  - podtemplates
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - argo-rollouts-manager-webhook
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - argo-rollouts-guard
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - analysisruns.argoproj.io
  - analysistemplates.argoproj.io
  - clusteranalysistemplates.argoproj.io
  - experiments.argoproj.io
  - rollouts.argoproj.io
  resources:
  - customresourcedefinitions
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - httproutes.gateway.networking.k8s.io
  - prometheusrules.monitoring.coreos.com
  - servicemonitors.monitoring.coreos.com
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - rolloutfleets.argoproj.io
  - workloadreports.argoproj.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - rolloutmanagersets.argoproj.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - rollouttriggers.argoproj.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiregistration.k8s.io
  resourceNames:
  - v1.route.openshift.io
  - v1.security.openshift.io
  resources:
  - apiservices
  verbs:
  - list
  - watch
- apiGroups:
  - apisix.apache.org
  resources:
  - apisixroutes
  verbs:
  - create
  - delete
  - get
  - update
  - watch
- apiGroups:
  - appmesh.k8s.aws
  resources:
  - virtualnodes
  - virtualrouters
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - appmesh.k8s.aws
  resources:
  - virtualservices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - delete
- apiGroups:
  - apps
  resourceNames:
  - argo-rollouts
  - argo-rollouts-dashboard
  resources:
  - deployments
  verbs:
  - create
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - analysisruns
  - analysistemplates
  - clusteranalysistemplates
  - experiments
  - rollouts
  - rollouts/scale
  - rollouts/status
  verbs:
  - create
  - delete
  - deletecollection
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - analysisruns/finalizers
  - experiments/finalizers
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - rolloutfleets
  - rollouttriggers
  - workloadreports
  verbs:
  - list
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - rolloutfleets/status
  - rolloutmanagers/status
  - rolloutmanagersets/status
  - rollouttriggers/status
  verbs:
  - patch
- apiGroups:
  - argoproj.io
  resources:
  - rolloutmanagers
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - rolloutmanagers/finalizers
  verbs:
  - update
- apiGroups:
  - argoproj.io
  resources:
  - rolloutmanagersets
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - argoproj.io
  resources:
  - rollouts/finalizers
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - eks.amazonaws.com
  - elbv2.k8s.aws
  resources:
  - targetgroupbindings
  verbs:
  - get
  - list
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - extensions
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - create
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - gateway.networking.k8s.io
  resources:
  - grpcroutes
  - httproutes
  - tcproutes
  - tlsroutes
  verbs:
  - get
  - list
  - patch
  - update
- apiGroups:
  - gateway.networking.k8s.io
  resourceNames:
  - argo-rollouts-dashboard
  resources:
  - httproutes
  verbs:
  - create
  - delete
  - watch
- apiGroups:
  - getambassador.io
  - x.getambassador.io
  resources:
  - ambassadormappings
  - mappings
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - monitoring.coreos.com
  resourceNames:
  - argo-rollouts
  resources:
  - prometheusrules
  - servicemonitors
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - networking.gloo.solo.io
  resources:
  - routetables
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - networking.istio.io
  resources:
  - destinationrules
  - virtualservices
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - networking.k8s.io
  resourceNames:
  - argo-rollouts-dashboard
  resources:
  - ingresses
  verbs:
  - delete
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - create
- apiGroups:
  - networking.k8s.io
  resourceNames:
  - argo-rollouts-dashboard
  - argo-rollouts-network-policy
  resources:
  - networkpolicies
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - operators.coreos.com
  resources:
  - clusterserviceversions
  verbs:
  - list
- apiGroups:
  - policy
  resourceNames:
  - argo-rollouts
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - projectcontour.io
  resources:
  - httpproxies
  verbs:
  - get
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - argo-rollouts
  - argo-rollouts-dashboard
  - argo-rollouts-extra
  resources:
  - clusterrolebindings
  - clusterroles
  - rolebindings
  - roles
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - argo-rollouts-aggregate-to-admin
  - argo-rollouts-aggregate-to-edit
  - argo-rollouts-aggregate-to-view
  resources:
  - clusterroles
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  - roles
  verbs:
  - create
- apiGroups:
  - route.openshift.io
  resources:
  - routes
  verbs:
  - create
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - route.openshift.io
  resourceNames:
  - argo-rollouts-dashboard
  resources:
  - routes
  verbs:
  - delete
- apiGroups:
  - route.openshift.io
  resources:
  - routes/custom-host
  verbs:
  - create
  - update
- apiGroups:
  - split.smi-spec.io
  resources:
  - trafficsplits
  verbs:
  - create
  - get
  - patch
  - update
  - watch
- apiGroups:
  - traefik.containo.us
  - traefik.io
  resources:
  - traefikservices
  verbs:
  - get
  - update
  - watch
