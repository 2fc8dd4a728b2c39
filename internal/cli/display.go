package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
)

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
