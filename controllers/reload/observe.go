package reload

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// observation is what one reconcile knows of a Rollout.
type observation struct {
	reload.Situation
	key reload.Key
	// fatalProblem prevents any reload. Contents is empty then.
	fatalProblem string
}

// observe returns nil if an event is to come that brings another reconcile.
func (r *Reconciler) observe(
	ctx context.Context, w *watches, subject *reload.Subject, settings settings, state *rolloutState,
) (*observation, error) {
	w.setUses(subject, state, nil)
	seen := &observation{Situation: reload.Situation{
		Subject: subject, Workload: w.workloadOf(subject), ReplicaSets: w.replicaSets.InGroup(string(subject.UID)),
		Hashing: settings.hashing, Memory: state.memory,
		Configs: map[reload.Ref]*reload.Config{}, Contents: map[reload.Ref]*reload.Content{},
	}}
	if seen.Workload == nil {
		return nil, nil
	}
	var err error
	if seen.Pins, err = r.observePins(ctx, w, seen.Situation, state); err != nil {
		return nil, err
	}
	seen.Policy = reload.NewPolicy(settings.ReloadSpec, subject.Annotations, &seen.Workload.Template, seen.Pins)
	selected := w.selectConfigs(&seen.Situation, state)
	if settings.isOn() {
		seen.fatalProblem = fatalProblem(seen.Situation, settings, len(selected))
	}
	if settings.isOn() && seen.fatalProblem == "" && (len(selected) > 0 || subject.HasRecord) {
		if err := r.observeContents(ctx, w, seen, settings, selected); err != nil {
			return nil, err
		}
	}
	if w.rollouts.Get(subject.Namespace, subject.Name) != subject {
		// The Rollout changed while its config was read.
		return nil, nil
	}
	seen.Now, seen.Aborted = time.Now(), w.abortedUser(subject, seen.Policy.Effect)
	seen.Record = seen.LatestRecord(state.recordOf(subject, seen.Epoch))
	return seen, nil
}

// fatalProblem counts a missing or malformed template only on a Rollout that may use reload.
func fatalProblem(s reload.Situation, settings settings, selected int) string {
	usesReload := settings.AutoReloadAll || len(s.Subject.Annotations) > 0 || s.Subject.HasRecord
	if err := s.Workload.Template.Err; err != nil && (usesReload || len(s.Pins) > 0) {
		return err.Error()
	}
	if selected > reload.MaxConfigs {
		return fmt.Sprintf("%d ConfigMaps and Secrets are selected; narrow the annotations to at most %d",
			selected, reload.MaxConfigs)
	}
	return ""
}

// observePins takes each pin's digest from its name. It asks the API server before it takes a pin for gone, because
// the ReplicaSet that the webhook made it for can arrive first.
func (r *Reconciler) observePins(
	ctx context.Context, w *watches, s reload.Situation, state *rolloutState,
) (reload.Pins, error) {
	subject, pins := s.Subject, reload.Pins{}
	refs := pinsAmong(&s.Workload.Template, s.ReplicaSets)
	w.setUses(subject, state, refs)
	for _, ref := range refs {
		config := w.config(subject.Namespace, ref)
		if config == nil {
			object, err := r.configs.metadataOf(subject.Namespace, ref.Kind).Get(ctx, ref.Name, metav1.GetOptions{})
			if client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading %s: %w", ref, err)
			}
			if err == nil {
				config = reload.ReadConfig(object, time.Now())
			}
		}
		if pin, ok := w.asPin(subject.Namespace, ref, config); ok {
			pins[ref] = pin
		}
	}
	return pins, nil
}

// selectConfigs fills in the Configs, and returns those that the policy selects, with absent optional ones.
// It calls setUses before it reads the cache, so that a change in between still enqueues the Rollout.
func (w *watches) selectConfigs(s *reload.Situation, state *rolloutState) (selected []reload.Ref) {
	uses := s.Policy.Candidates()
	for ref, pin := range s.Pins {
		uses = append(uses, ref, pin.Source)
	}
	for _, kind := range reload.Kinds {
		if s.Policy.HasPatterns(kind) {
			uses = append(uses, reload.Ref{Kind: kind})
		}
	}
	uses = reload.Distinct(uses)
	w.setUses(s.Subject, state, uses)

	for _, ref := range uses {
		if ref.Name == "" {
			for _, config := range w.configs[ref.Kind].In(s.Subject.Namespace) {
				s.Configs[reload.Ref{Kind: ref.Kind, Name: config.Name}] = config
			}
		} else if config := w.config(s.Subject.Namespace, ref); config != nil {
			s.Configs[ref] = config
		} else if s.Policy.IsOptional(ref) && s.Policy.WouldSelect(ref) {
			selected = append(selected, ref)
		}
	}
	for ref, config := range s.Configs {
		if s.Policy.Selects(ref.Kind, config) {
			selected = append(selected, ref)
		}
	}
	return reload.Distinct(selected)
}

func (r *Reconciler) observeContents(
	ctx context.Context, w *watches, seen *observation, settings settings, selected []reload.Ref,
) (err error) {
	namespace := seen.Subject.Namespace
	if seen.key, err = r.keyring.get(ctx, w.configs[reload.Secret]); err != nil {
		return err
	}
	seen.Epoch = seen.key.Epoch(settings.activation, string(seen.Subject.UID))
	for _, ref := range selected {
		content, err := w.contents.get(ctx, seen.key, namespace, ref, ref)
		switch {
		case err != nil:
			return err
		case content != nil:
			seen.Contents[ref] = content
		case seen.Policy.IsOptional(ref):
			seen.Contents[ref] = &reload.Content{Digest: seen.key.Digest(namespace, ref, nil), Absent: true}
		}
	}

	// A name with an unknown digest may come from a key that was lost, so the pin's data has to say what it holds.
	recorded := seen.Subject.Record.In(seen.Epoch)
	for _, ref := range seen.PinsInUse() {
		pin := seen.Pins[ref]
		known := []string{"", seen.Contents[pin.Source].Digest}
		if recorded != nil {
			known = append(known, recorded.Digests[pin.Source.String()])
		}
		if slices.Contains(known, pin.Digest) {
			continue
		}
		content, err := w.contents.get(ctx, seen.key, namespace, ref, pin.Source)
		if err != nil {
			return err
		}
		if content != nil {
			seen.Pins[ref] = reload.Pin{Source: pin.Source, Digest: content.Digest}
		}
	}
	return nil
}
