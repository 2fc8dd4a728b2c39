// Package rights holds the RBAC markers of what it takes to install Argo Rollouts on a cluster. They
// are part of the operator's own role, and of the role that config/remote gives it on other clusters.
package rights

// The operator's own writes and watches. Where a rule has names, the operator touches no other object of that
// kind: it lists and watches by name, and creates by server-side apply, both of which RBAC can limit.
//
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list;watch
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,resourceNames=v1.route.openshift.io;v1.security.openshift.io,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=servicemonitors.monitoring.coreos.com;prometheusrules.monitoring.coreos.com;httproutes.gateway.networking.k8s.io,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=analysisruns.argoproj.io;analysistemplates.argoproj.io;clusteranalysistemplates.argoproj.io;experiments.argoproj.io;rollouts.argoproj.io,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings;clusterroles;clusterrolebindings,resourceNames=argo-rollouts;argo-rollouts-extra;argo-rollouts-dashboard,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,resourceNames=argo-rollouts-aggregate-to-admin;argo-rollouts-aggregate-to-edit;argo-rollouts-aggregate-to-view,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=argo-rollouts-guard,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,resourceNames=argo-rollouts;argo-rollouts-dashboard,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=argo-rollouts-config;argo-rollouts-notification-configmap,verbs=create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=argo-rollouts-notification-secret;argo-rollouts-dashboard-session,verbs=create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=argo-rollouts;argo-rollouts-dashboard,verbs=create
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,resourceNames=argo-rollouts-network-policy;argo-rollouts-dashboard,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=servicemonitors;prometheusrules,resourceNames=argo-rollouts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,resourceNames=argo-rollouts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,resourceNames=argo-rollouts-dashboard,verbs=delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes,resourceNames=argo-rollouts-dashboard,verbs=watch;create;delete
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,resourceNames=argo-rollouts-dashboard,verbs=delete
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes/custom-host,verbs=create;update
// +kubebuilder:rbac:groups="",resources=events,verbs=list

// Only its log says why a controller that is ready does not work.
//
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get

// An adopted Helm release can have any name.
//
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=delete

// What the operator grants, and so must hold, since it has neither escalate nor bind. These mirror
// internal/install/render/rules.go.
//
// +kubebuilder:rbac:groups=argoproj.io,resources=rollouts;rollouts/scale;rollouts/status;experiments;analysistemplates;clusteranalysistemplates;analysisruns,verbs=create;delete;deletecollection;get;list;patch;update;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=rollouts/finalizers,verbs=get;list;watch;update;patch
// +kubebuilder:rbac:groups=argoproj.io,resources=analysisruns/finalizers;experiments/finalizers,verbs=create;get;list;watch;update;patch;delete
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=create;get;list;watch;update;patch;delete
// +kubebuilder:rbac:groups="";apps,resources=deployments;podtemplates,verbs=get;list;watch;update;patch
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;patch;create;delete
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=create;get;update
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;update;watch
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups="",resources=events,verbs=create;update;patch
// +kubebuilder:rbac:groups="",resources=endpoints,verbs=get
// +kubebuilder:rbac:groups=networking.k8s.io;extensions,resources=ingresses,verbs=create;get;list;watch;update;patch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=create;get;list;watch;update;patch;delete
// +kubebuilder:rbac:groups=networking.istio.io,resources=virtualservices;destinationrules,verbs=watch;get;update;patch;list
// +kubebuilder:rbac:groups=split.smi-spec.io,resources=trafficsplits,verbs=create;watch;get;update;patch
// +kubebuilder:rbac:groups=getambassador.io;x.getambassador.io,resources=mappings;ambassadormappings,verbs=create;watch;get;update;list;delete
// +kubebuilder:rbac:groups=elbv2.k8s.aws;eks.amazonaws.com,resources=targetgroupbindings,verbs=list;get
// +kubebuilder:rbac:groups=appmesh.k8s.aws,resources=virtualservices,verbs=watch;get;list
// +kubebuilder:rbac:groups=appmesh.k8s.aws,resources=virtualnodes;virtualrouters,verbs=watch;get;list;update;patch
// +kubebuilder:rbac:groups=traefik.containo.us;traefik.io,resources=traefikservices,verbs=watch;get;update
// +kubebuilder:rbac:groups=apisix.apache.org,resources=apisixroutes,verbs=watch;get;update;create;delete
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,verbs=create;watch;get;update;patch;list
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes;grpcroutes;tcproutes;tlsroutes,verbs=get;list;update;patch
// +kubebuilder:rbac:groups=projectcontour.io,resources=httpproxies,verbs=get;patch
// +kubebuilder:rbac:groups=networking.gloo.solo.io,resources=routetables,verbs=get;list;patch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=argo-gatewayapi-configmap,verbs=update
