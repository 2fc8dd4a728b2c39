package remote

// The account on another cluster needs these beside the rules of controllers/rights. The operator's
// own role does not get them.
//
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch;create;patch
