package login_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// An answer is a response whose body has been read.
type answer struct {
	Status int
	Header http.Header
	Body   string
	// URL is where the redirects have led.
	URL string
}

func beAnswered(status int, texts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Status", status)}
	for _, text := range texts {
		matchers = append(matchers, HaveField("Body", ContainSubstring(text)))
	}
	return And(matchers...)
}

func leadTo(location string) types.GomegaMatcher {
	return And(beAnswered(http.StatusSeeOther), HaveField("Header", HaveKeyWithValue("Location", []string{location})))
}

var withoutRedirects = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// request takes a path of the suite's login, or a whole URL. Each header is "Name: value".
func (p person) request(method, target, body string, headers ...string) *http.Request {
	GinkgoHelper()
	if strings.HasPrefix(target, "/") {
		target = login.URL + target
	}
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewBufferString(body))
	Expect(err).NotTo(HaveOccurred())
	if p.token != "" {
		request.Header.Set("Authorization", "Bearer "+p.token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	return request
}

func send(via *http.Client, request *http.Request) answer {
	GinkgoHelper()
	response, err := via.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return answer{response.StatusCode, response.Header, string(body), response.Request.URL.String()}
}

func (p person) do(method, target, body string, headers ...string) answer {
	GinkgoHelper()
	return send(withoutRedirects, p.request(method, target, body, headers...))
}

func (p person) get(target string, headers ...string) answer {
	GinkgoHelper()
	return p.do(http.MethodGet, target, "", headers...)
}

func (p person) put(target string, headers ...string) answer {
	GinkgoHelper()
	return p.do(http.MethodPut, target, "{}", headers...)
}

var nobody person

const asForm = "Content-Type: application/x-www-form-urlencoded"

// paste sends the login's form.
func paste(token, next string, headers ...string) answer {
	GinkgoHelper()
	form := url.Values{"token": {token}, "next": {next}}
	return nobody.do(http.MethodPost, "/login", form.Encode(), append(headers, asForm)...)
}

func (a answer) cookies() []*http.Cookie { return (&http.Response{Header: a.Header}).Cookies() }

// session returns the header that a browser would send after this answer.
func (a answer) session() string {
	var pairs []string
	for _, cookie := range a.cookies() {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	return "Cookie: " + strings.Join(pairs, "; ")
}

// withCookies returns a client that keeps cookies, follows redirects and trusts the issuer.
func withCookies() *http.Client {
	GinkgoHelper()
	jar, err := cookiejar.New(nil)
	Expect(err).NotTo(HaveOccurred())
	return &http.Client{Jar: jar, Transport: idp.Client().Transport, Timeout: time.Minute}
}
