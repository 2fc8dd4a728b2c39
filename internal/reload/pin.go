package reload

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// labelPinOf marks the immutable copy of a ConfigMap or Secret, and names its source.
const labelPinOf = "rolloutmanager.argoproj.io/pin-of"

const (
	pinInfix = "-pin-"
	maxStem  = validation.DNS1123SubdomainMaxLength - len(pinInfix) - 2*digestBytes
)

var pinSuffix = regexp.MustCompile(fmt.Sprintf("%s[0-9a-f]{%d}", pinInfix, 2*digestBytes))

// PinOf returns the pin for one content of a config.
func PinOf(source Ref, digest string) Ref {
	return Ref{source.Kind, Stem(source.Name) + pinInfix + digest}
}

// ParsePinName splits the name that PinOf gives. It uses no regular expression, because each reconcile asks it about
// every reference of every ReplicaSet.
func ParsePinName(name string) (stem, digest string, ok bool) {
	at := strings.LastIndex(name, pinInfix)
	if at < 1 {
		return "", "", false
	}
	stem, digest = name[:at], name[at+len(pinInfix):]
	if len(digest) != 2*digestBytes || strings.Trim(digest, "0123456789abcdef") != "" {
		return "", "", false
	}
	return stem, digest, true
}

// Stem returns what the names of a config's pins begin with, which is its own name unless that leaves no room.
func Stem(source string) string { return shorten(source, maxStem) }

// MayBeShortened reports whether a stem is long enough to stand for a longer name.
func MayBeShortened(stem string) bool { return len(stem) >= maxStem-1 }

// shorten ends a name that is too long with a hash, so that two names stay apart.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", sum[:4])
	return strings.TrimSuffix(name[:limit-len(suffix)], ".") + suffix
}

// PinMetadata returns the metadata of a new pin. It has nothing of its source's, or else a GitOps tool would take the
// pin for one of its own objects, and prune it.
func PinMetadata(owner *Subject, source Ref, digest string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.Namespace, Name: PinOf(source, digest).Name,
		Labels:          map[string]string{labelPinOf: shorten(source.Name, validation.DNS1123LabelMaxLength)},
		OwnerReferences: []metav1.OwnerReference{owner.AsOwner},
	}
}

// Copy is the summary of a pin's metadata.
type Copy struct {
	Namespace string
	Owners    []types.UID
	// HandedOver says that it has owners, and that none is a Rollout.
	HandedOver bool
}

func readCopy(object metav1.Object) *Copy {
	if _, _, isPinName := ParsePinName(object.GetName()); !isPinName || object.GetLabels()[labelPinOf] == "" {
		return nil
	}
	owners := object.GetOwnerReferences()
	c := &Copy{Namespace: object.GetNamespace(), HandedOver: len(owners) > 0}
	for _, owner := range owners {
		c.Owners = append(c.Owners, owner.UID)
		c.HandedOver = c.HandedOver && owner.Kind != rollout.Kind.Kind
	}
	return c
}

// NamespaceOfPin returns "" unless the config is a pin.
func (c *Config) NamespaceOfPin() string {
	if c.Copy == nil {
		return ""
	}
	return c.Copy.Namespace
}

// IsPinOwnedBy reports whether the config is a pin that has the Rollout or the workload among its owners.
func (c *Config) IsPinOwnedBy(owner *Object) bool {
	return c.Copy != nil && slices.Contains(c.Copy.Owners, owner.AsOwner.UID)
}

// Pin is what is known of a pin that something refers to.
type Pin struct {
	Source Ref
	// Digest is what Source's would be with the pin's data. It is empty if the pin is gone.
	Digest string
}

// Pins has those that a Rollout's pod template and ReplicaSets refer to.
type Pins map[Ref]Pin

// among returns the pin of a source that is among the references.
func (p Pins) among(references []Ref, source Ref) (Ref, bool) {
	for _, ref := range references {
		if pin, ok := p[ref]; ok && pin.Source == source {
			return ref, true
		}
	}
	return Ref{}, false
}
