// Package manual checks that whatever points into README.md and docs/ leads somewhere.
package manual

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("../../..")

// page is a Markdown file. Its links start at the repository's root.
type page struct{ anchors, links []string }

// notInAnchor is what GitHub drops from a heading.
var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func readManual(t *testing.T) map[string]page {
	t.Helper()
	names, err := fs.Glob(repository, "docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	pages := map[string]page{}
	for _, name := range append(names, "README.md") {
		source, err := fs.ReadFile(repository, name)
		if err != nil {
			t.Fatal(err)
		}
		var p page
		link := func(destination string) {
			if strings.HasPrefix(destination, "#") {
				p.links = append(p.links, name+destination)
			} else if !strings.Contains(destination, "://") {
				p.links = append(p.links, path.Join(path.Dir(name), destination))
			}
		}
		err = ast.Walk(parser.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			switch node := node.(type) {
			case *ast.Heading:
				title := notInAnchor.ReplaceAll(bytes.ToLower(node.Lines().Value(source)), nil)
				p.anchors = append(p.anchors, strings.ReplaceAll(string(title), " ", "-"))
			case *ast.Link:
				link(string(node.Destination))
			case *ast.Image:
				link(string(node.Destination))
			}
			return ast.WalkContinue, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = p
	}
	return pages
}

func follow(t *testing.T, pages map[string]page, from, link string) {
	t.Helper()
	file, anchor, _ := strings.Cut(link, "#")
	if _, err := fs.Stat(repository, file); err != nil {
		t.Errorf("%s points to %s: %v", from, link, err)
	} else if anchor != "" && !slices.Contains(pages[file].anchors, anchor) {
		t.Errorf("%s points to %s, which has no such heading", from, link)
	}
}

func TestLinksResolve(t *testing.T) {
	pages := readManual(t)
	for name, p := range pages {
		for _, link := range p.links {
			follow(t, pages, name, link)
		}
	}
}

func TestReadmeLeadsToEveryPage(t *testing.T) {
	pages := readManual(t)
	for name := range pages {
		leadsThere := func(link string) bool { return strings.HasPrefix(link, name) }
		if name != "README.md" && !slices.ContainsFunc(pages["README.md"].links, leadsThere) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

// Messages, comments, scripts and ready matrices cite pages by their paths.
func TestCitedPagesExist(t *testing.T) {
	pages := readManual(t)
	sources := []string{".go", ".h", ".py", ".sbatch", ".toml", ".txtar"}
	citation := regexp.MustCompile(`docs/[\w.-]+\.(?:md|json)(?:#[\w-]+)?`)
	err := fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains(sources, path.Ext(name)) {
			return err
		}
		source, err := fs.ReadFile(repository, name)
		for _, link := range citation.FindAllString(string(source), -1) {
			follow(t, pages, name, link)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
