package toolchains

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// takeBinary reads what an OpenCL run time made of the kernels of the build in dir.
// A binary that cannot be read is no error here: Read then says why.
func (e *emitted) takeBinary(ctx context.Context, t *Toolchain, dir string, binary []byte) error {
	if len(binary) == 0 {
		return nil
	}
	e.absent = errors.New("the OpenCL run time's binary holds no LLVM bitcode, SPIR-V or PTX")
	text, formats := string(binary), []code.Format{code.SPIRV, code.PTX}
	if bitcode := bitcodeIn(binary); bitcode != nil {
		printed, err := t.printBitcode(ctx, dir, bitcode)
		if printed == "" || err != nil {
			e.absent = errors.New("the OpenCL run time's binary is LLVM bitcode, and no clang or llvm-dis on PATH can print it")
			return err
		}
		text, formats = printed, []code.Format{code.LLVM}
		e.absent = errors.New("the OpenCL run time's LLVM bitcode defines no function")
	}
	if m, err := code.Parse(text, formats...); err == nil {
		e.modules = []module{{Module: m}}
	}
	return nil
}

// bitcodeIn cuts the first LLVM module out of a run time's container. A module
// is its magic and a row of blocks, each of which gives its length.
func bitcodeIn(container []byte) []byte {
	start := bytes.Index(container, []byte("BC\xc0\xde"))
	if start < 0 {
		return nil
	}
	// The blocks of a module, its producer, its strings and its symbols.
	topLevel := []uint32{8, 13, 23, 25, 26}
	data := container[start:]
	end := uint64(4)
	for end+8 <= uint64(len(data)) {
		header, words := binary.LittleEndian.Uint32(data[end:]), binary.LittleEndian.Uint32(data[end+4:])
		next := end + 8 + 4*uint64(words)
		if header&3 != 1 || header>>14 != 0 || !slices.Contains(topLevel, header>>2&0xff) || next > uint64(len(data)) {
			break
		}
		end = next
	}
	if end == 4 {
		return nil
	}
	return data[:end]
}

// printBitcode turns bitcode into text with the first installed tool that can, if there is one.
func (t *Toolchain) printBitcode(ctx context.Context, dir string, bitcode []byte) (string, error) {
	path := filepath.Join(dir, codeFolder, "program.bc")
	if err := os.WriteFile(path, bitcode, 0o666); err != nil {
		return "", unwritable(err)
	}
	for _, printer := range t.bitcodePrinters() {
		argv := []string{printer, path, "-o", "-"}
		if !strings.HasPrefix(filepath.Base(printer), "llvm-dis") {
			argv = append(argv, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-w")
		}
		text, err := t.tool(ctx, dir, argv...)
		if failure := (*verdict.Problem)(nil); err == nil || errors.As(err, &failure) || ctx.Err() != nil {
			return text, err
		}
	}
	return "", nil
}

var printerName = regexp.MustCompile(`^(?:llvm-dis|clang)(?:-([0-9]+))?$`)

// bitcodePrinters lists the tools that may print bitcode, the newest first, since
// a release reads its own and older ones.
func (t *Toolchain) bitcodePrinters() []string {
	releases := map[string]int{}
	for _, folder := range filepath.SplitList(t.env["PATH"]) {
		for _, name := range namesIn(absolute(t.dir, folder)) {
			if groups := printerName.FindStringSubmatch(name); groups != nil {
				releases[name], _ = strconv.Atoi(groups[1]) // one without a number comes last
			}
		}
	}
	var printers []string
	if own := filepath.Join(t.prefix, "bin", "compiler", "clang"); t.prefix != "" && isProgram(own) {
		printers = append(printers, own)
	}
	newest := func(a, b string) int { return cmp.Or(releases[b]-releases[a], strings.Compare(b, a)) }
	for _, name := range slices.SortedFunc(maps.Keys(releases), newest) {
		if path := t.env.lookPath(t.dir, name); path != "" {
			printers = append(printers, path)
		}
	}
	return printers
}
