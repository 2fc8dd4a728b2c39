package framework

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/blang/semver/v4"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	olmcrds "github.com/operator-framework/api/crds"
	"github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const packageName = "argo-rollouts-manager"

// OLM plays the part of the Operator Lifecycle Manager v0 for the Subscription of config/olm. It acts only when a spec
// calls it.
type OLM struct {
	cluster *Cluster
	// installed is the newest ClusterServiceVersion.
	installed *operatorsv1alpha1.ClusterServiceVersion
}

// PlayOLM serves OLM's kinds until the spec ends. Operator.Purge removes what the returned OLM installs.
func (c *Cluster) PlayOLM(ctx context.Context) *OLM {
	GinkgoHelper()
	Expect(operatorsv1alpha1.AddToScheme(c.Scheme())).To(Succeed())
	for _, crd := range []*apiextensionsv1.CustomResourceDefinition{
		olmcrds.CatalogSource(), olmcrds.ClusterServiceVersion(), olmcrds.OperatorGroup(), olmcrds.Subscription(),
	} {
		Expect(c.Create(ctx, crd.DeepCopy())).To(Succeed())
		DeferCleanup(c.Kubectl, "delete", "crd", crd.Name)
		Eventually(ctx, func() error { return c.TryKubectl(ctx, "get", crd.Name) }).Should(Succeed())
	}
	return &OLM{cluster: c}
}

// AwaitSubscription returns the Subscription once it exists.
func (o *OLM) AwaitSubscription(ctx context.Context) *operatorsv1alpha1.Subscription {
	GinkgoHelper()
	key := &operatorsv1alpha1.Subscription{ObjectMeta: testenv.Named(testenv.OperatorNamespace, packageName)}
	Eventually(ctx, Fetch(ctx, o.cluster, key)).ShouldNot(BeNil())
	return Current(ctx, o.cluster, key)
}

// Install installs or upgrades to the bundle of a source tree. Only the operator's image is not the bundle's.
// The functions in whilePending are called when the Subscription is up to date, and nothing is installed yet.
func (o *OLM) Install(ctx context.Context, tree, image string, whilePending ...func()) {
	GinkgoHelper()
	c, subscription, replaced := o.cluster, o.AwaitSubscription(ctx), o.installed
	bundle, err := manifests.GetBundleFromDir(filepath.Join(tree, "bundle"))
	Expect(err).NotTo(HaveOccurred())
	csv := bundle.CSV
	By("installing " + csv.Name + " as OLM would")
	if replaced != nil {
		skips, err := semver.ParseRange(csv.Annotations[operatorsv1alpha1.SkipRangeAnnotationKey])
		Expect(err).NotTo(HaveOccurred())
		Expect(skips(replaced.Spec.Version.Version)).To(BeTrue(), "OLM would stay at %s", replaced.Name)
	}

	csv.Namespace = subscription.Namespace
	csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.Containers[0].Image = image
	Expect(c.Create(ctx, csv)).To(Succeed())
	o.setStatus(ctx, csv, "phase: Pending")
	o.setStatus(ctx, subscription, fmt.Sprintf("state: AtLatestKnown, installedCSV: %s, lastUpdated: %q",
		csv.Name, time.Now().UTC().Format(time.RFC3339)))
	for _, check := range whilePending {
		check()
	}

	o.installed = csv
	for _, object := range bundle.Objects {
		if object.GetKind() != operatorsv1alpha1.ClusterServiceVersionKind {
			o.overwrite(ctx, object)
		}
	}
	o.grant(ctx)
	o.Reconfigure(ctx)
	o.setStatus(ctx, csv, "phase: Succeeded")
	if replaced != nil {
		Expect(c.Delete(ctx, replaced)).To(Succeed())
	}
}

// Reconfigure runs the operator with the Subscription's present variables, and waits until it leads.
func (o *OLM) Reconfigure(ctx context.Context) {
	GinkgoHelper()
	wanted := o.installed.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].DeepCopy()
	added := []corev1.EnvVar{{Name: "OPERATOR_CONDITION_NAME", Value: o.installed.Name}}
	if config := o.AwaitSubscription(ctx).Spec.Config; config != nil {
		added = append(added, config.Env...)
	}
	container := &wanted.Spec.Template.Spec.Containers[0]
	container.Env = overrideEnv(container.Env, added)

	deployment := &appsv1.Deployment{ObjectMeta: testenv.Named(o.installed.Namespace, wanted.Name)}
	o.write(ctx, deployment, func() { deployment.Labels, deployment.Spec = wanted.Label, wanted.Spec })
	o.cluster.Operator.AwaitLeader(ctx)
}

// OwnedKinds names the CRDs that the installed ClusterServiceVersion owns.
func (o *OLM) OwnedKinds() (names []string) {
	for _, crd := range o.installed.Spec.CustomResourceDefinitions.Owned {
		names = append(names, crd.Name)
	}
	return names
}

// FirstExample is what a console offers to create, in the operator's namespace.
func (o *OLM) FirstExample() *unstructured.Unstructured {
	GinkgoHelper()
	var examples []*unstructured.Unstructured
	Expect(json.Unmarshal([]byte(o.installed.Annotations["alm-examples"]), &examples)).To(Succeed())
	examples[0].SetNamespace(o.installed.Namespace)
	return examples[0]
}

func (o *OLM) setStatus(ctx context.Context, object client.Object, fields string) {
	GinkgoHelper()
	patch, err := yaml.YAMLToJSON([]byte("status: {" + fields + "}"))
	Expect(err).NotTo(HaveOccurred())
	Expect(o.cluster.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

// overwrite replaces a whole object, and with that the labels and annotations that others have put on it.
func (o *OLM) overwrite(ctx context.Context, wanted *unstructured.Unstructured) {
	GinkgoHelper()
	if wanted.GetKind() == "Service" {
		wanted.SetNamespace(o.installed.Namespace)
	}
	if wanted.GetKind() == "CustomResourceDefinition" {
		testenv.Merge(wanted, `metadata: {labels: {olm.managed: "true", operators.coreos.com/%[1]s.%[2]s: ""},
			annotations: {operatorframework.io/installed-alongside-1: %[2]s/%[3]s}}`,
			packageName, o.installed.Namespace, o.installed.Name)
		defer o.cluster.AwaitEstablished(ctx, wanted.GetName())
	}
	object := wanted.DeepCopy()
	o.write(ctx, object, func() {
		version := object.GetResourceVersion()
		wanted.DeepCopyInto(object)
		object.SetResourceVersion(version)
	})
}

// grant gives the namespaced permissions everywhere too, as OLM does for AllNamespaces.
func (o *OLM) grant(ctx context.Context) {
	GinkgoHelper()
	install := o.installed.Spec.InstallStrategy.StrategySpec
	for i, permission := range slices.Concat(install.ClusterPermissions, install.Permissions) {
		account := &corev1.ServiceAccount{ObjectMeta: testenv.Named(o.installed.Namespace, permission.ServiceAccountName)}
		metadata := metav1.ObjectMeta{
			Name: fmt.Sprint(packageName, "-olm-", i), Labels: map[string]string{"app.kubernetes.io/name": packageName},
		}
		role, binding := &rbacv1.ClusterRole{ObjectMeta: metadata}, &rbacv1.ClusterRoleBinding{ObjectMeta: metadata}
		o.write(ctx, account, func() {})
		o.write(ctx, role, func() { role.Rules = permission.Rules })
		o.write(ctx, binding, func() {
			binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name}
			binding.Subjects = []rbacv1.Subject{
				{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name},
			}
		})
	}
}

// write creates or updates an object. One in the operator's namespace goes with the installed ClusterServiceVersion.
func (o *OLM) write(ctx context.Context, object client.Object, change func()) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		_, err := controllerutil.CreateOrUpdate(ctx, o.cluster, object, func() error {
			change()
			if object.GetNamespace() == "" {
				return nil
			}
			return controllerutil.SetOwnerReference(o.installed, object, o.cluster.Scheme())
		})
		return err
	})).To(Succeed())
}
