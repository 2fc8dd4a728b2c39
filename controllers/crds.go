package controllers

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/upgrade"
)

func (c *cluster) crd(name string) *observed.Object {
	return c.cache.Get(plan.Ref{Kind: plan.CRD, Name: name})
}

func (c *cluster) missingCRDs() []string {
	return slices.DeleteFunc(slices.Clone(crds.Names), func(name string) bool { return c.crd(name) != nil })
}

// crdGaps returns the fields that Argo Rollouts' CRDs lack now.
func (c *cluster) crdGaps() upgrade.Gaps {
	gaps := upgrade.Gaps{}
	for _, name := range crds.Names {
		if crd := c.crd(name); crd != nil && len(crd.CRD.Gaps) > 0 {
			gaps[name] = crd.CRD.Gaps
		}
	}
	return gaps
}

// lastingCRDGaps leaves out the gaps that the operator is about to fill.
func (c *cluster) lastingCRDGaps() upgrade.Gaps {
	gaps := c.crdGaps()
	for name := range gaps {
		if crd := c.crd(name); crd == nil || crd.Extensible(c.homeID) {
			delete(gaps, name)
		}
	}
	return gaps
}
