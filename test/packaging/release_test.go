package packaging_test

import (
	"encoding/pem"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func readFile(path string) string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(cluster.Root, path))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

var _ = DescribeTable("make chart-package makes IMG the chart's default",
	func(ctx SpecContext, image, wanted string) {
		dist := makeDist(ctx, "chart-package", "IMG="+image, "VERSION=v9.8.7-rc.1")
		rendered, err := helm4.try(ctx, "template", filepath.Join(dist, "argo-rollouts-manager-9.8.7-rc.1.tgz"))
		Expect(err).NotTo(HaveOccurred())
		Expect(parse(rendered).container().Image).To(Equal(image + wanted))
	},
	Entry("with a registry's port, and a tag that looks like a number", "registry.test:5000/manager:1.10", ""),
	Entry("with a port and no tag", "registry.test:5000/manager", ":latest"),
	Entry("with a digest", "registry.test/manager"+digest, ""),
	Entry("with a port, a tag and a digest", "registry.test:5000/manager:v1"+digest, ""),
)

var _ = Describe("A release", func() {
	It("pushes a chart that Helm can install from the registry", func(ctx SpecContext) {
		server := httptest.NewTLSServer(registry.New(registry.Logger(log.New(GinkgoWriter, "", 0))))
		DeferCleanup(server.Close)
		authority := filepath.Join(GinkgoT().TempDir(), "ca.pem")
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		Expect(os.WriteFile(authority, certificate, 0o600)).To(Succeed())
		GinkgoT().Setenv("SSL_CERT_FILE", authority)
		GinkgoT().Setenv("HELM_CACHE_HOME", GinkgoT().TempDir())

		charts := "oci://" + server.Listener.Addr().String() + "/charts"
		makeDist(ctx, "chart-push", "IMG=manager:v9.8.7", "VERSION=9.8.7", "CHART_REGISTRY="+charts)
		Expect(helm4.try(ctx, "template", charts+"/argo-rollouts-manager", "--version", "9.8.7")).
			To(ContainSubstring("image: manager:v9.8.7"))
	})

	It("attaches both installers and the chart, and pins opm", func(ctx SpecContext) {
		files, err := os.ReadDir(makeDist(ctx, "installer", "chart-package", "VERSION=9.8.7"))
		Expect(files, err).To(HaveLen(3))
		workflow := strings.ReplaceAll(readFile(".github/workflows/release.yaml"), "$VERSION", "9.8.7")
		before, attached, _ := strings.Cut(workflow, "gh release create")
		Expect(before).To(ContainSubstring("make chart-push"))
		for _, file := range files {
			Expect(attached).To(ContainSubstring("dist/" + file.Name()))
		}
		Expect(readFile("catalog/Dockerfile")).To(MatchRegexp(`(?m)^ARG OPM_IMAGE=\S+:v\d+\.\d+\.\d+$`))
	})

	It("has one version in the Makefile and the chart", func() {
		version := regexp.MustCompile(`(?m)^VERSION \?= (\S+)$`).FindStringSubmatch(readFile("Makefile"))
		Expect(version).To(HaveLen(2))
		Expect(readFile(chart + "/Chart.yaml")).To(ContainSubstring("\nversion: " + version[1] + "\n"))
	})
})

var _ = It("The kustomization in docs/install.md builds from local paths", func(ctx SpecContext) {
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: kustomize.*?)```").
		FindStringSubmatch(readFile("docs/install.md"))
	Expect(block).To(HaveLen(2))
	dir, err := filepath.EvalSymlinks(GinkgoT().TempDir())
	Expect(err).NotTo(HaveOccurred())
	root, err := filepath.Rel(dir, cluster.Root)
	Expect(err).NotTo(HaveOccurred())
	local := regexp.MustCompile(`https://\S+\.git//(\S+)\?ref=main`).ReplaceAllString(block[1], root+"/$1")
	Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(local), 0o600)).To(Succeed())

	objects := kustomize(ctx, dir)
	Expect(objects.container().Image).To(HavePrefix("registry.example.com/argo-rollouts-manager:v"))
	Expect(objects.deployment().Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	Expect(objects.settings().NamespaceScoped).To(BeTrue())
})
