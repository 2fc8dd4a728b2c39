package helm

import (
	_ "embed"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// chartAppVersion is the image tag that version 2.41.0 of the chart defaults to.
const chartAppVersion = "v1.9.0"

//go:embed defaults.yaml
var defaultsText string

// chartDefaults parses them on first use, since the operator is the same program and has no need of them.
var chartDefaults = sync.OnceValue(func() tree {
	values, err := readValues(defaultsText)
	utilruntime.Must(err)
	return values
})

// chartKeys are the keys at the top of the chart's values.
var chartKeys = sync.OnceValue(func() []string { return sortedKeys(chartDefaults()) })

// defaultAt returns nil for a default that is empty or false, as for one that does not exist.
func defaultAt(path string) any {
	if value, left := find(chartDefaults(), path); left == 0 && !isEmpty(value) && value != false {
		return value
	}
	return nil
}
