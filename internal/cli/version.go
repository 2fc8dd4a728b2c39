package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// The Makefile and the Dockerfile set these with -ldflags -X. After a plain go install, Go's own
// record of the build stands in.
var version, commit string

func buildName() string {
	name, revision := version, commit
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s (commit %s, %s, %s/%s)",
		cmp.Or(name, "(devel)"), cmp.Or(revision, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the build, and the version of Argo Rollouts that it installs by default",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "argo-rollouts-manager %s, for Argo Rollouts %s\n",
				buildName(), settings.DefaultVersion)
			return err
		},
	}
}
