package apply

import (
	"crypto/sha256"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// maxDigests is enough for the planned objects of about 1,500 installs.
const maxDigests = 16_000

// digestOf remembers digests by a hash of the protobuf encoding. That encoding takes a twentieth of the time of the
// conversion that a digest needs, and most reconciles plan the same objects as the one before.
func (a *Applier) digestOf(body plan.Manifest) (fields.Digest, error) {
	message, ok := body.(interface{ Marshal() ([]byte, error) })
	if !ok {
		return computeDigest(body)
	}
	encoded, err := message.Marshal()
	if err != nil {
		return fields.Digest{}, err
	}
	key := sha256.Sum256(append(encoded, body.GetObjectKind().GroupVersionKind().Kind...))
	if known, ok := a.digests.Get(key); ok {
		return known.(fields.Digest), nil
	}
	digest, err := computeDigest(body)
	if err == nil {
		a.digests.Add(key, digest)
	}
	return digest, err
}

func computeDigest(body plan.Manifest) (fields.Digest, error) {
	content, err := plan.Content(body)
	return fields.DigestOf(content), err
}
