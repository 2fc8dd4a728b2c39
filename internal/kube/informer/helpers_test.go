package informer_test

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	logf.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	var err error
	cluster, err = testenv.Start()
	if err == nil {
		m.Run()
		err = cluster.Stop()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// note is what the tests keep of an object that has the label "value".
type note struct {
	name, value string
	// previous is inherited from the version before.
	previous string
}

// A fixture is a namespace, and an informer that reaches it through a proxy, with the operator's rights.
type fixture struct {
	*WithT
	*informer.Informer[note]
	t         *testing.T
	namespace string
	proxy     *testenv.Proxy

	mu  sync.Mutex
	log []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{WithT: NewWithT(t), t: t, namespace: strings.ToLower(t.Name())}
	f.SetDefaultEventuallyTimeout(time.Minute)
	f.Expect(cluster.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}})).
		To(Succeed())
	var err error
	f.proxy, err = cluster.StartProxy()
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(f.proxy.Close)

	return f
}

func (f *fixture) options() informer.Options[note] {
	return informer.Options[note]{
		Summarize: func(object metav1.Object) *note {
			if value, ok := object.GetLabels()["value"]; ok {
				return &note{name: object.GetName(), value: value}
			}
			return nil
		},
		Group:   func(n *note) string { return n.value },
		Inherit: func(before, after *note) { after.previous = before.value },
		Changed: func(key types.NamespacedName, before, after *note) {
			f.tell(fmt.Sprintf("%s: %s to %s", key.Name, valueOf(before), valueOf(after)))
		},
		Synced: func() { f.tell("synced") },
	}
}

func valueOf(n *note) string {
	if n == nil {
		return "none"
	}
	return n.value
}

func (f *fixture) tell(line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, line)
}

func (f *fixture) told() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.log)
}

func (f *fixture) start(source informer.Source) {
	kubeconfig, err := cluster.OperatorKubeconfig(f.t.Context())
	f.Expect(err).NotTo(HaveOccurred())
	kubeconfig, rerouteErr := f.proxy.Reroute(kubeconfig)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	f.Expect(errors.Join(rerouteErr, err)).To(Succeed())
	httpClient, err := rest.HTTPClientFor(config)
	f.Expect(err).NotTo(HaveOccurred())
	client, err := informer.NewClient(config, httpClient)
	f.Expect(err).NotTo(HaveOccurred())
	source.Namespace = f.namespace
	f.Informer = informer.New(client.ListWatch(source), f.options())
	f.Start(f.t.Context())
}

func (f *fixture) create(name string) *corev1.ConfigMap {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name,
		Labels: map[string]string{"value": "1"}}}
	f.Expect(cluster.Client.Create(f.t.Context(), object)).To(Succeed())
	return object
}

// relabel returns the new version, and leaves the given one as it is.
func (f *fixture) relabel(object *corev1.ConfigMap, label, value string) *corev1.ConfigMap {
	object = object.DeepCopy()
	object.Labels = map[string]string{label: value}
	f.Expect(cluster.Client.Update(f.t.Context(), object)).To(Succeed())
	return object
}
