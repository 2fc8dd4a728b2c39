package trigger

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// maxReviewedNames bounds the questions about an account whose role names its Rollouts.
const maxReviewedNames = 16

// A Right is in the trigger's namespace. Without a name it is for every object of the kind.
type Right struct {
	Verb              string
	Kind              schema.GroupVersionKind
	Subresource, Name string
}

// A Reviewer asks as the trigger's ServiceAccount.
type Reviewer interface {
	// Lacks returns the right as a role would have it, or "" if the account has it or the kind is not served.
	Lacks(ctx context.Context, right Right) (string, error)
	ReadTemplate(ctx context.Context, ref v1alpha1.TemplateReference) (string, error)
}

// MissingRight names the first right without which an action would fail, or returns "". It cannot know a kind that
// comes from an expression.
func (p *Program) MissingRight(ctx context.Context, account Reviewer, rollouts []*View) (string, error) {
	for _, a := range slices.Concat(p.actions, p.onFailure) {
		lacking, err := p.lackedBy(ctx, account, a, rollouts)
		if err != nil {
			return "", err
		}
		if lacking != "" {
			return fmt.Sprintf("the ServiceAccount may not %s, which the action %s needs; add that to its role",
				lacking, a.Name), nil
		}
	}
	return "", nil
}

func (p *Program) lackedBy(ctx context.Context, account Reviewer, a action, rollouts []*View) (string, error) {
	var rights []Right
	switch {
	case a.Rollout != "":
		patch := Right{Verb: "patch", Kind: rollout.Kind, Subresource: subresourceOf(a.Rollout)}
		names := p.rolloutNames(rollouts)
		if lacking, err := account.Lacks(ctx, patch); lacking == "" || len(names) == 0 {
			return lacking, err
		}
		// A role may grant the right for Rollouts of certain names only.
		for _, name := range names {
			patch.Name = name
			rights = append(rights, patch)
		}
	case a.Create.ConfigMapRef != nil:
		ref := *a.Create.ConfigMapRef
		rights = []Right{{Verb: "get", Kind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Name: ref.Name}}
		// A template that cannot be read has no kind, and its run says why.
		text, _ := account.ReadTemplate(ctx, ref)
		document, _ := readManifest(text)
		a.kind = fixedKind(document)
	}
	if !a.kind.Empty() {
		rights = append(rights, Right{Verb: "create", Kind: a.kind})
		if a.Wait != nil {
			rights = append(rights, Right{Verb: "get", Kind: a.kind})
		}
	}
	for _, right := range rights {
		if lacking, err := account.Lacks(ctx, right); lacking != "" || err != nil {
			return lacking, err
		}
	}
	return "", nil
}

func subresourceOf(verb v1alpha1.RolloutAction) string {
	if verb == v1alpha1.ActionPause || verb == v1alpha1.ActionResume || verb == v1alpha1.ActionRestart {
		return ""
	}
	return "status"
}

func (p *Program) rolloutNames(rollouts []*View) []string {
	names := sets.New[string]()
	for _, d := range p.dependencies {
		names.Insert(d.Rollout)
	}
	for _, view := range rollouts {
		names.Insert(view.Name)
	}
	names.Delete("")
	return sets.List(names)[:min(names.Len(), maxReviewedNames)]
}
