// Command image packs static binaries into a container image archive, with no Docker and no
// registry. Both "docker load" and "ctr images import" read the result.
//
// Usage: image --output FILE --tag NAME:TAG --file SOURCE=TARGET [flags] -- ENTRYPOINT...
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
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

// imageSpec describes a Linux image of one layer. Neither the time nor the files' owners reach the
// image, so the same inputs give the same digest.
type imageSpec struct {
	tags       []string
	files      []string
	entrypoint []string
	labels     map[string]string
	user       string
	workDir    string
	arch       string
}

func (s imageSpec) writeArchive(output string) error {
	image, err := s.image()
	if err != nil {
		return err
	}
	tagged := map[name.Tag]v1.Image{}
	for _, text := range s.tags {
		tag, err := name.NewTag(text)
		if err != nil {
			return fmt.Errorf("--tag %s: %w", text, err)
		}
		tagged[tag] = image
	}
	return tarball.MultiWriteToFile(output, tagged)
}

func (s imageSpec) image() (v1.Image, error) {
	layer, err := s.layer()
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: s.arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: s.entrypoint, User: s.user, WorkingDir: s.workDir, Labels: s.labels},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func (s imageSpec) layer() (v1.Layer, error) {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, pair := range s.files {
		source, target, _ := strings.Cut(pair, "=")
		if !path.IsAbs(target) {
			return nil, fmt.Errorf("--file %s: want SOURCE=TARGET, with an absolute TARGET", pair)
		}
		if err := addFile(archive, source, target); err != nil {
			return nil, fmt.Errorf("--file %s: %w", pair, err)
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content.Bytes())), nil
	}, tarball.WithCompressedCaching)
}

func addFile(archive *tar.Writer, source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	// The image's user must be able to read the file, whatever the builder's umask was.
	header := &tar.Header{Name: path.Clean(target)[1:], Size: int64(len(data)), Mode: 0o644}
	if info.Mode()&0o111 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(data)
	return err
}
