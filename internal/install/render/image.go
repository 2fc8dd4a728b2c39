package render

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// image returns the image that the spec asks for.
func (in install) image() (image.Reference, *field.Error) {
	reference := ptr.Deref(in.facts.HeldImage, in.settings.Image)
	var err error
	if in.spec.Image != "" {
		if reference, err = image.Parse(in.spec.Image); err != nil {
			return image.Reference{}, field.Invalid(specPath.Child("image"), in.spec.Image,
				fmt.Sprintf("%v; use the form %s", err, settings.DefaultRepository))
		}
		if reference.Version() == "" {
			reference.Tag = settings.DefaultVersion
		}
	}
	if in.spec.Version != "" {
		if reference, err = reference.At(in.spec.Version); err != nil {
			return image.Reference{}, field.Invalid(specPath.Child("version"), in.spec.Version,
				fmt.Sprintf("must be a tag such as %s, or sha256: and 64 hexadecimal digits", settings.DefaultVersion))
		}
	}
	return reference, nil
}
