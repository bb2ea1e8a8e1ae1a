// Package menu reads the lists of options that compilers print about themselves.
//
// Names and help texts only decide the order and the company in which options are
// tried. What an option does is always found by building with it.
package menu

import (
	"context"
	"regexp"
	"strings"
)

// Menu is what can be appended to one command line.
type Menu struct {
	Options []Option
	// Listed is false if the compiler has no list, and the options are its family's candidates.
	Listed bool
	Driver Driver
}

// Driver says what it can of the line with more flags, in a fraction of a build's time.
type Driver interface {
	// Jobs is equal for flags with which the driver would run the same. It is empty if
	// the driver refuses the flag, breaks down over it, or shows no jobs at all.
	Jobs(ctx context.Context, flag string) (string, error)
	// Refusal is the compiler's complaint, if it refuses the flags before it reads any code.
	Refusal(ctx context.Context, flags []string) (string, error)
}

// Option is one flag, with its value if it takes one.
type Option struct {
	// Flag ends with "=" if the option takes a value that the list does not give.
	Flag string
	Help string
	// InForce says that the compiler reports this setting for the line as it is.
	InForce bool
	// Guessed marks a spelling that the list only suggests, such as a negation.
	Guessed bool
}

var (
	negation      = regexp.MustCompile(`^(-[fmWgq])(no-)?(.*)$`)
	floatingPoint = regexp.MustCompile(`(?i)float|-f?fp[-0-9]|fpmath|\bfp\b|math|prec(is|[-_])|\bnans?\b|infini(te|ty|ties)|\bround|recip|signed.zero|` +
		`denormal|subnormal|ftz|fma([^cx]|$)|fused|x87|387|ieee|approx|contract\b|sqrt|associat|veclib|vectori[sz]e$|builtin$|(?-i:^-O)`)
	informing = regexp.MustCompile(`^--?((f|fno-)?(target-)?(help|version$)|print|dump|list-|###|v$|verbose$|autocomplete|completion|dryrun|run$|clean-targets)`)
)

// Opposite negates a switch, or takes its negation away. It is empty for any other flag.
func Opposite(flag string) string {
	parts := negation.FindStringSubmatch(flag)
	switch {
	case parts == nil || strings.ContainsAny(flag, "= "):
		return ""
	case parts[2] == "":
		return parts[1] + "no-" + parts[3]
	}
	return parts[1] + parts[3]
}

// Negative reports whether the option switches something off.
func (o Option) Negative() bool {
	parts := negation.FindStringSubmatch(o.Flag)
	return parts != nil && parts[2] != ""
}

// Setting is equal for options of which only the last one counts.
func (o Option) Setting() string {
	name, _, _ := strings.Cut(o.Flag, "=")
	if strings.HasPrefix(name, "-O") {
		return "-O"
	}
	return negation.ReplaceAllString(name, "$1$3")
}

// Warning reports whether the option is about diagnostics, by the usual naming.
func (o Option) Warning() bool {
	return strings.HasPrefix(o.Flag, "-W") && !strings.Contains(o.Flag, ",")
}

// NamesCPU reports whether the option chooses the instructions of a processor.
func (o Option) NamesCPU() bool { return o.Setting() == "-march" || o.Setting() == "-mcpu" }

// Likely reports whether the option's name or help speaks of floating point, or it names a processor.
func (o Option) Likely() bool {
	return !o.Warning() && (o.NamesCPU() || floatingPoint.MatchString(o.Flag) || floatingPoint.MatchString(o.Help))
}

// Informs reports whether the option asks for information or an action, and not for a program.
func (o Option) Informs() bool { return informing.MatchString(o.Flag) }

// CommonValues are offered to the driver for a likely option whose values are not listed.
var CommonValues = strings.Fields(`fast precise strict aggressive consistent source double extended standard
	ieee preserve-sign positive-zero dynamic ignore maytrap all none on off true false high medium low native libmvec SVML`)
