package asm

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
)

// segment is read-only data of a linked program.
type segment struct {
	address int64
	data    []byte
}

var (
	headingPattern = regexp.MustCompile(`^[0-9a-f]+ <(.+)>:$`)
	// rawPattern is an instruction's bytes, as x86 and AArch64 show them.
	rawPattern = regexp.MustCompile(`^\s*(?:(?:[0-9a-f]{2}|[0-9a-f]{8})(?: +|$))+(?:\t|$)`)
	// targetPattern is an address with the symbol that objdump finds for it.
	targetPattern = regexp.MustCompile(`(?:0x)?\b([0-9a-f]+) <([^<>]+)>$`)
)

func (f *File) readDisassembly(text string, d Dialect) {
	dumping, readOnly := false, false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if name, ok := strings.CutPrefix(line, "Contents of section "); ok {
			dumping, readOnly = true, sectionOf(name) == constants
			continue
		}
		switch {
		case strings.HasPrefix(line, "Disassembly of section "):
			dumping = false
		case dumping && readOnly:
			f.readDump(line)
		case dumping:
		case strings.HasSuffix(line, ">:") && headingPattern.MatchString(line):
			name := headingPattern.FindStringSubmatch(line)[1]
			f.startFunction(name + ":")
			f.labels[name] = len(f.Code)
		default:
			f.readDisassembled(line, d)
		}
	}
}

func hexadecimal(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 16, 64)
	return int64(n), err == nil
}

// readDump reads a line of objdump -s: an address, up to 16 bytes, and their text.
func (f *File) readDump(line string) {
	first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	digits, _, _ := strings.Cut(rest, "  ")
	address, ok := hexadecimal(first)
	data, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if !ok || err != nil {
		return
	}
	if n := len(f.image); n == 0 || f.image[n-1].address+int64(len(f.image[n-1].data)) != address {
		f.image = append(f.image, segment{address: address})
	}
	last := &f.image[len(f.image)-1]
	last.data = append(last.data, data...)
}

func (f *File) readDisassembled(line string, d Dialect) {
	first, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
	if _, ok := hexadecimal(first); !ok {
		return
	}
	text, comment := d.cutComment(rest[len(rawPattern.FindString(rest)):])
	if text == "" {
		return
	}
	shown := first + ": " + text
	if strings.HasSuffix(text, ">") {
		if at := targetPattern.FindStringSubmatchIndex(text); at != nil {
			text = text[:at[0]] + target(text[at[2]:at[3]], text[at[4]:at[5]])
		}
	}
	in := f.add(text, shown)
	f.labels[addressLabel(first)] = len(f.Code) - 1
	if match := targetPattern.FindStringSubmatch(comment); match != nil {
		in.Refers, _ = hexadecimal(match[1])
		if name, version, ok := strings.Cut(match[2], "@"); ok && !strings.ContainsAny(version, "+-") && version[:min(len(version), 1)] != "@" {
			in.Imports = name
		}
	}
}

const addressPrefix = ".Lat"

func addressLabel(address string) string { return addressPrefix + strings.TrimLeft(address, "0") }

// AddressOf is the address in the Image that an operand of a disassembly names.
func AddressOf(operand string) (int64, bool) {
	digits, ok := strings.CutPrefix(operand, addressPrefix)
	if !ok {
		return 0, false
	}
	return hexadecimal("0" + digits)
}

// target is a label for an address. A library's function keeps its name, even
// where it is linked in, since its code is no part of the kernel's.
func target(address, symbol string) string {
	if name, ok := strings.CutSuffix(symbol, "@plt"); ok && !strings.ContainsAny(name, "*+") {
		return name
	}
	if known(symbol) {
		return symbol
	}
	return addressLabel(address)
}
