// Package markdown writes GitHub's Markdown so that foreign text stays text, and
// so that a document stays within a size.
package markdown

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

// fence is a run of at least so many backticks that s does not hold.
func fence(s string, least int) string {
	run := 0
	for _, r := range s {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Code makes a code span.
func Code(s string) string {
	if s = plain.OneLine(s); s == "" {
		return ""
	}
	if strings.Contains(s, "`") {
		s = " " + s + " "
	}
	return fence(s, 1) + s + fence(s, 1)
}

// Block makes a fenced block.
func Block(language string, lines ...string) string {
	s := plain.Clean(strings.Join(lines, "\n"))
	return fence(s, 3) + language + "\n" + s + "\n" + fence(s, 3) + "\n\n"
}

var (
	// An ordinary word or number means nothing to Markdown or to GitHub.
	ordinary = regexp.MustCompile(`^(\pL[\pL\pN'/-]*|\pN[\pN.,e]*[x%]?)?$`)
	span     = regexp.MustCompile("^`([^`]+)`$")
	// A comparison counts as one word.
	wordOrSpan = regexp.MustCompile("[(]?`[^`\n]+`\\S*|\\S+(?: (?:[<>]=?|=) \\S+)*")
	flagStart  = regexp.MustCompile(`^--?\pL`)
	flagsSoFar = regexp.MustCompile(`^[(\["]*-.*[^.,;:)\]"]$`)
	escapes    = strings.NewReplacer("[", `\[`, "]", `\]`, "(", `\(`, ")", `\)`, ".", `\.`)
)

// Prose writes text on one line, with each word that is not an ordinary one in
// a code span, as is what the text itself has in backticks. Backslashes would not
// do: GitHub removes them before it looks for @names, #numbers and addresses.
func Prose(s string) string {
	var words []string
	for _, word := range wordOrSpan.FindAllString(plain.Clean(s), -1) {
		// Flags in a row stay together, to be copied as one.
		if last := len(words) - 1; last >= 0 && flagsSoFar.MatchString(words[last]) && flagStart.MatchString(word) {
			words[last] += " " + word
		} else {
			words = append(words, word)
		}
	}
	for i, word := range words {
		core := strings.TrimLeft(word, `(["`)
		opening := word[:len(word)-len(core)]
		core = strings.TrimRight(core, `.,;:)]"?!`)
		closing := word[len(opening)+len(core):]
		if strings.Contains(core, "(") && strings.HasPrefix(closing, ")") {
			core, closing = core+")", closing[1:]
		}
		if inner := span.FindStringSubmatch(core); inner != nil {
			core = Code(inner[1])
		} else if !ordinary.MatchString(core) {
			core = Code(core)
		}
		// Brackets could make a link, and "1." at the start a list.
		if strings.ContainsAny(opening+closing, "[]") || i == 0 && core != "" && core[0] >= '0' && core[0] <= '9' {
			opening, closing = escapes.Replace(opening), escapes.Replace(closing)
		}
		words[i] = opening + core + closing
	}
	return strings.Join(words, " ")
}

// Row makes a table's row of cells that are Markdown already.
func Row(cells ...string) string {
	var b strings.Builder
	for _, cell := range cells {
		b.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	return b.String() + "|\n"
}

// Head makes a table's first row and the rule under it.
func Head(cells ...string) string {
	return Row(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}

// Folded makes a section that is closed until it is clicked. It is labelled with what it is, and of what.
func Folded(what, of, body string) string {
	return "<details><summary>" + what + "<code>" + html.EscapeString(plain.OneLine(of)) + "</code></summary>\n\n" + body + "</details>\n\n"
}

// Document takes whole pieces while they fit, and counts the others.
type Document struct {
	text    strings.Builder
	room    int
	nouns   []string
	leftOut map[string]int
}

// Limit is the size of a GitHub comment. It counts characters, so counting bytes is safe.
const Limit = 65536

// NewDocument keeps room for saying what was left out.
func NewDocument() *Document {
	return &Document{room: Limit - 1024, leftOut: map[string]int{}}
}

// Add writes a heading and as many items as fit, in at most the given part of
// the room that is left. It writes no heading without an item.
func (d *Document) Add(noun, heading string, part float64, items ...string) {
	room, written := int(float64(d.room)*part), false
	for _, item := range items {
		if !written {
			item = heading + item
		}
		if len(item) >= room {
			if d.leftOut[noun]++; d.leftOut[noun] == 1 {
				d.nouns = append(d.nouns, noun)
			}
			continue
		}
		d.text.WriteString(item)
		room, d.room, written = room-len(item), d.room-len(item), true
	}
	if written && !strings.HasSuffix(d.text.String(), "\n\n") {
		d.text.WriteString("\n")
		d.room--
	}
}

// String ends the document with what was left out, and where that can be had.
func (d *Document) String() string {
	text := strings.TrimRight(d.text.String(), "\n") + "\n"
	if len(d.nouns) == 0 {
		return text
	}
	counts := make([]string, len(d.nouns))
	for i, noun := range d.nouns {
		counts[i] = fmt.Sprintf("%s (%d)", noun, d.leftOut[noun])
	}
	return text + "\n**Left out, to fit a comment of 65,536 characters:** " + strings.Join(counts, ", ") + ". The JSON form has everything.\n"
}
