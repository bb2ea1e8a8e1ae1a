package menu

import (
	"slices"
	"strings"
	"testing"
)

// written marks an option that is in force with "!", and a guessed one with "?".
func written(options []Option) string {
	var flags []string
	for _, o := range options {
		flags = append(flags, o.Flag+map[bool]string{true: "!"}[o.InForce]+map[bool]string{true: "?"}[o.Guessed])
	}
	return strings.Join(flags, " ")
}

func TestGCC(t *testing.T) {
	const help = `The following options are of some class:
  --alias                     Same as -o.
  -O<number>                  A level.
  -Wall                       Warnings.
  -fnew                       A switch whose help
                              speaks of rounding.
  -fmode=[a|b]                A choice.
  -flimit=<number>            A number.
  -fuse=that                  One value.
  -munit=                     A list.
  -o <file>                   An argument.

  Valid arguments to -munit=:
    387 sse
    both

`
	const settings = "  -fnew   \t\t[disabled]\n  -fmode=[a|b] \t\tb\n  -munit=  \t\tsse\n"
	options := GCC(help, settings)
	if got, want := written(options), "-Wall -fnew -fno-new!? -fmode=a -fmode=b! -flimit= -fuse=that -munit=387 -munit=sse! -munit=both"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := written(slices.DeleteFunc(options, func(o Option) bool { return !o.Likely() })); got != "-fnew -fno-new!? -munit=387" {
		t.Errorf("likely: %s", got)
	}
}

func TestNVCC(t *testing.T) {
	const help = `--switch                      (-s)
        A switch.

--choice {true|false}         (-c)
        A choice.

--level <kind>                (-l)
        Allowed values for this option:  'low',
        'high'.

--folder <directory>          (-f)
        A path.
`
	if got, want := written(NVCC(help)), "--switch --choice=true --choice=false --level=low --level=high --folder="; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestClang(t *testing.T) {
	if got := written(Clang("-fa\tHelp\n-fb=\t\n-Wx\n-Wno-x\n\n")); got != "-fa -fb= -Wx" {
		t.Error(got)
	}
}

func TestLikelyNames(t *testing.T) {
	for flag, want := range map[string]bool{"-mfma": true, "--fmad=false": true, "-Ofast": true, "-fmax-errors=": false, "-object-file-name=": false, "-fpic": false} {
		if (Option{Flag: flag}).Likely() != want {
			t.Errorf("%s: want %v", flag, want)
		}
	}
}

func TestOptionsThatOnlyInform(t *testing.T) {
	for flag, want := range map[string]bool{
		"--help-hidden": true, "-fno-version": true, "-print-search-dirs": true, "-v": true, "-fversion-loops-for-strides": false, "-fverbose-asm": false,
	} {
		if (Option{Flag: flag}).Informs() != want {
			t.Errorf("%s: want %v", flag, want)
		}
	}
}

func TestOptionsOfOneSetting(t *testing.T) {
	for _, pair := range [][2]string{{"-fx", "-fno-x"}, {"-march=a", "-march=b"}, {"-O1", "-Ofast"}, {"--ftz=true", "--ftz=false"}} {
		if a, b := (Option{Flag: pair[0]}), (Option{Flag: pair[1]}); a.Setting() != b.Setting() || a.Setting() == (Option{Flag: "-fy"}).Setting() {
			t.Errorf("%q has the settings %s and %s", pair, a.Setting(), b.Setting())
		}
	}
}
