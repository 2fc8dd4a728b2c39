package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxBytes limits a file, and what its YAML aliases expand to.
const MaxBytes = 4 << 20

var byteOrderMark = []byte("\ufeff")

// readText returns a file's content as UTF-8 with Unix line ends and no byte order marks.
func readText(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, errors.New("is larger than the limit of 4 MiB; split it")
	}
	if wide := wideEncoding(data); wide != nil {
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("cannot be read as text; save it as UTF-8: %w", err)
		}
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))

	// Files that were joined each bring their own mark.
	text := make([]byte, 0, len(data))
	number := 0
	for line := range bytes.Lines(data) {
		number++
		line = bytes.TrimLeft(line, string(byteOrderMark))
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
		text = append(text, line...)
	}
	return text, nil
}

// wideEncoding recognises UTF-16 and UTF-32 as YAML does: by a mark, or by the zeros around a first
// character that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	if len(data) < 4 {
		return nil
	}
	switch {
	case data[0] == 0 && data[1] == 0:
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case data[2] == 0 && data[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case data[0] == 0, data[0] == 0xfe && data[1] == 0xff:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case data[1] == 0, data[0] == 0xff && data[1] == 0xfe:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	default:
		return nil
	}
}
