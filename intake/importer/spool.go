package importer

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
)

// spool keeps texts in a private temporary file until the second pass.
type spool struct {
	file   *os.File
	writer *bufio.Writer
	size   int64
}

// span is where some texts lie in the spool.
type span struct {
	offset int64
	size   int32
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "postern-import-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that not even a kill leaves it behind; Windows refuses
	return &spool{file: file, writer: bufio.NewWriterSize(file, 64<<10)}, nil
}

func (s *spool) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// put leaves a write error for flush to report.
func (s *spool) put(texts ...string) span {
	at := span{offset: s.size}
	for _, text := range texts {
		_, _ = s.writer.Write(binary.LittleEndian.AppendUint32(s.writer.AvailableBuffer(), uint32(len(text))))
		_, _ = s.writer.WriteString(text)
		at.size += 4 + int32(len(text))
	}
	s.size += int64(at.size)
	return at
}

func (s *spool) flush() error {
	if err := s.writer.Flush(); err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder with room for the comments", err)
	}
	return nil
}

// get reads back what put wrote. It is safe for concurrent use.
func (s *spool) get(at span, texts ...*string) error {
	b := make([]byte, at.size)
	if _, err := s.file.ReadAt(b, at.offset); err != nil {
		return err
	}
	for _, text := range texts {
		end := 4 + binary.LittleEndian.Uint32(b)
		*text, b = string(b[4:end]), b[end:]
	}
	return nil
}
