package code

import (
	"errors"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

const (
	ptxText     = ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry fm_a(.param .u64 p)\n{\nret;\n}\n"
	x86Text     = "\t.text\nfm_a:\n\tsqrtss\t%xmm0, %xmm0\n\tret\n"
	aarch64Text = "\t.text\n_fm_a:\n\tldr\ts0, [x0]\n\tret\n"
)

func TestParseTellsTheFormatFromTheText(t *testing.T) {
	for _, c := range []struct {
		name, text string
		format     Format
		target     string
	}{
		{"PTX", ptxText, PTX, "sm_90"},
		{"PTX as a C string", ptxText + "\x00", PTX, "sm_90"},
		{"PTX, indented, with CRLF", ".version 8.0\r\n\t.target\tsm_80\r\n", PTX, "sm_80"},
		{"AMDGPU", "\t.text\n\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack+\"\n", AMDGPU, "gfx90a"},
		{"SPIR-V", "\x03\x02\x23\x07\x00\x00\x01\x00", SPIRV, ""},
		{"IR that names a register", "define float @f(float %xmm0) {\n  ret float %xmm0\n}\n", LLVM, ""},
		{"x86", x86Text, X86, ""},
		{"x86 in Intel's syntax", "\t.intel_syntax noprefix\n\tsqrtss\txmm0, xmm0\n", X86, ""},
		{"x86 that embeds PTX", x86Text + "\t.asciz \"\\n.target sm_80\\n\"\n", X86, ""},
		{"AArch64", aarch64Text, AArch64, ""},
	} {
		if m, err := Parse(c.text); err != nil || m.Format != c.format || m.Target != c.target {
			t.Errorf("%s: got %+v, %v, want %s for %q", c.name, m, err, c.format, c.target)
		}
	}
}

func TestParseRefusesWhatIsNoCode(t *testing.T) {
	for _, text := range []string{"", "probe.o\nprobe.s\n", "int main(void) { return 0; }\n", "\x7fELF\x00\n" + ptxText} {
		if m, err := Parse(text); !errors.Is(err, ErrUnknownFormat) {
			t.Errorf("%q gave %+v, %v", text, m, err)
		}
	}
}

// With OpenMP offloading, clang -S writes the device's code and the host's in one file.
func TestParseKeepsToTheFormatsThatItIsGiven(t *testing.T) {
	if m, err := Parse(ptxText+x86Text, X86); err != nil || m.Format != X86 {
		t.Errorf("a bundle gave %+v, %v, want its host's code", m, err)
	}
	if m, err := Parse(x86Text, PTX, SPIRV); !errors.Is(err, ErrUnknownFormat) {
		t.Errorf("x86 passed as a device's code: %+v, %v", m, err)
	}
}

func TestDefinesMatchesWholeNames(t *testing.T) {
	for _, text := range []string{ptxText, x86Text, aarch64Text} {
		m, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if !m.Defines(kernel.Signature{Symbol: "fm_a"}) || m.Defines(kernel.Signature{Symbol: "fm_"}) {
			t.Errorf("the %s code should define fm_a, and not fm_", m.Format)
		}
	}
}

func TestACPUsCodeIsNotEmulated(t *testing.T) {
	m, err := Parse(x86Text)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.Emulate(kernel.Signature{Symbol: "fm_a"}); !errors.Is(err, ErrNotEmulated) {
		t.Errorf("got %v, want %v", err, ErrNotEmulated)
	}
}
