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

// readyMatrix is one of configs.Files.
type readyMatrix struct{ path, about string }

var readyMatrices = []readyMatrix{
	{"host.toml", "optimisation and fast math on this machine's CPU"},
	{"cuda.toml", "nvcc's precision flags"},
	{"hip.toml", "hipcc's precision flags"},
	{"sycl.toml", "icpx's flags for SYCL's square root and division"},
	{"opencl.toml", "OpenCL's build options"},
	{"triton.toml", "each of Triton's operations, with and without its precision options"},
	{"xla.toml", "each of JAX's operations, on the CPU and for a GPU"},
	{"release.toml", "two releases of nvcc and two of icpx, with expectations that gate them"},
	{"cases/amd-sqrt.toml", "does -fno-fast-math mend SYCL's square root on an AMD GPU?"},
	{"cases/nvidia-sqrt.toml", "is the square root on an NVIDIA GPU sqrt.approx or sqrt.rn?"},
	{"cases/half-division.toml", "is half division through double and float ever wrong?"},
	{"cases/integer-power.toml", "why is 117 to the power 1 equal to 116 on a GPU?"},
	{"cases/rsqrt-reference.toml", "where rsqrt and 1/sqrt(x) differ, which is wrong?"},
}

func (m readyMatrix) name() string { return matrixName(m.path) }

func matrixName(file string) string { return strings.TrimSuffix(path.Base(file), ".toml") }

// readyMatrixNamed takes a name, or the path that the file has in the repository.
func readyMatrixNamed(file string) (readyMatrix, bool) {
	for _, m := range readyMatrices {
		if m.name() == matrixName(file) {
			return m, true
		}
	}
	return readyMatrix{}, false
}

func initCommand() *cobra.Command {
	var names []string
	long := "Init writes NAME.toml, by default host.toml. It never replaces a file.\n\nThe names:"
	for _, m := range readyMatrices {
		names = append(names, m.name())
		long += fmt.Sprintf("\n  %-16s %s", m.name(), m.about)
	}
	return &cobra.Command{
		Use:       "init [NAME]",
		Short:     "Write a ready matrix to the current folder",
		Long:      long,
		Example:   `  flagmatrix init sycl && flagmatrix run --install sycl.toml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			wanted := "host"
			if len(args) > 0 {
				wanted = matrixName(args[0])
			}
			if m, ok := readyMatrixNamed(wanted); ok {
				return writeMatrix(cmd, m.path)
			}
			return fmt.Errorf("no ready matrix is named %q (there are %s)%s", wanted, strings.Join(names, ", "), suggest.Hint(wanted, names))
		},
	}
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
