package packaging_test

import (
	"archive/tar"
	"context"
	"debug/elf"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

// makeDist runs make with no way to download a module, and fails if that edits the repository. It
// returns the folder that takes the place of dist.
func makeDist(ctx context.Context, args ...string) string {
	GinkgoHelper()
	dist := GinkgoT().TempDir()
	run(ctx, "hack/expect-no-change.sh", append([]string{"env", "GOPROXY=off", "make", "DIST=" + dist}, args...)...)
	return dist
}

var _ = DescribeTable("make installer puts IMG into the Deployments",
	func(ctx SpecContext, image string) {
		dist := makeDist(ctx, "installer", "IMG="+image)
		for _, file := range []string{"install.yaml", "agent.yaml"} {
			installer, err := os.ReadFile(filepath.Join(dist, file))
			Expect(err).NotTo(HaveOccurred())
			Expect(parse(string(installer)).container().Image).To(Equal(image), file)
		}
	},
	Entry("with a registry's port, and a tag that looks like a number", "registry.test:5000/manager:1.10"),
	Entry("with a digest", "registry.test/manager"+digest),
	Entry("with a port, a tag and a digest", "registry.test:5000/manager:v1"+digest),
)

var _ = Describe("make image", Ordered, func() {
	const tag = "registry.test:5000/manager:v9.8.7"
	buildArgs := map[string]string{"VERSION": "9.8.7", "COMMIT": "abc123"}
	var image v1.Image

	BeforeAll(func(ctx SpecContext) {
		dist := makeDist(ctx, "image", "IMG="+tag+digest, "ARCH="+runtime.GOARCH, "VERSION="+buildArgs["VERSION"],
			"COMMIT="+buildArgs["COMMIT"])
		parsed, err := name.NewTag(tag)
		Expect(err).NotTo(HaveOccurred())
		image, err = tarball.ImageFromPath(filepath.Join(dist, "image.tar"), &parsed)
		Expect(err).NotTo(HaveOccurred())
	})

	It("has the user, the entrypoint and the labels of the Dockerfile", func() {
		config, err := image.ConfigFile()
		Expect(err).NotTo(HaveOccurred())
		Expect(config.Platform().String()).To(Equal("linux/" + runtime.GOARCH))
		Expect(config.Config).To(Equal(dockerfileConfig(buildArgs)))
	})

	It("holds nothing but a static binary that names its build", func(ctx SpecContext) {
		files := tar.NewReader(mutate.Extract(image))
		Expect(files.Next()).To(HaveField("Name", "manager"))
		content, err := io.ReadAll(files)
		Expect(err).NotTo(HaveOccurred())
		Expect(files.Next()).Error().To(MatchError(io.EOF))

		manager := filepath.Join(GinkgoT().TempDir(), "manager")
		Expect(os.WriteFile(manager, content, 0o700)).To(Succeed())
		binary, err := elf.Open(manager)
		Expect(err).NotTo(HaveOccurred())
		defer binary.Close()
		Expect(binary.Section(".interp")).To(BeNil())
		if runtime.GOOS == "linux" {
			Expect(run(ctx, manager, "version")).To(ContainSubstring("9.8.7 (commit abc123,"))
		}
	})
})

// dockerfileConfig reads the last stage of the Dockerfile, and fails on what it cannot compare.
func dockerfileConfig(buildArgs map[string]string) v1.Config {
	GinkgoHelper()
	_, stage, found := strings.Cut(readFile("Dockerfile"), "\nFROM scratch\n")
	Expect(found).To(BeTrue(), "make image has no base image, so the Dockerfile may have none")

	config := v1.Config{WorkingDir: "/", Labels: map[string]string{}}
	for line := range strings.Lines(os.Expand(stage, func(arg string) string { return buildArgs[arg] })) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch instruction {
		case "USER":
			config.User = rest
		case "ENTRYPOINT":
			Expect(json.Unmarshal([]byte(rest), &config.Entrypoint)).To(Succeed())
		case "LABEL":
			key, value, _ := strings.Cut(rest, "=")
			config.Labels[key] = value
		case "COPY":
			Expect(rest).To(HaveSuffix(" /manager"))
		default:
			Expect(instruction).To(BeElementOf("ARG", "#", ""))
		}
	}
	return config
}
