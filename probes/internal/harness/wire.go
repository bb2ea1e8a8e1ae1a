package harness

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"slices"
)

// A frame is the magic, then its kind, its sequence number and the length of its
// payload, then the payload, the Adler-32 of all that, and a newline. Numbers
// are little-endian, and 32 bits wide unless stated. c/wire.h is the other end.
//
// A request's payload starts with the seconds after which a remote harness ends
// itself. The reply has the request's sequence number.
const (
	magic       = "\x7fFM1"
	headerSize  = 16
	trailerSize = 5
	maxPayload  = 64 << 20
)

type frameKind uint32

const (
	// askOpen has the fields target, platform, options and source. The reply has
	// pairs of fields, a fact's name and its value.
	askOpen frameKind = iota + 1
	// askLoop, askSingle and askTime have the kernel's symbol, the block's slot,
	// the size of an element, the arity, n and the repeats. Without shared
	// memory the operand planes follow, and the reply is the result plane.
	askLoop
	askSingle
	// The reply to askTime is nanoseconds and elements, of 64 bits each.
	askTime
	askBinary
)

// The payload of any reply but replyOK and replyStarted is a message.
const (
	replyOK frameKind = iota + 16
	replyFailed
	replyNoDevice
	replyUnsupported
	replyBadOptions
	replyBadSource
	replyBusy    // the device is there, but is taken or has no memory to spare
	replyStarted // sent unasked, once main has begun
)

type frame struct {
	kind     frameKind
	sequence uint32
	payload  []byte
}

var errDamaged = errors.New("sent a damaged reply")

func appendWords(b []byte, words ...int) []byte {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint32(b, uint32(word))
	}
	return b
}

// appendField adds a length, the text, and the zero that C wants.
func appendField(b []byte, text string) []byte {
	return append(append(appendWords(b, len(text)), text...), 0)
}

func appendFrame(b []byte, f frame) []byte {
	start := len(b)
	b = append(appendWords(append(b, magic...), int(f.kind), int(f.sequence), len(f.payload)), f.payload...)
	return append(binary.LittleEndian.AppendUint32(b, adler32.Checksum(b[start:])), '\n')
}

// frameReader finds frames among the banners and stray prints of a launcher.
type frameReader struct {
	in     *bufio.Reader
	stray  io.Writer
	buffer []byte
}

// skipTo passes what comes before marker to stray, and leaves marker unread.
func (r *frameReader) skipTo(marker string) error {
	for matched := 0; matched < len(marker); {
		ahead, err := r.in.Peek(matched + 1)
		if err != nil {
			_, _ = r.stray.Write(ahead) // the log takes anything
			return err
		}
		if ahead[matched] == marker[matched] {
			matched++
			continue
		}
		ahead, _ = r.in.Peek(r.in.Buffered())
		skip := slices.Index(ahead[1:], marker[0]) + 1
		if skip == 0 {
			skip = len(ahead)
		}
		_, _ = r.stray.Write(ahead[:skip])
		_, _ = r.in.Discard(skip) // they are buffered
		matched = 0
	}
	return nil
}

// next returns a frame whose payload is valid until the next call.
func (r *frameReader) next() (frame, error) {
	if err := r.skipTo(magic); err != nil {
		return frame{}, err
	}
	r.buffer = r.buffer[:0]
	if err := r.read(headerSize); err != nil {
		return frame{}, err
	}
	length := binary.LittleEndian.Uint32(r.buffer[12:])
	if length > maxPayload {
		return frame{}, errDamaged
	}
	if err := r.read(int(length) + trailerSize); err != nil {
		return frame{}, err
	}
	body, trailer := r.buffer[:headerSize+length], r.buffer[headerSize+length:]
	if adler32.Checksum(body) != binary.LittleEndian.Uint32(trailer) {
		return frame{}, errDamaged
	}
	return frame{frameKind(binary.LittleEndian.Uint32(body[4:])), binary.LittleEndian.Uint32(body[8:]), body[headerSize:]}, nil
}

func (r *frameReader) read(n int) error {
	start := len(r.buffer)
	r.buffer = slices.Grow(r.buffer, n)[:start+n]
	_, err := io.ReadFull(r.in, r.buffer[start:])
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// parseFacts reads the reply to askOpen.
func parseFacts(payload []byte) (map[string]string, error) {
	var fields []string
	for len(payload) > 0 {
		if len(payload) < 5 || uint64(binary.LittleEndian.Uint32(payload)) > uint64(len(payload)-5) {
			return nil, errDamaged
		}
		end := 4 + binary.LittleEndian.Uint32(payload)
		fields, payload = append(fields, string(payload[4:end])), payload[end+1:]
	}
	if len(fields)%2 != 0 {
		return nil, errDamaged
	}
	facts := map[string]string{}
	for pair := range slices.Chunk(fields, 2) {
		facts[pair[0]] = pair[1]
	}
	return facts, nil
}
