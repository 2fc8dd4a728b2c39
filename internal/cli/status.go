package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/survey"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	outputTable = "table"
	outputJSON  = "json"
)

type statusFlags struct {
	cluster           clusterFlags
	namespace, output string
	watch             bool
}

func statusCommand(process Process) *cobra.Command {
	var flags statusFlags
	command := &cobra.Command{
		Use:   "status",
		Short: "Show a cluster's installs, sets, Rollouts, triggers and fleets, with trouble first",
		Args:  cobra.NoArgs,
		RunE:  untilSignal(func(ctx context.Context) error { return runStatus(ctx, process, flags) }),
	}
	set := command.Flags()
	flags.cluster.bind(set)
	set.StringVarP(&flags.namespace, "namespace", "n", "",
		"Show only this namespace's installs, sets, Rollouts and triggers. The default is all.")
	set.StringVarP(&flags.output, "output", "o", outputTable, "The `format`: table or json.")
	set.BoolVarP(&flags.watch, "watch", "w", false, "Show each change, until interrupted.")
	return command
}

func runStatus(ctx context.Context, process Process, flags statusFlags) error {
	if flags.output != outputTable && flags.output != outputJSON {
		return fmt.Errorf("--output: %q is not a format; use %s or %s", flags.output, outputTable, outputJSON)
	}
	if err := settings.CheckNamespace(flags.namespace); flags.namespace != "" && err != nil {
		return fmt.Errorf("--namespace: %w", err)
	}
	client, err := connect(flags.cluster, informer.NewClient)
	if err != nil {
		return err
	}
	out := newDisplay(process, flags)

	if flags.watch {
		first := true
		return survey.Watch(ctx, client, flags.namespace, func(seen overview.Overview) error {
			if first && seen.NothingRead() && seen.Err() != nil {
				return seen.Err()
			}
			first = false
			return out.show(seen)
		})
	}
	seen := survey.Read(ctx, client, flags.namespace)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case seen.NothingRead() && seen.Err() != nil:
		return seen.Err()
	default:
		return cmp.Or(out.show(seen), seen.Err())
	}
}

const (
	clearScreen = "\x1b[H\x1b[J"
	// A line that wrapped would push the worst rows off the top.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// A display writes overviews to standard output.
type display struct {
	out         io.Writer
	json, watch bool
	// terminal is nil unless the output is one that takes escape codes.
	terminal *os.File
	style    overview.Style
}

func newDisplay(process Process, flags statusFlags) display {
	d := display{out: process.Stdout, json: flags.output == outputJSON, watch: flags.watch}
	file, ok := process.Stdout.(*os.File)
	if ok && term.IsTerminal(int(file.Fd())) && process.Getenv("TERM") != "dumb" {
		d.terminal = file
		d.style.Colour = process.Getenv("NO_COLOR") == ""
	}
	return d
}

func (d display) show(seen overview.Overview) (err error) {
	switch {
	case d.json:
		encoder := json.NewEncoder(d.out)
		encoder.SetEscapeHTML(false)
		if !d.watch {
			encoder.SetIndent("", "  ")
		}
		err = encoder.Encode(seen)
	case !d.watch:
		_, err = io.WriteString(d.out, seen.Text(d.style))
	case d.terminal == nil:
		_, err = fmt.Fprintf(d.out, "--- %s\n%s\n", time.Now().Format(time.RFC3339), seen.Text(d.style))
	default:
		if _, height, err := term.GetSize(int(d.terminal.Fd())); err == nil && height > 1 {
			d.style.Height = height - 1 // The cursor takes the last line.
		}
		_, err = io.WriteString(d.out, clearScreen+wrapOff+seen.Text(d.style)+wrapOn)
	}
	return err
}
