package observed

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// textField is a field of a line in logrus' text format.
	textField = regexp.MustCompile(`(?:^| )(level|msg|error)=("(?:[^"\\]|\\.)*"|\S+)`)
	// klogProblem is a warning or an error that client-go has logged by itself.
	klogProblem = regexp.MustCompile(`^[WE]\d{4} [^\]]*\] (.*)`)
)

// A logLine is what the controller has logged, in either of its formats and without the time.
type logLine struct {
	Level, Msg, Error string
}

func parseLogLine(text string) logLine {
	var line logLine
	if json.Unmarshal([]byte(text), &line) == nil {
		return line
	}
	if match := klogProblem.FindStringSubmatch(text); match != nil {
		return logLine{Level: "error", Msg: match[1]}
	}
	fields := map[string]string{}
	for _, match := range textField.FindAllStringSubmatch(text, -1) {
		unquoted, _ := strconv.Unquote(match[2])
		fields[match[1]] = cmp.Or(unquoted, match[2])
	}
	return logLine{Level: fields["level"], Msg: fields["msg"], Error: fields["error"]}
}

// LastError returns the last error in a controller's log as one bounded line, or "".
func LastError(log string) string {
	for _, text := range slices.Backward(strings.Split(log, "\n")) {
		line := parseLogLine(text)
		if line.Level == "error" || line.Level == "fatal" {
			// client-go logs a plain message as an error that is nil.
			cause := strings.TrimPrefix(line.Error, "<nil>")
			return brief(strings.Trim(strings.TrimSpace(line.Msg)+": "+cause, ": "))
		}
	}
	return ""
}
