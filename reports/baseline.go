package reports

import (
	"cmp"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Baseline is a second build, which a result is compared with in place of exact arithmetic.
type Baseline struct {
	Flags []string `json:"flags"`
	// Code is what it computes, if that is not the result's own expression.
	Code string `json:"code,omitempty"`
	// Liberties are those that it was seen to take with the catalogue's basic probes.
	Liberties []verdict.Liberty `json:"liberties,omitempty"`
	Commands  []string          `json:"commands,omitempty"`
}

// String writes "the same code built with `-O2`".
func (b *Baseline) String() string { return b.describe(func(text string) string { return text }) }

func (b *Baseline) describe(cut func(string) string) string {
	code, flags := "the same code", "no flags"
	if b.Code != "" {
		code = "`" + cut(b.Code) + "`"
	}
	if len(b.Flags) > 0 {
		flags = "`" + cut(shellwords.Quote(b.Flags)) + "`"
	}
	return code + " built with " + flags
}

// LibertiesClause writes "the baseline itself fuses", or nothing if it takes no liberty.
func (b *Baseline) LibertiesClause() string {
	var verbs []string
	for _, liberty := range b.Liberties {
		verbs = append(verbs, cmp.Or(libertyVerbs[liberty], string(liberty)))
	}
	return labelled("the baseline itself ", join(verbs, "and"))
}
