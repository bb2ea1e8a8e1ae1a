package harness

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func TestFramesAreFoundAmongStrayText(t *testing.T) {
	const stray = "Welcome\n\x7f\x7fF\x7fFM"
	wire := appendFrame(append(appendFrame([]byte(stray), frame{replyOK, 1, []byte(magic)}), stray...), frame{replyFailed, 2, nil})
	for _, in := range []io.Reader{bytes.NewReader(wire), iotest.OneByteReader(bytes.NewReader(wire))} {
		var skipped strings.Builder
		r := frameReader{in: bufio.NewReader(in), stray: &skipped}
		if f, err := r.next(); err != nil || f.kind != replyOK || f.sequence != 1 || string(f.payload) != magic {
			t.Errorf("the first frame is %+v, %v", f, err)
		}
		if f, err := r.next(); err != nil || f.kind != replyFailed || f.sequence != 2 {
			t.Errorf("the second frame is %+v, %v", f, err)
		}
		if _, err := r.next(); !errors.Is(err, io.EOF) || skipped.String() != stray+stray {
			t.Errorf("the end is %v, after %q", err, skipped.String())
		}
	}
}

func TestNoDamagedOrShortFrameIsAccepted(t *testing.T) {
	wire := appendFrame(nil, frame{replyOK, 7, []byte("some results")})
	for i := range len(wire) - 1 {
		flipped := bytes.Clone(wire)
		flipped[i] ^= 1
		for _, bad := range [][]byte{flipped, wire[:i]} {
			r := frameReader{in: bufio.NewReader(bytes.NewReader(bad)), stray: io.Discard}
			if f, err := r.next(); err == nil {
				t.Errorf("%q was read as %+v", bad, f)
			}
		}
	}
}

func TestPlanesSurviveTheirCoding(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	from, to := kernel.NewBlock(), kernel.NewBlock()
	for _, typ := range []number.Type{number.F16, number.F32, number.F64} {
		for _, c := range []struct {
			name    string
			element func(i uint64) uint64
			most    int
		}{
			{"zeros", func(uint64) uint64 { return 0 }, 4},
			{"a range that wraps", func(i uint64) uint64 { return i - 100 }, 32},
			{"smooth", func(i uint64) uint64 { return 5000 - i*2/3 }, 1400},
			{"random", func(uint64) uint64 { return random.Uint64() }, 1 + 1000*typ.Size()},
		} {
			for _, n := range []int{1, 2, 1000} {
				for i := range n {
					from.Set(typ, 1, i, c.element(uint64(i)))
				}
				coded := appendPlane(nil, from, typ, 1, n)
				if err := readPlane(coded, to, typ, 2, n); err != nil || len(coded) > c.most {
					t.Fatalf("%s, %d of %s: %d bytes, %v", c.name, n, typ, len(coded), err)
				}
				for i := range n {
					if got, want := to.Get(typ, 2, i), from.Get(typ, 1, i); got != want {
						t.Fatalf("%s, element %d of %s: got %#x, want %#x", c.name, i, typ, got, want)
					}
				}
				if readPlane(coded, to, typ, 2, n+1) == nil || readPlane(coded, to, typ, 2, n-1) == nil {
					t.Errorf("%s, %d of %s: read as another length", c.name, n, typ)
				}
			}
		}
	}
}

func TestDeviceName(t *testing.T) {
	const x86, arm = "vendor_id\t: AuthenticAMD\nmodel name\t: AMD  EPYC\n", "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n\nCPU part\t: 0xd05\n"
	for want, facts := range map[string]map[string]string{
		"AMD EPYC":    {"machine": "x86_64", "cpuinfo": x86},
		"aarch64 CPU": {"machine": "aarch64", "cpuinfo": x86},
		"aarch64 CPU (implementer 0x41, part 0xd0c)": {"machine": "aarch64", "cpuinfo": arm},
		"Apple M2": {"machine": "arm64", "name": "Apple M2"},
	} {
		if got := deviceName(facts); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(appendFrame([]byte("banner\n"), frame{replyOK, 1, appendField(appendField(nil, "name"), "GPU")}))
	f.Add(appendField(appendField(nil, "cpuinfo"), "a: b"))
	f.Add([]byte{codingDifferences, 2, 0, 99})
	block := kernel.NewBlock()
	f.Fuzz(func(t *testing.T, data []byte) {
		r := frameReader{in: bufio.NewReader(bytes.NewReader(data)), stray: io.Discard}
		if got, err := r.next(); err == nil {
			if again := appendFrame(nil, got); !bytes.Contains(data, again[:len(again)-1]) {
				t.Errorf("the frame %+v is not in its input", got)
			}
		}
		if facts, err := parseFacts(data); err == nil && deviceName(facts) == "" {
			t.Error("a device has no name")
		}
		if readPlane(data, block, number.F32, 0, 100) == nil && block.Get(number.F32, 0, 100) != 0 {
			t.Error("a plane ran past its end")
		}
	})
}
