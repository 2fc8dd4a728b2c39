package informer_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// script stands in for an API server, so that a test decides the order of responses and events.
type script struct {
	*fixture
	lists   chan *corev1.SecretList
	watches chan *watch.FakeWatcher
	events  *watch.FakeWatcher
}

func (s *script) IsWatchListSemanticsUnSupported() bool { return true }

func (s *script) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	select {
	case list := <-s.lists:
		return list, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *script) WatchWithContext(context.Context, metav1.ListOptions) (watch.Interface, error) {
	events := watch.NewFake()
	s.watches <- events
	return events, nil
}

// newScript returns an informer that has listed nothing, at version 5.
func newScript(t *testing.T) *script {
	s := &script{
		fixture: &fixture{WithT: NewWithT(t)},
		lists:   make(chan *corev1.SecretList), watches: make(chan *watch.FakeWatcher, 1),
	}
	s.SetDefaultEventuallyTimeout(time.Minute)
	s.Informer = informer.New(s, s.options())
	s.Start(t.Context())
	s.list("5")
	s.Eventually(s.told).Should(HaveExactElements("synced"))
	return s
}

func (s *script) list(version string, items ...corev1.Secret) {
	s.lists <- &corev1.SecretList{ListMeta: metav1.ListMeta{ResourceVersion: version}, Items: items}
	s.events = <-s.watches
}

func (s *script) relist(version string, items ...corev1.Secret) {
	s.events.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
	s.list(version, items...)
}

func (s *script) value() string { return valueOf(s.Get("ns", "s")) }

// secret has its version as its value.
func secret(uid types.UID, version string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: "s", UID: uid, ResourceVersion: version, Labels: map[string]string{"value": version},
	}}
}

func TestALateWatchEventDoesNotUndoOurWrite(t *testing.T) {
	s := newScript(t)
	s.Record(secret("new", "10"))
	s.Expect([]string{s.value(), s.value()}).To(HaveEach("10"))
	s.events.Add(secret("old", "8"))
	s.Eventually(s.told).Should(ContainElement("s: none to 8"))
	s.Expect(s.value()).To(Equal("10"))
	s.events.Delete(secret("old", "9"))
	s.Eventually(s.told).Should(ContainElement("s: 9 to none"))
	s.Expect(s.value()).To(Equal("10"))
	s.Expect(s.In("ns")).To(HaveLen(1))
}

func TestALateResponseDoesNotReviveADeletedObject(t *testing.T) {
	s := newScript(t)
	s.events.Add(secret("a", "9"))
	s.events.Delete(secret("a", "10"))
	s.Eventually(s.told).Should(ContainElement("s: 10 to none"))
	s.Record(secret("a", "9"))
	s.Expect(s.value()).To(Equal("none"))
}

func TestOurDeletionShowsAtOnceAndGivesWayToWhatHappensNext(t *testing.T) {
	s := newScript(t)
	s.events.Add(secret("a", "9"))
	s.Eventually(s.told).Should(ContainElement("s: none to 9"))
	s.RecordDeletion("ns", "s", "9")
	s.Expect(s.value()).To(Equal("none"))
	s.Expect(s.All()).To(BeEmpty())
	s.Expect(s.In("ns")).To(BeEmpty())

	// A finalizer has kept the object.
	s.events.Modify(secret("a", "10"))
	s.Eventually(s.value).Should(Equal("10"))
}

func TestAnObjectOfOursThatTheWatchMissedAltogetherIsForgotten(t *testing.T) {
	s := newScript(t)
	s.Record(secret("a", "6"))
	s.relist("8")
	s.Expect(s.value()).To(Equal("none"))
	s.Expect(s.told()).To(HaveExactElements("synced", "s: 6 to none"))
}

func TestAListIsBelievedAfterARestoreOfEtcd(t *testing.T) {
	s := newScript(t)
	s.Record(secret("a", "20"))
	s.relist("3", *secret("a", "2"))
	s.Eventually(s.value).Should(Equal("2"))
}

func TestARelistReportsOnlyWhatChanged(t *testing.T) {
	s := newScript(t)
	s.relist("7", *secret("a", "6"))
	s.relist("8", *secret("a", "6"))
	s.relist("9")
	s.Eventually(s.told).Should(HaveExactElements("synced", "s: none to 6", "s: 6 to none"))
}

func TestEachVersionInABurstInheritsFromTheOneBefore(t *testing.T) {
	s := newScript(t)
	for version := 6; version <= 500; version++ {
		s.events.Modify(secret("a", strconv.Itoa(version)))
	}
	s.Eventually(func() *note { return s.Get("ns", "s") }).Should(Equal(&note{name: "s", value: "500", previous: "499"}))
}
