package textfile

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a whole file as UTF-8, with no byte-order mark and with \n
// for every line end.
func Decode(text []byte) []byte {
	if decoder := decoderFor(text); decoder != nil {
		// These decoders replace what they cannot read, and so never fail.
		text, _, _ = transform.Bytes(decoder, text)
	}
	if text = UTF8(text); !bytes.ContainsRune(text, '\r') {
		return text // and save two copies of it
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// UTF8 returns text itself if it is UTF-8, and otherwise reads it as
// Windows-1252, which is what Excel saves in western locales.
func UTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a meaning
	return text
}

// decoderFor returns nil if text that starts with head can be read as it is.
func decoderFor(head []byte) transform.Transformer {
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(head, []byte(mark)) {
			return unicode.BOMOverride(transform.Nop)
		}
	}
	// Without a mark, UTF-16 shows as a zero in every other byte.
	head = head[:min(len(head), headBytes)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch most := len(head) / 4; {
	case zeros[0] == 0 && zeros[1] > most:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case zeros[1] == 0 && zeros[0] > most:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return nil
}

// binaryFormats are those that users most often mistake for text.
var binaryFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "is an Excel workbook or a zip archive; save it as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "is an Excel workbook; save it as CSV"},
	{"PAR1\x15", "is a Parquet file; export it as CSV"},
	{"SQLite format 3", "is an SQLite database; export a table as CSV"},
	{"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it, or use gzip"},
	{"\xfd7zXZ", "is compressed with xz; unpack it, or use gzip"},
	{"BZh91AY&SY", "is compressed with bzip2; unpack it, or use gzip"},
	{"\x00asm", "is a Wasm module, not text"},
	{"%PDF-", "is a PDF document, not text"},
}

func refuseBinary(head []byte) error {
	for _, format := range binaryFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return errors.New(format.advice)
		}
	}
	// Text has no control characters but those of layout, colour and DOS's end of file.
	isBinary := func(r rune) bool { return r < '\t' || '\r' < r && r < '\x1a' }
	if bytes.ContainsFunc(head, isBinary) {
		return errors.New("holds binary data, not text; save it as UTF-8 text")
	}
	return nil
}
