// Command manager runs the Argo Rollouts operator.
package main

import (
	"os"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
