package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/configs"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/probes"
)

func initCommand() *cobra.Command {
	paths := readyMatrices()
	var names []string
	for _, p := range paths {
		names = append(names, strings.TrimSuffix(path.Base(p), ".toml"))
	}
	return &cobra.Command{
		Use:   "init [NAME]",
		Short: "Write a ready matrix to the current folder",
		Long: "Init writes NAME.toml, by default host.toml. It never replaces a file.\n\nThe names:\n  " +
			strings.Join(names, "\n  "),
		Example:   `  flagmatrix init sycl && flagmatrix run --install sycl.toml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			wanted := "host"
			if len(args) > 0 {
				wanted = strings.TrimSuffix(path.Base(args[0]), ".toml")
			}
			for i, name := range names {
				if name == wanted {
					return writeMatrix(cmd, paths[i])
				}
			}
			return fmt.Errorf("no ready matrix is named %q (there are %s)%s", wanted, strings.Join(names, ", "), suggest.Hint(wanted, names))
		},
	}
}

func readyMatrices() []string {
	top, _ := fs.Glob(configs.Files, "*.toml") // the patterns are well formed
	cases, _ := fs.Glob(configs.Files, "cases/*.toml")
	return append(top, cases...)
}

func writeMatrix(cmd *cobra.Command, source string) error {
	text, err := configs.Files.ReadFile(source)
	if err != nil {
		return err
	}
	name := path.Base(source)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and was left as it is", name)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(withCatalogue(string(text)))
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	install := ""
	if strings.Contains(string(text), "\nconda = ") {
		install = "--install "
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Next: flagmatrix run %s%s\n", name, install, name)
	return nil
}

// withCatalogue gives a new matrix every probe that there is today, after its opening comment.
func withCatalogue(text string) string {
	if strings.Contains("\n"+text, "\ncatalogue = ") {
		return text
	}
	comment := regexp.MustCompile(`\A(#.*\n)*`).FindString(text)
	return fmt.Sprintf("%scatalogue = %d\n%s", comment, probes.LatestCatalogue, text[len(comment):])
}
