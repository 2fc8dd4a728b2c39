package apply

import (
	"crypto/sha256"

	"k8s.io/utils/lru"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// knownDigests has the digests of the planned objects of about 1,500 installs, by a hash of their protobuf encoding.
// That encoding takes a twentieth of the time of the conversion that a digest needs, and most reconciles plan the same
// objects as the one before.
var knownDigests = lru.New(16_000)

func digestOf(body plan.Manifest) (fields.Digest, error) {
	message, ok := body.(interface{ Marshal() ([]byte, error) })
	if !ok {
		return computeDigest(body)
	}
	encoded, err := message.Marshal()
	if err != nil {
		return fields.Digest{}, err
	}
	key := sha256.Sum256(append(encoded, body.GetObjectKind().GroupVersionKind().Kind...))
	if known, ok := knownDigests.Get(key); ok {
		return known.(fields.Digest), nil
	}
	digest, err := computeDigest(body)
	if err == nil {
		knownDigests.Add(key, digest)
	}
	return digest, err
}

func computeDigest(body plan.Manifest) (fields.Digest, error) {
	content, err := plan.Content(body)
	return fields.DigestOf(content), err
}
