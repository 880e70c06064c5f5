package catalog

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/s2"

	"vulnfeed/internal/link"
	"vulnfeed/internal/vuln"
)

// formatS2 is the first byte of a stored statement: CBOR, compressed with S2.
const formatS2 = 1

var (
	encoding = must(cbor.EncOptions{Time: cbor.TimeRFC3339Nano, ShortestFloat: cbor.ShortestFloat16}.EncMode())
	decoding = must(cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 24}.DecMode())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Packed is a statement that is ready to be stored.
type Packed struct {
	*vuln.Statement
	body []byte
	hash int64
}

// Size is the number of bytes that the statement takes in the database.
func (p Packed) Size() int { return len(p.body) }

// Pack encodes a statement. It is the part of storing that can run on every core.
func Pack(s *vuln.Statement) (Packed, error) {
	s.Modified, s.Observed = s.Modified.Truncate(time.Microsecond), s.Observed.Truncate(time.Microsecond)
	plain, err := encoding.Marshal(s)
	if err != nil {
		return Packed{}, fmt.Errorf("encode %s: %w", s.ID, err)
	}
	sum := sha256.Sum256(plain)
	body := make([]byte, 1+s2.MaxEncodedLen(len(plain)))
	body[0] = formatS2
	body = body[:1+len(s2.Encode(body[1:], plain))]
	return Packed{s, body, int64(binary.BigEndian.Uint64(sum[:]) >> 1)}, nil
}

func decodeWhole(plain []byte, s *vuln.Statement) error { return decoding.Unmarshal(plain, s) }

func unpack(id string, source vuln.Source, body []byte, decode func([]byte, *vuln.Statement) error) (*vuln.Statement, error) {
	s := &vuln.Statement{ID: id, Source: source}
	err := errors.New("unknown format")
	if len(body) > 0 && body[0] == formatS2 {
		if body, err = s2.Decode(nil, body[1:]); err == nil {
			err = decode(body, s)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("decode what %s says of %s: %w", source, id, err)
	}
	return s, nil
}

var nvdEvidence = link.Evidence{Rule: link.RuleConfiguration, Author: vuln.ByNVD.String()}

// EncodeEvidence gives the stored form of evidence.
func EncodeEvidence(e link.Evidence) string {
	if e.Rule == nvdEvidence.Rule && e.Author == nvdEvidence.Author && len(e.Found) == 0 {
		return ""
	}
	return string(must(json.Marshal(e)))
}

// EvidenceColumn scans the stored form of evidence into e.
func EvidenceColumn(e *link.Evidence) any { return (*evidenceColumn)(e) }

type evidenceColumn link.Evidence

func (e *evidenceColumn) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("stored evidence is a %T", value)
	}
	if text == "" {
		*e = evidenceColumn(nvdEvidence)
		return nil
	}
	return json.Unmarshal([]byte(text), (*link.Evidence)(e))
}
