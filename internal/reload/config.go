// Package reload decides when a change to a ConfigMap or Secret is released through a Rollout, and which copies of
// the config its ReplicaSets refer to. It is pure, and decides from state alone: the config as it is now, against the
// ReplicaSets' pins and the digests on record.
package reload

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Kind is ConfigMap or Secret.
type Kind string

// These are the kinds of config.
const (
	ConfigMap Kind = "ConfigMap"
	Secret    Kind = "Secret"
)

// Kinds lists every Kind.
var Kinds = []Kind{ConfigMap, Secret}

// Ref names a ConfigMap or Secret in the Rollout's namespace.
type Ref struct {
	Kind Kind
	Name string
}

func (r Ref) String() string { return string(r.Kind) + "/" + r.Name }

func compareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

func sortedRefs[V any](byRef map[Ref]V) []Ref {
	return slices.SortedFunc(maps.Keys(byRef), compareRefs)
}

// Stamp says when a version of an object was first seen. The zero value is after no other.
type Stamp struct {
	At              time.Time
	ResourceVersion string
}

// watchSkew is how far two healthy watches may lag each other.
const watchSkew = time.Second

// after requires the resourceVersions and the times to agree, since a wrong true loses a reload. The times mislead
// when one watch was disconnected, and the resourceVersions of two kinds mislead unless one etcd holds both.
func (s Stamp) after(other Stamp) bool {
	order, err := resourceversion.CompareResourceVersion(s.ResourceVersion, other.ResourceVersion)
	return err == nil && order > 0 && s.At.Add(watchSkew).After(other.At)
}

// Config is the summary of a ConfigMap's or a Secret's metadata.
type Config struct {
	Name string
	Seen Stamp
	// Copy is nil unless the object is a pin.
	Copy            *Copy
	Ignore, Matched bool
	// pin and noPin are both false unless the annotation says either.
	pin, noPin bool
}

// ReadConfig summarizes metadata that arrived at the given time.
func ReadConfig(object metav1.Object, now time.Time) *Config {
	annotations := object.GetAnnotations()
	config := &Config{
		Name: object.GetName(), Seen: Stamp{At: now, ResourceVersion: object.GetResourceVersion()}, Copy: readCopy(object),
	}
	config.Ignore, _ = readSwitch(annotations[annotationIgnore])
	config.Matched, _ = readSwitch(annotations[annotationMatch])
	config.pin, config.noPin = readSwitch(annotations[annotationPin])
	return config
}

// Content stands for the data of a ConfigMap or Secret.
type Content struct {
	Digest string
	// Since is when the data became what it is.
	Since Stamp
	// Absent says that the config is optional and does not exist. Pods cannot tell that from an empty one, so its
	// Digest is that of no data.
	Absent bool
}

const digestBytes = 12

// Key is the HMAC key of the digests, so that reading a Rollout's record reveals nothing about a Secret.
type Key []byte

// Digest covers the object's identity too, so that two Secrets with equal data cannot be told to be so.
func (k Key) Digest(namespace string, ref Ref, data map[string][]byte) string {
	parts := [][]byte{[]byte(namespace), []byte(ref.String())}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		parts = append(parts, []byte(name), data[name])
	}
	return k.sum(parts...)
}

// Epoch identifies the records that are valid for one Rollout: those made with this key, since reload was last turned
// on. No other record is compared, so a new key, or turning reload off and on, starts no wave of reloads.
func (k Key) Epoch(activation, rolloutUID string) string {
	return k.sum([]byte("epoch"), []byte(activation), []byte(rolloutUID))
}

func (k Key) sum(parts ...[]byte) string {
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		_, _ = fmt.Fprintf(mac, "%d:", len(part))
		mac.Write(part)
	}
	return hex.EncodeToString(mac.Sum(nil)[:digestBytes])
}
