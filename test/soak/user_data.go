package main

import (
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func (u *user) drawEntry() (key, value string) {
	return userPrefix + pick(u.random, "x", "y", "z"), strconv.Itoa(u.random.Int())
}

func (u *user) fill(object client.Object) {
	key, value := u.drawEntry()
	switch typed := object.(type) {
	case *corev1.ConfigMap:
		typed.Data = dataOf(typed)
		typed.Data[key] = value
	case *corev1.Secret:
		typed.StringData = map[string]string{key: value}
	}
}

func (u *user) addData(ctx context.Context) error {
	ref, object, err := u.choose(ctx, func(ref plan.Ref, _ client.Object) bool {
		return slices.Contains(sharedObjects(ref.Namespace), ref)
	})
	if err != nil {
		return err
	}
	if hasLostOwner(ctx, u.client, object) {
		// The garbage collector is about to take it, whatever the operator does.
		return errNoChance
	}
	return u.keep(ctx, ref, object, func() { u.fill(object) })
}

func (u *user) addLabel(ctx context.Context) error {
	ref, object, err := u.chooseInstalled(ctx)
	if err != nil {
		return err
	}
	key, value := u.drawEntry()
	return u.keep(ctx, ref, object, func() { object.GetLabels()[key] = value })
}

// keep makes a change that must last. It looks for losses first, as the new record would hide them.
func (u *user) keep(ctx context.Context, ref plan.Ref, object client.Object, change func()) error {
	if err := violated(losesNone, u.userObjects.lostFrom(ref, object)); err != nil {
		return err
	}
	change()
	if err := u.update(ctx, object); err != nil {
		return err
	}
	u.userObjects[ref] = object
	return nil
}

// createOwn makes an object that the operator must use in place of its own, or one that only looks like its own.
func (u *user) createOwn(ctx context.Context) error {
	namespace := pick(u.random, namespaces...)
	ref := pick(u.random, append(sharedObjects(namespace),
		plan.Ref{Kind: plan.ServiceAccount, Namespace: namespace, Name: render.Name},
		plan.Ref{Kind: plan.Secret, Namespace: namespace, Name: render.Name},
	)...)
	// The operator's is replaced in one go, which it may not see in time.
	present, err := u.read(ctx, ref)
	if err == nil {
		if isUsers(present) || hasUserData(present) || !u.leavesTrace(ctx, ref, present) {
			return errNoChance
		}
		if err := deleteUnchanged(ctx, u.client, present); err != nil {
			return err
		}
	}
	object := observed.NewObject(u.client.Scheme(), ref)
	object.SetLabels(map[string]string{labelUserMade: "true", plan.LabelPartOf: render.Name})
	u.fill(object)
	if err := u.client.Create(ctx, object); err != nil {
		return err
	}
	lost := u.userObjects.lostFrom(ref, nil)
	u.userObjects[ref] = object
	return violated(losesNone, lost)
}

// deleteOwn makes room for the operator's object again.
func (u *user) deleteOwn(ctx context.Context) error {
	ref, object, err := u.choose(ctx, func(_ plan.Ref, object client.Object) bool {
		return isUsers(object) || hasUserData(object)
	})
	if err != nil {
		return err
	}
	if err := violated(losesNone, u.userObjects.lostFrom(ref, object)); err != nil {
		return err
	}
	if ownerOf(object) != "" && !u.leavesTrace(ctx, ref, object) {
		return errNoChance
	}
	if err := deleteUnchanged(ctx, u.client, object); err != nil {
		return err
	}
	delete(u.userObjects, ref)
	return nil
}
