package login_test

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

var _ = Describe("A watch", func() {
	It("streams at once, and ends when the token or the right does, but not before", func() {
		var open atomic.Int32
		later := make(chan struct{})
		dashboard.answerWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			open.Add(1)
			defer open.Add(-1)
			w.Header().Set("Content-Type", "text/event-stream")
			emit := func(event string) {
				_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
				_ = http.NewResponseController(w).Flush()
			}
			emit("first")
			select {
			case <-later:
				emit("second")
			case <-r.Context().Done():
			}
		}))
		// watch returns the stream so far, and how it has ended.
		watch := func(p person) (*gbytes.Buffer, chan error) {
			response, err := http.DefaultClient.Do(p.request(http.MethodGet, web+"/info/watch", ""))
			Expect(err).NotTo(HaveOccurred())
			events, ended := gbytes.NewBuffer(), make(chan error, 1)
			go func() {
				defer response.Body.Close()
				_, err := io.Copy(events, response.Body)
				ended <- err
			}()
			Eventually(events).Should(gbytes.Say("data: first"))
			return events, ended
		}

		leaver := newPerson("leaver").may("shop", "get", "rollouts").may("shop", "watch", "rollouts")
		lasting, lastingEnd := watch(viewer)
		_, revokedEnd := watch(leaver)
		_, expiredEnd := watch(person{token: idp.sign(claims{"sub": "viewer", "exp": time.Now().Unix() + 15})})
		Expect(cluster.Client.Delete(ctx, leaver.role)).To(Succeed())

		Eventually(revokedEnd).Should(Receive(Succeed()))
		Eventually(expiredEnd).Should(Receive(Succeed()))
		Eventually(open.Load).Should(BeEquivalentTo(1))
		Expect(lastingEnd).NotTo(Receive())
		close(later)
		Eventually(lasting).Should(gbytes.Say("data: second"))
	})
})
