package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

type renderFlags struct {
	files       []string
	namespace   string
	includeCRDs bool
	facts       render.Facts
}

func renderCommand(process Process) *cobra.Command {
	var flags renderFlags
	command := &cobra.Command{
		Use:   "render -f FILE",
		Short: "Print the objects that a RolloutManager yields, without a cluster",
		Long: "Print the objects that each RolloutManager in FILE yields. The operator's environment variables\n" +
			"apply, apart from its rules on scopes. Flags stand in for what it would learn from a cluster.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runRender(process, flags) },
	}
	set := command.Flags()
	set.StringArrayVarP(&flags.files, "filename", "f", nil,
		"YAML or JSON `file`, or - for standard input. May be repeated.")
	set.StringVarP(&flags.namespace, "namespace", "n", render.Name, "Namespace of a RolloutManager that names none.")
	set.BoolVar(&flags.includeCRDs, "include-crds", false,
		"Also print Argo Rollouts' CRDs, as for a cluster that lacks them.")
	set.BoolVar(&flags.facts.ServiceMonitors, "service-monitors", false, "The cluster serves ServiceMonitors.")
	set.BoolVar(&flags.facts.PrometheusRules, "prometheus-rules", false, "The cluster serves PrometheusRules.")
	set.BoolVar(&flags.facts.HTTPRoutes, "http-routes", false, "The cluster serves the Gateway API's HTTPRoutes.")
	set.BoolVar(&flags.facts.AssignsUserIDs, "assigns-user-ids", false,
		"The cluster chooses each pod's user, as OpenShift does.")
	set.BoolVar(&flags.facts.Routes, "routes", false, "The cluster serves OpenShift Routes.")
	set.StringToStringVar(&flags.facts.Selector, "selector", nil,
		"The `labels` that an existing Deployment selects by, as a=b,c=d.")
	return command
}

func runRender(process Process, flags renderFlags) error {
	if len(flags.files) == 0 {
		return errors.New("render needs a file: pass -f FILE, or -f - for standard input")
	}
	if err := settings.CheckNamespace(flags.namespace); err != nil {
		return fmt.Errorf("--namespace: %w", err)
	}
	operator, err := settings.FromEnvironment(process.Getenv)
	if err != nil {
		return err
	}

	// Nothing is printed until every file has been read, so that a failure leaves no half result.
	output := renderer{operator: operator, facts: flags.facts, printed: map[string]bool{}}
	if flags.includeCRDs {
		output.facts.MissingCRDs = crds.Names
	}
	for _, path := range flags.files {
		name, file, err := readManagers(process, path)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, manager := range file.Managers {
			manager.Namespace = cmp.Or(manager.Namespace, flags.namespace)
			if err := output.add(manager.RolloutManager); err != nil {
				return fmt.Errorf("%s: %s: %w", name, manager.Place, err)
			}
			for _, repeat := range render.Repeats(&manager.Spec) {
				fmt.Fprintf(&output.notes, "%s: %s: %s\n", name, manager.Place, repeat)
			}
		}
		if len(file.OtherKinds) > 0 {
			fmt.Fprintf(&output.notes, "%s: skipped other kinds: %s\n", name, kindList(file))
		}
	}
	_, _ = io.WriteString(process.Stderr, output.notes.String())
	_, err = output.text.WriteTo(process.Stdout)
	return err
}

// readManagers reads a file that must hold a RolloutManager. It also returns the name that messages give the file.
func readManagers(process Process, path string) (string, decode.File, error) {
	name, file, err := readFile(process, path, decode.Managers)
	switch {
	case err != nil || len(file.Managers) > 0:
	case len(file.OtherKinds) > 0:
		err = fmt.Errorf("kind: found no %s, only %s", plan.OwnerKind, kindList(file))
	default:
		err = fmt.Errorf("holds no %s", plan.OwnerKind)
	}
	return name, file, err
}

func kindList(file decode.File) string {
	return strings.Trim(fmt.Sprintf("%q", slices.Compact(slices.Sorted(slices.Values(file.OtherKinds)))), "[]")
}

// A renderer collects the YAML of several RolloutManagers, with shared objects once.
type renderer struct {
	operator settings.Settings
	facts    render.Facts
	printed  map[string]bool
	text     bytes.Buffer
	notes    strings.Builder
}

func (r *renderer) add(manager *v1alpha1.RolloutManager) error {
	if err := render.Validate(manager, r.operator); err != nil {
		return err
	}
	shared, err := render.Shared(manager, r.facts)
	if err != nil {
		return err
	}
	r.facts.MissingCRDs = nil
	own, err := render.Plan(manager, r.operator, r.facts)
	if err != nil {
		return err
	}
	for _, step := range slices.Concat(shared.Steps, own.Steps) {
		if note := noteOn(step); note != "" {
			fmt.Fprintf(&r.notes, "%s/%s: %s\n", manager.Namespace, manager.Name, note)
		}
		for _, object := range step.Objects {
			if err := r.print(object); err != nil {
				return err
			}
		}
	}
	return nil
}

func noteOn(step plan.Step) string {
	switch {
	case step.Unused:
		return ""
	case step.Name == render.StepDashboardLogin && step.Obstacle != nil:
		return "left out the login's image and session key; set " + settings.EnvOperatorImage + " for the image"
	case step.Name == render.StepDashboardLogin:
		return "left out the login's session key, which the operator makes up"
	case step.Name == render.StepDashboardPolicy:
		return step.Note
	case step.Obstacle != nil || step.Note != "":
		return "left out " + step.Name + ": no flag says that the cluster serves its kind"
	default:
		return ""
	}
}

func (r *renderer) print(object plan.Object) error {
	if object.Body == nil {
		return nil
	}
	content, err := plan.Content(object.Body)
	if err != nil {
		return err
	}
	document, err := yaml.Marshal(content)
	if err != nil {
		return fmt.Errorf("printing %s: %w", object.Ref, err)
	}
	if !r.printed[string(document)] {
		r.printed[string(document)] = true
		r.text.WriteString("---\n")
		r.text.Write(document)
	}
	return nil
}
