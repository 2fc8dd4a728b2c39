package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// readFile parses a file, or standard input for "-". It also returns the name that messages give it.
func readFile[T any](
	process Process, path string, parse func(io.Reader) (T, error),
) (name string, content T, err error) {
	name, source := "standard input", io.NopCloser(process.Stdin)
	if path != "-" {
		name = path
		source, err = os.Open(path)
	}
	if err == nil {
		content, err = parse(source)
		err = errors.Join(err, source.Close())
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return name, content, err
}
