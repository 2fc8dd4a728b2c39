package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// errNoChance says that an action found nothing to act on.
var errNoChance = errors.New("nothing to act on")

// A user changes the cluster as an administrator, past the proxy.
type user struct {
	client  client.Client
	cluster *observer
	random  *rand.Rand
	// namespaceScoped is the scope that the operator admits at present.
	namespaceScoped bool
	userObjects     userObjects
}

var actions = []struct {
	name   string
	weight int
	do     func(*user, context.Context) error
}{
	{"valid edit", 24, (*user).editValidly},
	{"edit that is refused", 5, (*user).editBadly},
	{"RolloutManager created", 10, (*user).createManager},
	{"RolloutManager deleted", 6, (*user).deleteManager},
	{"object changed", 18, (*user).changeObject},
	{"object deleted", 18, (*user).deleteObject},
	{"data added to a ConfigMap or Secret", 6, (*user).addData},
	{"label added", 3, (*user).addLabel},
	{"own object created", 4, (*user).createOwn},
	{"own object or data deleted", 6, (*user).deleteOwn},
}

// act tries one action, and counts it if it changed something.
func (u *user) act(ctx context.Context, done tally) error {
	var lots []int
	for i, action := range actions {
		for range action.weight {
			lots = append(lots, i)
		}
	}
	action := actions[pick(u.random, lots...)]
	err := action.do(u, ctx)
	switch {
	case err == nil:
		done[action.name]++
	case errors.Is(err, errNoChance), apierrors.IsNotFound(err), apierrors.IsConflict(err), apierrors.IsAlreadyExists(
		err), isGuardsRefusal(err):
	default:
		return fmt.Errorf("%s: %w", action.name, err)
	}
	return nil
}

func isGuardsRefusal(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), render.GuardName)
}

func (u *user) read(ctx context.Context, ref plan.Ref) (client.Object, error) {
	object := observed.NewObject(u.client.Scheme(), ref)
	return object, u.client.Get(ctx, client.ObjectKeyFromObject(object), object)
}

// choose reads one of the objects that fit.
func (u *user) choose(ctx context.Context, fits func(plan.Ref, client.Object) bool) (plan.Ref, client.Object, error) {
	refs := u.cluster.world().refs(func(ref plan.Ref, object client.Object) bool {
		return ref.Kind != managerKind && fits(ref, object)
	})
	if len(refs) == 0 {
		return plan.Ref{}, nil, errNoChance
	}
	ref := pick(u.random, refs...)
	object, err := u.read(ctx, ref)
	if err == nil && !fits(ref, object) {
		err = errNoChance
	}
	return ref, object, err
}

func (u *user) update(ctx context.Context, object client.Object) error {
	before := object.GetResourceVersion()
	err := u.client.Update(ctx, object)
	if err != nil || object.GetResourceVersion() != before {
		return err
	}
	return errNoChance
}
