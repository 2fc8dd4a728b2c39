package controllers_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A helmRelease is a release as Helm leaves it, and an administrator who wants to adopt it.
type helmRelease struct {
	foreign.Install
	ns, kubeconfig, user string
	// storage is the namespace of the records, if that is not ns.
	storage string
	objects []*unstructured.Unstructured
	records []client.Object
}

// newHelmRelease installs the chart's objects, and the extra ones, in a new namespace. It stores no revision yet.
func newHelmRelease(theirs foreign.Install, extra ...string) *helmRelease {
	GinkgoHelper()
	r := &helmRelease{Install: theirs, ns: newNamespace()}
	r.Version = "v1.9.1"
	var err error
	r.objects, err = r.Objects(r.ns)
	Expect(err).NotTo(HaveOccurred())
	for _, text := range extra {
		object := manifest("%s", text)
		if !strings.HasPrefix(object.GetKind(), "Cluster") {
			object.SetNamespace(r.ns)
		}
		object.SetAnnotations(r.objects[0].GetAnnotations())
		r.objects = append(r.objects, object)
	}
	for _, object := range r.objects {
		Expect(creatingAs("helm")(object.DeepCopy())).To(Succeed())
	}
	DeferCleanup(r.removeClusterObjects)

	administrator := create(&corev1.ServiceAccount{ObjectMeta: named(r.ns, "administrator")})
	DeferCleanup(remove,
		create(
			manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s-administrator},
		roleRef: {kind: ClusterRole, name: cluster-admin},
		subjects: [{kind: ServiceAccount, namespace: %[1]s, name: administrator}]}`, r.ns)))
	r.user = "system:serviceaccount:" + r.ns + ":" + administrator.Name
	r.kubeconfig, err = cluster.KubeconfigFor(ctx, r.ns, administrator.Name)
	Expect(err).NotTo(HaveOccurred())
	return r
}

func (r *helmRelease) removeClusterObjects() {
	GinkgoHelper()
	for _, object := range r.objects {
		if object.GetNamespace() == "" {
			remove(object)
		}
	}
}

// store records a revision in Helm's format.
func (r *helmRelease) store(revision int, status, values string) *helmRelease {
	GinkgoHelper()
	var text strings.Builder
	for _, object := range r.objects {
		content, err := yaml.Marshal(object)
		Expect(err).NotTo(HaveOccurred())
		fmt.Fprintf(&text, "---\n# Source: argo-rollouts/templates/objects.yaml\n%s", content)
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	Expect(json.NewEncoder(writer).Encode(map[string]any{
		"name": r.Release, "namespace": r.ns, "version": revision, "info": map[string]string{"status": status},
		"config": parse[map[string]any](values), "manifest": text.String(),
	})).To(Succeed())
	Expect(writer.Close()).To(Succeed())

	record := &corev1.Secret{
		ObjectMeta: named(cmp.Or(r.storage, r.ns), fmt.Sprintf("sh.helm.release.v1.%s.v%d", r.Release, revision)),
		Type:       "helm.sh/release.v1",
		StringData: map[string]string{"release": base64.StdEncoding.EncodeToString(zipped.Bytes())},
	}
	record.Labels = map[string]string{
		"owner": "helm", "name": r.Release, "status": status, "version": strconv.Itoa(revision),
	}
	r.records = append(r.records, create(record))
	return r
}

func (r *helmRelease) object(kind, name string) *unstructured.Unstructured {
	GinkgoHelper()
	for _, object := range r.objects {
		if object.GetKind() == kind && object.GetName() == name {
			return object.DeepCopy()
		}
	}
	Fail("the release has no " + kind + " " + name)
	return nil
}

// start runs the command. A flag that is given again wins.
func (r *helmRelease) start(flags ...string) *gexec.Session {
	GinkgoHelper()
	binary, err := cluster.Manager(ctx)
	Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(ctx, binary,
		append([]string{"adopt", r.Release, "-n", r.ns, "--kubeconfig", r.kubeconfig}, flags...)...)
	command.Env = []string{}
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

type adoptOutcome struct {
	Code           int
	Stdout, Stderr string
}

// finish plays the Deployment controller until the command ends.
func (r *helmRelease) finish(session *gexec.Session) adoptOutcome {
	GinkgoHelper()
	Eventually(func() *gexec.Session {
		var ours appsv1.DeploymentList
		Expect(admin.List(ctx, &ours, client.InNamespace(r.ns), client.HasLabels{labelManaged})).To(Succeed())
		for i := range ours.Items {
			Expect(testenv.PlayDeployment(ctx, admin, &ours.Items[i])).
				To(Or(Succeed(), MatchError(apierrors.IsConflict, "IsConflict")))
		}
		return session
	}).Should(gexec.Exit())
	return adoptOutcome{session.ExitCode(), string(session.Out.Contents()), string(session.Err.Contents())}
}

func (r *helmRelease) adopt(flags ...string) adoptOutcome {
	GinkgoHelper()
	return r.finish(r.start(flags...))
}

// adoptWithoutWrites fails if the command writes anything.
func (r *helmRelease) adoptWithoutWrites(flags ...string) adoptOutcome {
	GinkgoHelper()
	requests := recordUser(cluster, r.user)
	got := r.adopt(flags...)
	Eventually(requests).Should(And(Not(BeEmpty()), HaveEach(HaveField("IsWrite()", false))))
	return got
}

// remains maps what is left of the release's objects and records to whether it still has a mark of Helm's.
func (r *helmRelease) remains() map[string]bool {
	GinkgoHelper()
	marked := map[string]bool{}
	for _, key := range r.objects {
		object, err := read(key)()
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		annotations := object.GetAnnotations()
		if err == nil {
			marked[key.GetKind()+" "+key.GetName()] = object.GetLabels()["app.kubernetes.io/managed-by"] == "Helm" ||
				annotations["meta.helm.sh/release-name"]+annotations["meta.helm.sh/release-namespace"] != ""
		}
	}
	for _, record := range listOf("v1", "Secret", client.InNamespace(r.ns), client.MatchingLabels{"owner": "helm"}) {
		marked["Secret "+record.GetName()] = true
	}
	return marked
}

func (r *helmRelease) savedValues() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(r.ns, r.Release+"-retired-values")}
}
