package reload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// parallelPins is how many of one ReplicaSet's configs are read at once.
const parallelPins = 8

// admit pins a ReplicaSet that is about to start a revision. It never refuses: what it cannot pin runs on the live
// config, until the reconciler pins that or reports why it cannot.
func (r *Reconciler) admit(ctx context.Context, request admission.Request) admission.Response {
	response := admission.Allowed("")
	patch, err := r.patchFor(ctx, request)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot pin all config of a ReplicaSet")
	}
	if patch != nil {
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

func (r *Reconciler) patchFor(ctx context.Context, request admission.Request) ([]byte, error) {
	object, old := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(request.Object.Raw); err != nil {
		return nil, err
	}
	isReused := request.Operation == admissionv1.Update
	if isReused {
		if err := old.UnmarshalJSON(request.OldObject.Raw); err != nil || !reload.IsReused(old, object) {
			return nil, err
		}
	}
	rs := reload.ReadReplicaSet(object, time.Now())
	if rs == nil {
		return nil, nil
	}
	// A ReplicaSet may name any owner, so what is to be copied comes from the stored Rollout, and not from the request.
	subject, workload, err := r.readOwner(ctx, request.Namespace, rs)
	if subject == nil || err != nil {
		return nil, err
	}
	settings, err := r.settingsFor(ctx, subject)
	if err != nil || (isReused && !subject.MayRenew(rs, workload, settings.hashing)) {
		return nil, err
	}
	policy := reload.NewPolicy(settings.ReloadSpec, subject.Annotations, &workload.Template, nil)
	pins, pinErr := r.pinAll(ctx, subject, policy)
	template, err := rollout.Template(object)
	return reload.Admit(rs, pins).AdmissionPatch(&template), errors.Join(err, pinErr)
}

// readOwner goes past the cache, which a standby lacks, and which may not have the edit that made the ReplicaSet yet.
func (r *Reconciler) readOwner(
	ctx context.Context, namespace string, rs *reload.ReplicaSet,
) (*reload.Subject, *reload.Object, error) {
	object, err := r.dynamic.Objects.Resource(rollout.Resource).Namespace(namespace).
		Get(ctx, rs.Rollout, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("reading the Rollout: %w", err)
	}
	subject := reload.ReadSubject(object)
	if subject == nil || subject.UID != rs.RolloutUID {
		return nil, nil, nil
	}
	if subject.Workload == nil {
		return subject, &subject.Object, nil
	}
	resource, ok := subject.Workload.Resource()
	if !ok {
		return nil, nil, nil
	}
	object, err = r.dynamic.Objects.Resource(resource).Namespace(namespace).
		Get(ctx, subject.Workload.Name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("reading the Rollout's workload: %w", err)
	}
	return subject, reload.ReadObject(object), nil
}

// pinAll returns the pin of each config that is to have one. Along with an error it returns those that it could make.
func (r *Reconciler) pinAll(
	ctx context.Context, subject *reload.Subject, policy *reload.Policy,
) (map[reload.Ref]reload.Ref, error) {
	sources := policy.MayPin()
	if len(sources) == 0 || len(sources) > reload.MaxConfigs {
		return nil, nil
	}
	w := r.watches.Get()
	var inUse []reload.Ref
	if w != nil && w.IsCurrent() {
		inUse = w.pinsOf(subject)
	} else {
		w = nil
	}
	key, err := r.keyFor(ctx, w)
	if err != nil {
		return nil, err
	}

	var mu sync.Mutex
	pins := map[reload.Ref]reload.Ref{}
	var group errgroup.Group
	group.SetLimit(parallelPins)
	for _, source := range sources {
		group.Go(func() (err error) {
			digest, isKnown := w.cachedPin(key, subject, policy, source, inUse)
			if !isKnown {
				digest, err = r.pinLive(ctx, w, key, subject, policy, source)
			}
			if digest != "" {
				mu.Lock()
				defer mu.Unlock()
				pins[source] = reload.PinOf(source, digest)
			}
			return err
		})
	}
	err = group.Wait()
	return pins, err
}

func (r *Reconciler) keyFor(ctx context.Context, w *watches) (reload.Key, error) {
	if w != nil {
		return r.keyring.get(ctx, w.configs[reload.Secret])
	}
	secret, err := r.keyring.read(ctx)
	if err != nil {
		return nil, err
	}
	return secret.Data[keyField], nil
}

// cachedPin is pinLive for a config that needs no request: one that is not pinned, or whose pin the Rollout uses.
func (w *watches) cachedPin(
	key reload.Key, subject *reload.Subject, policy *reload.Policy, source reload.Ref, inUse []reload.Ref,
) (digest string, isKnown bool) {
	if w == nil {
		return "", false
	}
	config := w.config(subject.Namespace, source)
	if config == nil || !policy.Pins(source.Kind, config) {
		return "", config != nil
	}
	content, isCurrent := w.contents.cached(key, subject.Namespace, source, config)
	ref := reload.PinOf(source, content.Digest)
	return content.Digest, isCurrent && w.config(subject.Namespace, ref) != nil && slices.Contains(inUse, ref)
}

// pinLive pins a config's present content, and returns its digest, or "" if the config is not to be pinned.
func (r *Reconciler) pinLive(
	ctx context.Context, w *watches, key reload.Key, subject *reload.Subject, policy *reload.Policy, source reload.Ref,
) (string, error) {
	object, err := r.configs.read(ctx, subject.Namespace, source)
	config := reload.ReadConfig(object, time.Now())
	switch {
	case apierrors.IsNotFound(err) && policy.IsOptional(source):
		// An empty pin keeps the config from the stable pods when it appears.
		config.Name = source.Name
	case apierrors.IsNotFound(err):
		return "", nil
	case err != nil:
		return "", err
	}
	if !policy.Pins(source.Kind, config) {
		return "", nil
	}
	digest := key.Digest(subject.Namespace, source, dataOf(object))
	if _, err := r.configs.pin(ctx, w, subject, source, digest, object); err != nil {
		return "", err
	}
	return digest, nil
}
