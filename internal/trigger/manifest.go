package trigger

import (
	"errors"
	"fmt"
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

const maxTemplateBytes = 128 << 10

var errTooLarge = fmt.Errorf("the template is larger than %d KiB, with its aliases written out; shorten it",
	maxTemplateBytes>>10)

// readManifest returns the one document of a ConfigMap's value, or nil if it has none.
func readManifest(text string) (any, error) {
	if len(text) > maxTemplateBytes {
		return nil, errTooLarge
	}
	documents, err := decode.Documents(strings.NewReader(text))
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, errors.New("it has several documents; give each an action of its own")
	case len(fmt.Sprint(documents[0].Value)) > maxTemplateBytes:
		return nil, errTooLarge
	}
	return documents[0].Value, nil
}
