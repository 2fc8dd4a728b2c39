package set

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// maxTemplateBytes leaves room in etcd for the copies in kubectl's annotation and in status.lastCompleted.
const maxTemplateBytes = 256 << 10

// These are the fields of a RolloutManager's spec that a set knows of.
const (
	fieldHostCluster    = "hostCluster"
	fieldSuspend        = "suspend"
	fieldDeletionPolicy = "deletionPolicy"
	fieldImage          = "image"
	fieldVersion        = "version"
	fieldAutoUpgrade    = "autoUpgrade"
	fieldDefaultImage   = "defaultImage"
)

// Spec is a RolloutManager's spec, as JSON by field. It is never decoded into the API type, which would drop the fields
// of a newer CRD, and cannot hold all that the CRD accepts.
type Spec map[string]json.RawMessage

// text returns a field that the CRD declares as a string.
func (s Spec) text(field string) (value string) {
	_ = json.Unmarshal(s[field], &value)
	return value
}

func (s Spec) with(field string, value json.RawMessage) Spec {
	changed := Spec{}
	maps.Copy(changed, s)
	changed[field] = value
	return changed
}

func (s Spec) orphans() bool {
	return s.text(fieldDeletionPolicy) == string(v1alpha1.DeletionPolicyOrphan)
}

// Digest stands for the fields that a set keeps the same on every cluster.
type Digest [sha256.Size]byte

func (d Digest) short() string { return hex.EncodeToString(d[:8]) }

func (s Spec) digest() Digest {
	shared := maps.Clone(s)
	maps.DeleteFunc(shared, func(field string, _ json.RawMessage) bool {
		return field == fieldHostCluster || field == fieldSuspend || field == fieldDeletionPolicy
	})
	return sha256.Sum256(encode(shared))
}

// pinned returns a template with what it leaves to the operator's default image written out. A new default so makes a
// new template, and until its turn each cluster keeps the old one. A step that autoUpgrade does not allow is not taken,
// or it would complete with every cluster holding back, and a cluster that joins would be the first to run it.
func (s Spec) pinned(standard image.Reference, completed Spec) Spec {
	given, version := s.text(fieldImage), s.text(fieldVersion)
	if given != "" {
		if parsed, err := image.Parse(given); err == nil && parsed.Version() == "" && version == "" {
			return s.with(fieldVersion, encode(settings.DefaultVersion))
		}
		return s
	}
	if own := s.text(fieldDefaultImage); own != "" {
		var err error
		if standard, err = image.Parse(own); err != nil {
			// The first cluster's RolloutManager says what is wrong.
			return s
		}
	}
	if version != "" {
		return s.with(fieldDefaultImage, encode(standard.Repository))
	}
	if standard.Version() == "" {
		standard.Tag = settings.DefaultVersion
	}
	limits := &v1alpha1.RolloutManagerSpec{AutoUpgrade: v1alpha1.AutoUpgrade(s.text(fieldAutoUpgrade))}
	if hold := upgrade.Decide(limits, completed.image().String(), standard, nil); hold != nil {
		standard = hold.Image
	}
	return s.with(fieldDefaultImage, encode(standard.String()))
}

// image returns the one that a pinned template asks for, or the zero value.
func (s Spec) image() image.Reference {
	reference, _ := image.Parse(cmp.Or(s.text(fieldImage), s.text(fieldDefaultImage)))
	if version := s.text(fieldVersion); version != "" {
		reference, _ = reference.At(version)
	}
	return reference
}

func (s Spec) checkSize() error {
	if size := len(encode(s)); size > maxTemplateBytes {
		return fmt.Errorf("spec.template: has %d bytes as JSON, and the limit is %d KiB; shorten it",
			size, maxTemplateBytes>>10)
	}
	return nil
}

// encode is for values that always encode.
func encode[T Spec | string | bool | v1alpha1.HostClusterSpec](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}
