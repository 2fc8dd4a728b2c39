package rollout

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

// LabelPodHash is on every ReplicaSet and pod that Argo Rollouts makes. It finds the ReplicaSet of a template by that
// label first, and only then by comparing templates.
const LabelPodHash = "rollouts-pod-template-hash"

// Hashing is one of the ways in which releases of Argo Rollouts compute LabelPodHash.
type Hashing int

// Both take the FNV-1a hash of the template's JSON, in which releases before 1.9 wrote each absent creationTimestamp
// as null.
const (
	HashingSince19 Hashing = iota
	HashingBefore19
)

// HashingOf takes a version that does not parse, such as a digest, for a current one.
func HashingOf(version string) Hashing {
	if release, err := semver.NewVersion(version); err == nil && release.Major() == 1 && release.Minor() < 9 {
		return HashingBefore19
	}
	return HashingSince19
}

// TemplateHash is the part of LabelPodHash that comes from the pod template, for each Hashing.
type TemplateHash [2]uint32

// HashTemplate is for a template that was decoded from JSON, and so encodes.
func HashTemplate(template *corev1.PodTemplateSpec) TemplateHash {
	since, _ := json.Marshal(template)

	// The placeholder takes the place in the JSON that null had.
	placeholder := metav1.NewTime(time.Unix(1, 0))
	old := template.DeepCopy()
	old.CreationTimestamp = placeholder
	for _, volume := range old.Spec.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			volume.Ephemeral.VolumeClaimTemplate.CreationTimestamp = placeholder
		}
	}
	before, _ := json.Marshal(old)
	before = bytes.ReplaceAll(before,
		[]byte(`"creationTimestamp":"1970-01-01T00:00:01Z"`), []byte(`"creationTimestamp":null`))
	return TemplateHash{HashingSince19: fnvOf(since), HashingBefore19: fnvOf(before)}
}

func fnvOf(content []byte) uint32 {
	hash := fnv.New32a()
	hash.Write(content)
	return hash.Sum32()
}

// Label returns the value of LabelPodHash. collisions is the Rollout's status.collisionCount, or zero.
func (h TemplateHash) Label(hashing Hashing, collisions int32) string {
	const fnvPrime = 16777619
	sum := h[hashing]
	if collisions > 0 {
		for _, b := range binary.LittleEndian.AppendUint64(nil, uint64(collisions)) {
			sum = (sum ^ uint32(b)) * fnvPrime
		}
	}
	return rand.SafeEncodeString(strconv.FormatUint(uint64(sum), 10))
}
