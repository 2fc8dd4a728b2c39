// Command image packs static binaries into a container image archive, with no Docker and no
// registry. Both "docker load" and "ctr images import" read the result.
//
// Usage: image --output FILE --tag NAME:TAG --file SOURCE=TARGET [flags] -- ENTRYPOINT...
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/pflag"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	var spec imageSpec
	flags := pflag.NewFlagSet("image", pflag.ExitOnError)
	output := flags.String("output", "", "the archive to write")
	flags.StringArrayVar(&spec.tags, "tag", nil, "a NAME:TAG of the image (repeatable)")
	flags.StringArrayVar(&spec.files, "file", nil, "a file to add, as SOURCE=TARGET (repeatable)")
	flags.StringToStringVar(&spec.labels, "label", nil, "a label, as KEY=VALUE (repeatable)")
	flags.StringVar(&spec.user, "user", "65532:65532", "the user; runAsNonRoot needs a number")
	flags.StringVar(&spec.workDir, "workdir", "/", "the working directory")
	flags.StringVar(&spec.arch, "arch", runtime.GOARCH, "the architecture that the binaries were built for")
	if err := flags.Parse(args); err != nil {
		return err
	}
	spec.entrypoint = flags.Args()

	if *output == "" || len(spec.tags) == 0 || len(spec.files) == 0 || len(spec.entrypoint) == 0 {
		return errors.New("--output, --tag, --file and an entrypoint are required")
	}
	return spec.writeArchive(*output)
}
