package join

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const verifyPoll = 250 * time.Millisecond

// A renewal has been asked of the operator or the agent. It shows that the address, the account and its rights all
// work from there, which the user's own machine cannot tell.
type renewal struct {
	cluster *Cluster
	// secret is as it was written.
	secret *corev1.Secret
	// The rest is for messages: who renews at whom, the flag for that address, and what to do if nothing is heard.
	who, whom, flag, otherwise string
}

// verify fails for a renewal that was tried and failed. One that was not tried in time is only mentioned, since the
// operator may be starting, or the agent's image may be on its way.
func (r *run) verify(ctx context.Context, patience time.Duration) error {
	if patience == 0 {
		return nil
	}
	deadline := time.Now().Add(patience)
	var errs []error
	for _, asked := range r.renewals {
		// The last look comes after the deadline, so that no request is cut short by it.
		var done bool
		err := wait.PollUntilContextCancel(ctx, verifyPoll, true, func(ctx context.Context) (_ bool, err error) {
			done, err = asked.isDone(ctx)
			return done || time.Now().After(deadline), err
		})
		switch {
		case err != nil:
			return err
		case done:
			r.say("The %s has reached %s, and renews its token by itself.", asked.who, asked.whom)
			continue
		}
		if err := asked.failure(ctx); err != nil {
			errs = append(errs, err)
		} else {
			r.say("Warning: the %s has not renewed its token within %s. If that stays so, the token expires; %s.",
				asked.who, patience, asked.otherwise)
		}
	}
	return errors.Join(errs...)
}

func (asked renewal) isDone(ctx context.Context) (bool, error) {
	current := &corev1.Secret{ObjectMeta: named(asked.secret.Namespace, asked.secret.Name)}
	found, err := asked.cluster.find(ctx, current)
	return found && !metav1.HasAnnotation(current.ObjectMeta, v1alpha1.AnnotationRenewNow), err
}

// failure returns the warning about this very version of the Secret, if there is one.
func (asked renewal) failure(ctx context.Context) error {
	var events corev1.EventList
	err := asked.cluster.List(ctx, &events, client.InNamespace(asked.secret.Namespace), client.MatchingFields{
		"reason": v1alpha1.ReasonTokenNotRenewed, "involvedObject.uid": string(asked.secret.UID),
		"involvedObject.resourceVersion": asked.secret.ResourceVersion,
	})
	if err != nil || len(events.Items) == 0 {
		return err
	}
	return fmt.Errorf("all is set up, but the %s says: %s. If it needs another address for %s, pass %s",
		asked.who, events.Items[len(events.Items)-1].Message, asked.whom, asked.flag)
}
