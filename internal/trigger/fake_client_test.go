package trigger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// fault is what goes wrong with one call.
type fault int

const (
	none fault = iota
	crashBefore
	crashAfter
	lostRequest
	lostResponse
	refused
)

var (
	faults       = []fault{crashBefore, crashAfter, lostRequest, lostResponse}
	errCrash     = errors.New("the operator was killed")
	errLost      = errors.New("connection reset")
	errOvertaken = errors.New("the trigger has changed")
)

// fakeClient is the Client of one call of Advance.
type fakeClient struct {
	*world
	// version is the trigger's resourceVersion, as the reconcile knows it.
	version, calls int
}

func (p *fakeClient) call(name string, effect func() error) error {
	p.calls++
	if p.calls > 2000 {
		p.t.Fatal("Advance does not end")
	}
	fault := p.faultOf(name)
	switch fault {
	case crashBefore:
		panic(errCrash)
	case lostRequest:
		return errLost
	case refused:
		return Terminalf("%s is forbidden", name)
	default:
	}
	err := effect()
	if fault == crashAfter {
		panic(errCrash)
	}
	if fault == lostResponse {
		return errLost
	}
	return err
}

func (p *fakeClient) Store(_ context.Context, status *v1alpha1.RolloutTriggerStatus, notices []Notice) error {
	return p.call("Store", func() error {
		if p.version != len(p.triggers) {
			return errOvertaken
		}
		encoded, err := json.Marshal(status)
		p.Expect(err).NotTo(HaveOccurred())
		next := *p.trigger()
		next.Status = v1alpha1.RolloutTriggerStatus{}
		p.Expect(json.Unmarshal(encoded, &next.Status)).To(Succeed())
		p.triggers, p.notices, p.version = append(p.triggers, &next), append(p.notices, notices...), p.version+1
		return nil
	})
}

func (p *fakeClient) Rollout(_ context.Context, name string) (object *unstructured.Unstructured, err error) {
	err = p.call("Rollout", func() error {
		if c := p.canary(name); c != nil {
			object = c.object()
		}
		return nil
	})
	return object, err
}

func (p *fakeClient) Images(_ context.Context, workload rollout.Workload) ([]string, error) {
	return []string{"image-of-" + workload.Name}, p.call("Images", func() error { return nil })
}

func (p *fakeClient) ReadTemplate(_ context.Context, ref v1alpha1.TemplateReference) (text string, err error) {
	err = p.call("ReadTemplate", func() error {
		var found bool
		text, found = p.templates[ref.Key]
		if !found {
			return Terminalf("ConfigMap %s has no key %q", ref.Name, ref.Key)
		}
		return nil
	})
	return text, err
}

func (p *fakeClient) Create(_ context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	err := p.call("Create", func() error {
		if p.objects[describe(referenceTo(object))] == nil {
			created := object.DeepCopy()
			created.SetUID(types.UID(fmt.Sprint("object-", len(p.created))))
			p.objects[describe(referenceTo(object))], p.created = created, append(p.created, created)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p.objects[describe(referenceTo(object))].DeepCopy(), nil
}

func (p *fakeClient) Get(_ context.Context, ref v1alpha1.CreatedObject) (*unstructured.Unstructured, error) {
	if err := p.call("Get", func() error { return nil }); err != nil {
		return nil, err
	}
	return p.objects[describe(&ref)].DeepCopy(), nil
}

func (p *fakeClient) Watch(ref v1alpha1.CreatedObject) WatchState {
	if err := p.call("Watch", func() error { return nil }); err != nil {
		return WatchState{Err: err}
	}
	at := slices.IndexFunc(p.created, func(object *unstructured.Unstructured) bool { return object.GetUID() == ref.UID })
	return WatchState{Object: p.created[at].DeepCopy(), Gone: p.objects[describe(&ref)] == nil}
}

// Delete leaves an object that waits for its dependents, until the test removes it.
func (p *fakeClient) Delete(_ context.Context, ref v1alpha1.CreatedObject, how metav1.DeletionPropagation) error {
	return p.call("Delete", func() error {
		if object := p.objects[describe(&ref)]; object != nil && how == metav1.DeletePropagationForeground {
			object.SetDeletionTimestamp(new(metav1.NewTime(p.now)))
		} else {
			delete(p.objects, describe(&ref))
		}
		return nil
	})
}

func (p *fakeClient) Pods(context.Context, *batchv1.Job) ([]corev1.Pod, error) {
	if err := p.call("Pods", func() error { return nil }); err != nil {
		return nil, err
	}
	return p.pods, nil
}

func (p *fakeClient) Patch(_ context.Context, name string, patch rollout.Patch) (generation int64, err error) {
	err = p.call("Patch", func() error {
		c := p.canary(name)
		if c == nil {
			return ErrConflict
		}
		err := c.patch(patch)
		generation = c.generation
		return err
	})
	return generation, err
}
