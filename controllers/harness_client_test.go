package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// user is the field manager of every change that a spec makes behind the operator's back.
const user = client.FieldOwner("a-user")

// read returns a function, fit for Eventually, that fetches a fresh copy of the object named by key.
func read[T client.Object](key T) func() (T, error) {
	return func() (T, error) { return testenv.Fetch(ctx, admin, key) }
}

func get[T client.Object](key T) T {
	GinkgoHelper()
	object, err := read(key)()
	Expect(err).NotTo(HaveOccurred())
	return object
}

func create[T client.Object](object T) T {
	GinkgoHelper()
	Expect(admin.Create(ctx, object, user)).To(Succeed())
	return object
}

// edit updates an object as kubectl edit does, and returns what was stored.
func edit[T client.Object](key T, change func(T)) (object T) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object = get(key)
		change(object)
		return admin.Update(ctx, object, user)
	})).To(Succeed())
	return object
}

// patch sends a JSON merge patch that is written as YAML.
func patch(object client.Object, content string) {
	GinkgoHelper()
	Expect(testenv.MergePatch(ctx, admin, object, content, user)).To(Succeed())
}

func remove(object client.Object) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(admin.Delete(ctx, object))).To(Succeed())
}

// removeAnyway deletes an object that the guard may hold.
func removeAnyway(object client.Object) {
	GinkgoHelper()
	allow := client.RawPatch(types.MergePatchType,
		[]byte(`{"metadata": {"annotations": {"`+annotationAllowDelete+`": "true"}}}`))
	Expect(client.IgnoreNotFound(admin.Patch(ctx, object.DeepCopyObject().(client.Object), allow, user))).To(Succeed())
	remove(object)
}

func manifestList(apiVersion, kind string) *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
}

func listOf(apiVersion, kind string, options ...client.ListOption) []unstructured.Unstructured {
	GinkgoHelper()
	list := manifestList(apiVersion, kind)
	Expect(admin.List(ctx, list, options...)).To(Succeed())
	return list.Items
}

func parse[T any](content string) (value T) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte(content), &value)).To(Succeed())
	return value
}

func describe(object client.Object) string {
	return fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))
}

func awaitPresent(keys ...client.Object) {
	GinkgoHelper()
	for _, key := range keys {
		Eventually(read(key)).ShouldNot(BeNil(), describe(key))
	}
}

func awaitAbsent(keys ...client.Object) {
	GinkgoHelper()
	for _, key := range keys {
		Eventually(func() error {
			_, err := read(key)()
			return err
		}).Should(testenv.BeNotFound(), describe(key))
	}
}

// versions maps objects to their resourceVersions: equal maps mean that nothing was touched.
func versions(keys ...client.Object) map[string]string {
	GinkgoHelper()
	return collect(keys, client.Object.GetResourceVersion)
}

// uids maps objects to their UIDs: equal maps mean that nothing was recreated.
func uids(keys ...client.Object) map[string]types.UID {
	GinkgoHelper()
	return collect(keys, client.Object.GetUID)
}

func collect[V any](keys []client.Object, value func(client.Object) V) map[string]V {
	GinkgoHelper()
	values := map[string]V{}
	for _, key := range keys {
		values[describe(key)] = value(get(key))
	}
	return values
}
