package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const foreignObjectBytes = 10 << 10

// measureForeignObjects puts Secrets and ConfigMaps into the install's own namespace, where even
// a cache that is limited by namespace would take them in.
func measureForeignObjects(ctx context.Context, r *runner) error {
	namespaces, err := r.createNamespaces(ctx, 1)
	if err != nil {
		return err
	}
	each := r.options.foreign
	data := strings.Repeat("x", foreignObjectBytes)
	if err := r.createAll(ctx, 2*each, func(i int) client.Object {
		name := metav1.ObjectMeta{Namespace: namespaces[0], Name: fmt.Sprintf("foreign-%d", i)}
		if i < each {
			return &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"data": data}}
		}
		return &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"data": data}}
	}); err != nil {
		return err
	}

	if err := r.startOperator(ctx, namespaceScope); err != nil {
		return err
	}
	if _, err := r.install(ctx, namespaces); err != nil {
		return err
	}
	if err := r.awaitRest(ctx); err != nil {
		return err
	}
	return r.reportMemory(fmt.Sprintf("one install beside %d foreign objects", 2*each), foreignMemory[each])
}
