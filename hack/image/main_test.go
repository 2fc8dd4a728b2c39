package main

import (
	"archive/tar"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
)

func TestArchiveHoldsWhatTheFlagsSay(t *testing.T) {
	g := NewWithT(t)
	source, output := filepath.Join(t.TempDir(), "app"), filepath.Join(t.TempDir(), "image.tar")
	g.Expect(os.WriteFile(source, []byte("binary"), 0o700)).To(Succeed())

	g.Expect(run([]string{
		"--output", output, "--tag", "example.test/app:1", "--tag", "example.test/app:2", "--file", source + "=/bin/app",
		"--user", "999", "--workdir", "/home", "--arch", "arm64", "--label", "team=a", "--", "/bin/app", "--serve",
	})).To(Succeed())

	for _, text := range []string{"example.test/app:1", "example.test/app:2"} {
		tag, err := name.NewTag(text)
		g.Expect(err).NotTo(HaveOccurred())
		image, err := tarball.ImageFromPath(output, &tag)
		g.Expect(err).NotTo(HaveOccurred())

		config, err := image.ConfigFile()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(config.Platform().String()).To(Equal("linux/arm64"))
		g.Expect(config.Config).To(Equal(v1.Config{
			Entrypoint: []string{"/bin/app", "--serve"}, User: "999", WorkingDir: "/home",
			Labels: map[string]string{"team": "a"},
		}))

		files := tar.NewReader(mutate.Extract(image))
		g.Expect(files.Next()).To(And(HaveField("Name", "bin/app"), HaveField("Mode", int64(0o755))))
		g.Expect(io.ReadAll(files)).To(BeEquivalentTo("binary"))
	}
}

func TestBadFileIsNamed(t *testing.T) {
	for _, file := range []string{"main.go", "main.go=relative", "missing=/app"} {
		err := run([]string{"--output", filepath.Join(t.TempDir(), "image.tar"), "--tag", "app:1", "--file", file, "/app"})
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("--file " + file + ":")))
	}
}
