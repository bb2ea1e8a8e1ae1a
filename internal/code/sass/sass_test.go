package sass

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const source = `#include <cuda_fp16.h>
#define KERNEL(name, T, e) extern "C" __global__ void name(T *d) { T x = d[0], y = d[1], z = d[2]; d[3] = e; }
KERNEL(sums, float, (x * y + z) / (x * y - z))
KERNEL(doubles, double, (x * y + z) / (x * y - z))
KERNEL(halves, __half, x * y + z)
KERNEL(expansions, float, sqrtf(x) / y + z)
KERNEL(written, float, fmaf(x, y, z))
KERNEL(marked, float, __fmul_rn(x, y) + z)
KERNEL(root, float, sqrtf(x))
`

// cuda runs the tools of an installed toolkit in one folder.
type cuda struct {
	t        *testing.T
	bin, dir string
}

func newCUDA(t *testing.T) cuda {
	c := cuda{t, filepath.Join(testenv.Conda(t, testenv.NVCC), "bin"), t.TempDir()}
	if err := os.WriteFile(filepath.Join(c.dir, "k.cu"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c cuda) run(line string) string {
	c.t.Helper()
	argv := strings.Fields(line)
	argv[0] = filepath.Join(c.bin, argv[0])
	env := append(os.Environ(), "NVDISASM_PATH="+c.bin)
	out, err := proc.Run(c.t.Context(), proc.Command{Argv: argv, Dir: c.dir, Env: env})
	if err != nil || out.Exit != 0 {
		c.t.Fatalf("%s: %v\n%s", line, err, out.Text())
	}
	return out.Stdout
}

func kernelOf(t *testing.T, text, name string) *Kernel {
	t.Helper()
	d, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	k, err := d.Kernel(name)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func (k *Kernel) shows(s string) bool {
	return slices.ContainsFunc(k.Listing, func(l verdict.Line) bool { return strings.Contains(l.Text, s) })
}

func TestFusingThatThePTXDoesNotShow(t *testing.T) {
	t.Parallel()
	c := newCUDA(t)
	c.run("nvcc -arch=sm_90 -ptx k.cu")
	c.run("ptxas -arch=sm_90 k.ptx -o built.cubin")
	c.run("ptxas -arch=sm_90 --fmad=false k.ptx -o unfused.cubin")
	built, unfused := c.run("nvdisasm -c built.cubin"), c.run("nvdisasm -c unfused.cubin")
	for name, want := range map[string]string{
		"sums": "2 more FFMA", "doubles": "2 more DFMA", "halves": "1 more HFMA2", "expansions": "", "written": "", "marked": "",
	} {
		if got := Fusing(kernelOf(t, built, name), kernelOf(t, unfused, name)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	one, other := kernelOf(t, built, "root"), kernelOf(t, c.run("cuobjdump -sass built.cubin"), "root")
	if one.Count != other.Count || one.Count < 30 || one.shows("NOP") || !one.shows("MUFU.RSQ") || one.Incomplete || other.Incomplete {
		t.Errorf("nvdisasm gives %+v\ncuobjdump gives %+v", one, other)
	}
}

func TestCalleesOfADebugBuild(t *testing.T) {
	t.Parallel()
	c := newCUDA(t)
	c.run("nvcc -arch=sm_90 -G -cubin k.cu")
	if k := kernelOf(t, c.run("nvdisasm -c k.cubin"), "root"); k.Incomplete || !k.shows("MUFU.RSQ") {
		t.Errorf("the callees are missing from %+v", k)
	}
	if k := kernelOf(t, c.run("cuobjdump -sass k.cubin"), "root"); !k.Incomplete {
		t.Error("a call without a name leaves the count complete")
	}
}

const dump = `	Function : k
        /*0000*/                   LDC R1, c[0x0][0x28] ;   /* 0x00000a00ff017b82 */
                                                            /* 0x000fe20000000800 */
        /*0010*/              @!P0 FFMA R0, R0, R3, R7 ;
        /*0020*/                   NOP;
        /*0030*/                   EXIT ;
        /*0040*/                   BRA 0x40;
        /*0050*/                   NOP;
`

func TestPaddingIsNotCounted(t *testing.T) {
	if k := kernelOf(t, dump, "k"); k.Count != 4 || k.Listing[2].Text != "    0010  @!P0 FFMA R0, R0, R3, R7" {
		t.Errorf("got %+v", k)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(dump)
	f.Add(".section .text.k,\"ax\"\nk:\n/*0000*/ CALL.ABS.NOINC `(k) ;\n.L_x_1:\n/*0010*/ BRA `(.L_x_1);\n")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		if k, err := d.Kernel("k"); err == nil && (k.Count >= len(k.Marked()) || Fusing(k, k) != "") {
			t.Errorf("got %+v", k)
		}
	})
}
