package plan

// These names are stored in users' clusters: renaming one needs a migration.
const (
	// FieldManager is the name under which the operator writes.
	FieldManager = "argo-rollouts-manager"
	// CreateFieldManager is the name under which it creates by POST. The fields of that request count as applied,
	// unlike those of a patch, which has the same operation in managedFields.
	CreateFieldManager = FieldManager + "-create"
	// OwnerKind is the kind that owner references point to.
	OwnerKind = "RolloutManager"
	// OwnerCRD names the CRD of that kind.
	OwnerCRD = "rolloutmanagers.argoproj.io"

	// MarkPrefix starts each of the operator's own labels and annotations.
	MarkPrefix = "rolloutmanager.argoproj.io/"
	// LabelManaged is "true" on every object that the operator made.
	LabelManaged = MarkPrefix + "managed"

	// AnnotationOwner is the namespace/name of the RolloutManager, on objects that cannot refer to it.
	AnnotationOwner = MarkPrefix + "owner"
	// AnnotationOwnerUID is that RolloutManager's UID.
	AnnotationOwnerUID = MarkPrefix + "owner-uid"
	// AnnotationHomeCluster is the ID of the cluster whose operator made the object. A RolloutManager with
	// a hostCluster has it too, so that a copy restored into another cluster can recognise its install.
	AnnotationHomeCluster = MarkPrefix + "home-cluster"
	// AnnotationRemote is "true" on what a RolloutManager made through a kubeconfig. Only its finalizer removes that.
	AnnotationRemote = MarkPrefix + "remote"
	// AnnotationTerms says on a cluster role what another install must agree to, if it is to share the role.
	AnnotationTerms = MarkPrefix + "terms"
	// AnnotationAdopted is "true" on the objects of an install that another tool made.
	AnnotationAdopted = MarkPrefix + "adopted"
	// AnnotationCRDVersion tells a reader which release's fields the operator last gave a CRD. Nothing depends on it.
	AnnotationCRDVersion = MarkPrefix + "argo-rollouts-version"
	// AnnotationCopiedFor is on a notification Secret that has keys from a hub. It is the UID of their RolloutManager.
	AnnotationCopiedFor = MarkPrefix + "copied-for"
	// AnnotationAllowDelete is set to "true" by a user, to delete an object that the guard holds.
	AnnotationAllowDelete = MarkPrefix + "allow-delete"

	// AnnotationAccountUID replaces the pods when their ServiceAccount is made anew.
	AnnotationAccountUID = MarkPrefix + "account-uid"
	// AnnotationAccount replaces the pods when the account's annotations change, as webhooks read those once.
	AnnotationAccount = MarkPrefix + "account-annotations"
	// AnnotationTrustedCA replaces the pods when the extra root certificates change.
	AnnotationTrustedCA = MarkPrefix + "trusted-ca"
	// AnnotationPlugins replaces the pods when the plugin lists change.
	AnnotationPlugins = MarkPrefix + "plugins"
	// AnnotationImage is the image as rendered, before a webhook or a person changed it.
	AnnotationImage = MarkPrefix + "image"
	// AnnotationTemplate is a digest of the rendered pod template. It tells which spec a pod is from.
	AnnotationTemplate = MarkPrefix + "template"

	// AnnotationTerm names the leader whom a probe is for.
	AnnotationTerm = MarkPrefix + "term"
)

// Helm marks each object of a release with these.
const (
	AnnotationHelmRelease   = "meta.helm.sh/release-name"
	AnnotationHelmNamespace = "meta.helm.sh/release-namespace"
	LabelManagedBy          = "app.kubernetes.io/managed-by"
)

// OLM marks each CRD of a bundle with these, and leaves them on it when a later bundle drops the CRD.
const (
	LabelOLMManaged = "olm.managed"
	// LabelPrefixOLMPackage is followed by the package's name, a dot and the Subscription's namespace.
	LabelPrefixOLMPackage = "operators.coreos.com/"
	// LabelPrefixOurPackage also covers the bundles of v0.0.x, whose package has the same name.
	LabelPrefixOurPackage = LabelPrefixOLMPackage + "argo-rollouts-manager."
	// AnnotationPrefixOLMAlongside makes OLM put LabelOLMManaged back.
	AnnotationPrefixOLMAlongside = "operatorframework.io/installed-alongside-"
)

// AnnotationHelmPolicy makes "helm upgrade" spare an object when it is "keep".
const AnnotationHelmPolicy = "helm.sh/resource-policy"

// KeepAnnotations stop the tool that made an adopted object from pruning it.
var KeepAnnotations = map[string]string{
	AnnotationAdopted:                   "true",
	AnnotationHelmPolicy:                "keep",
	"argocd.argoproj.io/sync-options":   "Prune=false,Delete=false",
	"kustomize.toolkit.fluxcd.io/prune": "disabled",
}

// The standard labels, and the name that most of an install goes by.
const (
	LabelName      = "app.kubernetes.io/name"
	LabelPartOf    = "app.kubernetes.io/part-of"
	LabelComponent = "app.kubernetes.io/component"
	AppName        = "argo-rollouts"
)

// The keys of the plugin ConfigMap that belong to the operator, whoever made the ConfigMap.
const (
	KeyTrafficPlugins = "trafficRouterPlugins"
	KeyMetricPlugins  = "metricProviderPlugins"
	// KeyStaleMetricPlugins was written by early v0.0.x operators. Argo Rollouts does not read it.
	KeyStaleMetricPlugins = "metricPlugins"
)

// KeyStepPlugins is ours only while a spec lists step plugins: v0.0.x had no field, so users wrote it by hand.
const KeyStepPlugins = "stepPlugins"

// PluginKeys are the keys that Argo Rollouts reads plugins from.
var PluginKeys = []string{KeyTrafficPlugins, KeyMetricPlugins, KeyStepPlugins}

// PluginConfigMapName is the ConfigMap that Argo Rollouts reads its plugins from.
const PluginConfigMapName = AppName + "-config"

// DashboardName is that of the dashboard's objects, and of its container.
const DashboardName = AppName + "-dashboard"

// LoopbackArgument closes a dashboard to other pods.
const LoopbackArgument = "--address=127.0.0.1"

// The dashboard's login seals its cookies with this key of this Secret.
const (
	SessionSecretName = DashboardName + "-session"
	KeySession        = "key"
)

// NotificationSecretName is the Secret that Argo Rollouts reads its notification tokens from.
const NotificationSecretName = AppName + "-notification-secret"
