//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A shape is one of the ways to write a Rollout.
type shape struct{ blueGreen, workloadRef bool }

var shapes = []shape{{false, false}, {true, false}, {false, true}, {true, true}}

// A pinnedApp has two pods, which get the key COLOUR of a ConfigMap both as a variable and as a file.
type pinnedApp struct {
	*framework.Rollout
	shape
	namespace string
	settings  *corev1.ConfigMap
	// manifests is the file that would be in Git, without the ConfigMap.
	manifests string
}

func installPinning(ctx context.Context) *framework.Manager {
	GinkgoHelper()
	manager := cluster.Install(ctx, cluster.NewNamespace(ctx),
		v1alpha1.RolloutManagerSpec{Reload: &v1alpha1.ReloadSpec{AutoReloadAll: true}})
	Eventually(ctx, manager.Status).Should(haveTrueCondition(v1alpha1.ConditionConfigPinned))
	return manager
}

// createPinnedApp starts with the colour "good". The overlays are YAML for the ConfigMap and for the Rollout.
func createPinnedApp(ctx context.Context, s shape, onConfig, onRollout string) *pinnedApp {
	GinkgoHelper()
	a := &pinnedApp{shape: s, namespace: cluster.NewNamespace(ctx)}
	a.settings = &corev1.ConfigMap{ObjectMeta: testenv.Named(a.namespace, "settings")}
	create := func(object *unstructured.Unstructured) {
		object.SetNamespace(a.namespace)
		Expect(cluster.Create(ctx, object)).To(Succeed())
	}
	settings := testenv.Manifest("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {COLOUR: good}}")
	testenv.Merge(settings, "{%s}", onConfig)
	create(settings)

	var inGit []byte
	commit := func(object *unstructured.Unstructured) {
		content, err := object.MarshalJSON()
		Expect(err).NotTo(HaveOccurred())
		inGit = append(inGit, content...)
	}
	a.Rollout = cluster.CreateRollout(ctx, a.namespace, func(rollout *unstructured.Unstructured) {
		spec := rollout.Object["spec"].(map[string]any)
		pod := spec["template"].(map[string]any)["spec"].(map[string]any)
		testenv.Merge(&unstructured.Unstructured{Object: pod["containers"].([]any)[0].(map[string]any)},
			"{envFrom: [{configMapRef: {name: settings}}], volumeMounts: [{name: settings, mountPath: /settings}]}")
		testenv.Merge(rollout, "spec: {template: {spec: {volumes: [{name: settings, configMap: {name: settings}}]}}}")
		testenv.Merge(rollout, "{%s}", onRollout)
		if s.blueGreen {
			create(testenv.Manifest("{apiVersion: v1, kind: Service, metadata: {name: active}, " +
				"spec: {selector: {app: app}, ports: [{port: 80}]}}"))
			testenv.Merge(rollout, `spec: {strategy: {canary: null, blueGreen: {activeService: active,
				autoPromotionEnabled: false, scaleDownDelaySeconds: 1, abortScaleDownDelaySeconds: 1}}}`)
		}
		if s.workloadRef {
			workload := testenv.Manifest("{apiVersion: apps/v1, kind: Deployment, metadata: {name: pods}}")
			workload.Object["spec"] = map[string]any{
				"replicas": int64(0), "selector": spec["selector"], "template": spec["template"],
			}
			commit(workload)
			create(workload)
			testenv.Merge(rollout, "spec: {template: null, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: pods}}")
		}
		commit(rollout)
	})
	a.manifests = filepath.Join(GinkgoT().TempDir(), "app.json")
	framework.WriteFile(a.manifests, inGit)
	return a
}

func (a *pinnedApp) kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return cluster.Kubectl(ctx, append([]string{"--namespace", a.namespace}, args...)...)
}

func (a *pinnedApp) setColour(ctx context.Context, colour string) {
	GinkgoHelper()
	cluster.MergePatch(ctx, a.settings, fmt.Sprintf(`{"data": {"COLOUR": %q}}`, colour))
}

// colours asks each serving pod what it has, as "variable/file".
func (a *pinnedApp) colours(ctx context.Context) ([]string, error) {
	pods, err := a.ServingPods(ctx)
	for i := 0; i < len(pods) && err == nil; i++ {
		pods[i], err = framework.ToolAt("KUBECTL").Try(ctx, "exec", "--namespace", a.namespace, pods[i], "--",
			"/bin/busybox", "sh", "-c", `printf %s/%s "$COLOUR" "$(/bin/busybox cat /settings/COLOUR)"`)
	}
	return pods, err
}

// awaitColours waits for one pod of each colour, which has that both as its variable and as its file.
func (a *pinnedApp) awaitColours(ctx context.Context, colours ...string) {
	GinkgoHelper()
	wanted := make([]string, len(colours))
	for i, colour := range colours {
		wanted[i] = colour + "/" + colour
	}
	Eventually(ctx, a.colours).Should(ConsistOf(wanted), "%+v in %s", a.shape, a.namespace)
}

// awaitCanary waits for the pause, at which a canary has replaced one pod, and a preview runs beside both.
func (a *pinnedApp) awaitCanary(ctx context.Context, stable, next string) {
	GinkgoHelper()
	if a.blueGreen {
		a.awaitColours(ctx, stable, stable, next, next)
	} else {
		a.awaitColours(ctx, stable, next)
	}
	a.AwaitPause(ctx)
}

// refreshFiles makes the kubelet update the pods' volumes now, where it would take up to 90 seconds.
func (a *pinnedApp) refreshFiles(ctx context.Context) {
	GinkgoHelper()
	a.kubectl(ctx, "annotate", "pods", "--all", "--overwrite", "refreshed="+time.Now().Format(time.RFC3339Nano))
}

func (a *pinnedApp) stableHash(ctx context.Context) string {
	GinkgoHelper()
	hash, _, _ := unstructured.NestedString(a.Live(ctx).Object, "status", "stableRS")
	return hash
}

// pins lists the copies in the namespace.
func (a *pinnedApp) pins(ctx context.Context) (names []string, err error) {
	var list corev1.ConfigMapList
	err = cluster.List(ctx, &list, client.InNamespace(a.namespace), client.HasLabels{"rolloutmanager.argoproj.io/pin-of"})
	for _, pin := range list.Items {
		names = append(names, pin.Name)
	}
	return names, err
}

// mounted lists the ConfigMap of each of the Rollout's ReplicaSets.
func (a *pinnedApp) mounted(ctx context.Context) (names []string, err error) {
	var list appsv1.ReplicaSetList
	err = cluster.List(ctx, &list, client.InNamespace(a.namespace), client.HasLabels{"rollouts-pod-template-hash"})
	for _, rs := range list.Items {
		names = append(names, rs.Spec.Template.Spec.Volumes[0].ConfigMap.Name)
	}
	return names, err
}

// warnings lists those of the namespace as "reason: message".
func (a *pinnedApp) warnings(ctx context.Context) []string {
	GinkgoHelper()
	return strings.Split(a.kubectl(ctx, "get", "events", "--field-selector", "type=Warning", "--output",
		`jsonpath={range .items[*]}{.reason}: {.message}{"\n"}{end}`), "\n")
}
