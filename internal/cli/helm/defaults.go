package helm

import (
	_ "embed"
)

// chartAppVersion is the image tag that version 2.41.0 of the chart defaults to.
const chartAppVersion = "v1.9.0"

//go:embed defaults.yaml
var defaultsText string

var (
	// The tests read this file too, so an error cannot go unseen.
	chartDefaults, _ = readValues(defaultsText)
	// chartKeys are the keys at the top of the chart's values.
	chartKeys = sortedKeys(chartDefaults)
)

// defaultAt returns nil for a default that is empty or false, as for one that does not exist.
func defaultAt(path string) any {
	if value, left := find(chartDefaults, path); left == 0 && !isEmpty(value) && value != false {
		return value
	}
	return nil
}
