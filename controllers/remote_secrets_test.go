package controllers_test

import (
	"encoding/json"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func argoCDSecretSpecs() {
	store := func(config map[string]any) {
		GinkgoHelper()
		encoded, err := json.Marshal(config)
		Expect(err).NotTo(HaveOccurred())
		edit(fleetSecret("host"), func(secret *corev1.Secret) {
			secret.Data = map[string][]byte{"name": []byte("prod"), "server": []byte(host.Config.Host), "config": encoded}
		})
	}

	It("serves as it is, with a token or a client certificate, and with a plugin points to manager join", func() {
		token := credentialsFor(host, remoteAccount).AuthInfos[remoteAccount].Token
		store(map[string]any{"bearerToken": token, "tlsClientConfig": map[string]any{"caData": host.Config.CAData}})
		rm := installOnHost()

		store(map[string]any{"execProviderConfig": map[string]any{"command": "argocd-k8s-auth"}})
		awaitFailure(rm, "InvalidKubeconfig", "Argo CD's cluster Secret", "execProviderConfig", "run manager join")

		store(map[string]any{"tlsClientConfig": map[string]any{
			"caData": host.Config.CAData, "certData": host.Config.CertData, "keyData": host.Config.KeyData,
		}})
		awaitReconciled(rm)
	})
}

func notificationCopySpecs() {
	const (
		copying = "notificationSecretRef: {name: argo-rollouts-notification-secret}"
		token   = "very-secret-token"
	)
	// The source has the name of the copy, as it has if it was moved over from an install.
	var secret *corev1.Secret
	awaitCopy := func(content string) {
		GinkgoHelper()
		Eventually(func() (map[string]string, error) {
			copied, err := testenv.Fetch(ctx, host.Client, secret)
			data := map[string]string{}
			for key, value := range copied.Data {
				data[key] = string(value)
			}
			return data, err
		}).Should(Equal(parse[map[string]string](content)))
	}
	uninstall := func(rm *v1alpha1.RolloutManager) {
		GinkgoHelper()
		remove(rm)
		awaitAbsent(rm)
	}

	BeforeEach(func() {
		secret = fleetSecret("argo-rollouts-notification-secret")
		create(&corev1.Secret{ObjectMeta: secret.ObjectMeta, StringData: map[string]string{"slack": token, "old": ""}})
	})

	It("follows its source, is repaired, outlasts a missing source, and goes with the install", func() {
		rm := installOnHost(copying)
		awaitCopy("{slack: " + token + ", old: ''}")
		expectNoRequests(time.Second)
		patch(secret, "{data: {old: null}, stringData: {slack: rotated}}")
		awaitCopy("{slack: rotated}")
		onHost(func() { patch(secret, "stringData: {slack: edited}") })
		awaitCopy("{slack: rotated}")

		remove(secret)
		awaitFailure(rm, "InvalidSpec", "spec.notificationSecretRef.name", "does not exist")
		awaitCopy("{slack: rotated}")
		setSpec(rm, hosted("host", fleet, "notificationSecretRef: {name: host}"))
		awaitFailure(rm, "InvalidSpec", "holds the credentials of a cluster")
		for name, rest := range map[string]string{
			"argocd-secret": "labels: {}", "repo": "labels: {argocd.argoproj.io/secret-type: repository}",
		} {
			create(manifest("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s, %s}, stringData: {a: b}}",
				fleet, name, rest))
			setSpec(rm, hosted("host", fleet, "notificationSecretRef: {name: "+name+"}"))
			awaitFailure(rm, "InvalidSpec", name, "one of Argo CD's own")
		}
		awaitCopy("{slack: rotated}")

		uninstall(rm)
		onHost(func() { awaitAbsent(secret) })
		Expect(fmt.Sprint(events(fleet), operator.Log())).NotTo(ContainSubstring(token))
	})

	It("shares the Secret with a user's keys, and takes only its own out again", func() {
		rm := installOnHost(copying)
		onHost(func() { patch(secret, "stringData: {mail: theirs}") })
		patch(secret, "{data: {old: null}}")
		awaitCopy("{slack: " + token + ", mail: theirs}")
		settle()
		writes := recordWritesOf(host)
		restartAndReconnect()
		Expect(writes()).To(BeEmpty())

		reconfigure(rm, hosted("host", fleet))
		awaitCopy("{mail: theirs}")
		reconfigure(rm, hosted("host", fleet, copying))
		awaitCopy("{slack: " + token + ", mail: theirs}")
		uninstall(rm)
		awaitCopy("{mail: theirs}")
	})

	It("stays with an install that is orphaned, also under its next RolloutManager", func() {
		uninstall(installOnHost(copying, "deletionPolicy: Orphan"))
		uninstall(installOnHost())
		awaitCopy("{slack: " + token + ", old: ''}")
	})

	It("is only for a remote install that has the Secret", func() {
		for spec, message := range map[string]string{
			"{" + copying + "}": "needs spec.hostCluster",
			hosted("host", fleet, copying, "skipNotificationSecretDeployment: true"): "cannot be used with skip",
		} {
			object := rolloutManager(fleet, "main")
			object.Object["spec"] = parse[map[string]any](spec)
			Expect(admin.Create(ctx, object)).To(MatchError(ContainSubstring(message)))
		}
	})
}
