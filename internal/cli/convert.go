package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

func convertCommand(process Process) *cobra.Command {
	var files []string
	var options helm.Options
	command := &cobra.Command{
		Use:   "convert -f VALUES",
		Short: "Turn the values of the argo-rollouts Helm chart into a RolloutManager",
		Long: "Print the RolloutManager that matches the values of the argo-rollouts Helm chart, and then the objects\n" +
			"that are yours to apply. The values may be in an Argo CD Application, a Flux HelmRelease or an umbrella\n" +
			"chart. Each change of behaviour is listed on standard error, with what to do.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runConvert(process, files, options) },
	}
	set := command.Flags()
	set.StringArrayVarP(&files, "filename", "f", nil,
		"Values `file`, or - for standard input. May be repeated; later files win, as in Helm.")
	set.StringVar(&options.Name, "name", render.Name, "Name of the RolloutManager.")
	set.StringVarP(&options.Namespace, "namespace", "n", "",
		"Namespace of the release, in place of the file's or argo-rollouts. The value namespaceOverride wins over it.")
	set.StringVar(&options.Select, "select", "",
		"The `name` of the alias, or the [namespace/]name of the Application or HelmRelease, if it is not found.")
	set.BoolVar(&options.Adopt, "adopt", true, "Take over the running release. Pass --adopt=false for a new install.")
	return command
}

func runConvert(process Process, paths []string, options helm.Options) error {
	switch {
	case len(paths) == 0:
		return errors.New("convert needs a values file: pass -f VALUES, or -f - for standard input")
	case len(validation.IsDNS1123Subdomain(options.Name)) > 0:
		return fmt.Errorf("--name: %q is not a Kubernetes name", options.Name)
	}
	if err := settings.CheckNamespace(cmp.Or(options.Namespace, render.Name)); err != nil {
		return fmt.Errorf("--namespace: %w", err)
	}
	var files []helm.File
	for _, path := range paths {
		name, file, err := readFile(process, path, helm.Read)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		file.Name = name
		files = append(files, file)
	}
	result, err := helm.Convert(files, options)
	if err != nil {
		return err
	}
	manifest, err := result.YAML()
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		_, _ = fmt.Fprintln(process.Stderr, printable.Line(note.String()))
	}
	_, err = process.Stdout.Write(manifest)
	return err
}
