package framework

import (
	"context"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// History is what a watch has shown so far.
type History[V any] struct {
	mutex  sync.Mutex
	values []V
}

// All lists the values, oldest first.
func (h *History[V]) All() []V {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.values)
}

// Record keeps what describe makes of each version of some objects, until the spec ends. It outlasts a restart of
// the API server, after which it sees each object's present version again.
func Record[T client.Object, V any](
	ctx context.Context, c *Cluster, kind client.ObjectList, describe func(T) []V, selection ...client.ListOption,
) *History[V] {
	GinkgoHelper()
	h := &History[V]{}
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	DeferCleanup(stop)
	note := func(seen runtime.Object) {
		if object, ok := seen.(T); ok {
			h.add(describe(object))
		}
	}
	// A watch with no version would wait for the API server's cache to catch up, and miss what happens meanwhile.
	listAndWatch := func() (watch.Interface, error) {
		list := kind.DeepCopyObject().(client.ObjectList)
		if err := c.List(lifetime, list, selection...); err != nil {
			return nil, err
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			note(item)
		}
		from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
		return c.Watch(lifetime, list, append(slices.Clone(selection), from)...)
	}
	changes, err := listAndWatch()
	Expect(err).NotTo(HaveOccurred())
	go func() {
		for {
			if err == nil {
				for change := range changes.ResultChan() {
					note(change.Object)
				}
			}
			if testenv.Pause(lifetime, 100*time.Millisecond) != nil {
				return
			}
			changes, err = listAndWatch()
		}
	}()
	return h
}

func (h *History[V]) add(values []V) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.values = append(h.values, values...)
}
