package controllers

// What the operator needs on its own cluster, beside the rules of package rights.
//
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutmanagers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutmanagers/status,verbs=patch
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutmanagers/finalizers,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// It creates these kinds by POST, which RBAC cannot limit to names. Changing and deleting them stays limited,
// but for the ConfigMaps and Secrets that package reload needs as pins.
//
// +kubebuilder:rbac:groups="",resources=serviceaccounts;configmaps;secrets,verbs=create
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=create
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=create
