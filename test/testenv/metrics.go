package testenv

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Metrics are the result of one scrape, by the name of each metric.
type Metrics map[string][]series

type series struct {
	// labels are written as name=value.
	labels sets.Set[string]
	value  float64
}

// Metrics scrapes the process.
func (o *Operator) Metrics(ctx context.Context) (Metrics, error) { return Scrape(ctx, o.MetricsURL) }

// Scrape reads the metrics of the server at a URL.
func Scrape(ctx context.Context, server string) (Metrics, error) {
	text, err := Download(ctx, http.DefaultClient, server+"/metrics", "text/plain")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	metrics := Metrics{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			labels := sets.New[string]()
			for _, label := range metric.GetLabel() {
				labels.Insert(label.GetName() + "=" + label.GetValue())
			}
			value := metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			metrics[name] = append(metrics[name], series{labels, value})
		}
	}
	return metrics, err
}

// Sum adds up the series of a counter or gauge that have all the given labels, each written as name=value.
func (m Metrics) Sum(name string, labels ...string) (sum float64) {
	for _, s := range m[name] {
		if s.labels.HasAll(labels...) {
			sum += s.value
		}
	}
	return sum
}

// Reconciles counts the reconciles that have ended, of those that have all the given labels.
func (m Metrics) Reconciles(labels ...string) float64 {
	return m.Sum("controller_runtime_reconcile_total", labels...)
}

// RetriedErrors counts the reconciles that ended in an error which is not terminal.
func (m Metrics) RetriedErrors() float64 {
	return m.Reconciles("result=error") - m.Sum("controller_runtime_terminal_reconcile_errors_total")
}

// Download returns the body of a successful GET.
func Download(ctx context.Context, connection *http.Client, url, mediaType string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", mediaType)
	// The server's compressors would add to the memory that the benchmarks measure.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := connection.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
