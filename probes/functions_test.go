package probes

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// laterFunctions are the library's functions that catalogue 1 lacks.
func laterFunctions() []Probe {
	return slices.DeleteFunc(All(), func(p Probe) bool {
		o, _ := p.operation()
		return p.Since() == 1 || o.function == nil || p.Type != number.F32 && p.Type != number.F64
	})
}

func TestLaterFunctionsRunOnTheHost(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("exp10 has another name here")
	}
	t.Parallel()
	for command, language := range map[string]kernel.Language{
		"gcc -O2 -std=c89 -pedantic -Wall -Wextra -Wconversion -Werror": kernel.C,
		"clang-19 -std=c11 -D_GNU_SOURCE -Wall -Werror":                 kernel.C,
		"g++ -std=c++11 -Wall -Werror":                                  kernel.CXX,
	} {
		t.Run(command, func(t *testing.T) {
			if !strings.HasPrefix(command, "gcc") {
				testenv.Slow(t)
			}
			program := mustBuild(t, language, Source(language, laterFunctions()), strings.Fields(command)...)
			checkKnownResults(t, mustConnect(t, program, DeviceOptions{}), language, laterFunctions())
		})
	}
}

func TestLaterFunctionsRunInOpenCL(t *testing.T) {
	testenv.Slow(t)
	program := needPoCL(t, mustBuild(t, kernel.OpenCL, Source(kernel.OpenCL, laterFunctions()), "cc"))
	checkKnownResults(t, mustConnect(t, program, DeviceOptions{}), kernel.OpenCL, laterFunctions())
}

func TestLaterFunctionsRunInSYCL(t *testing.T) {
	t.Parallel()
	prefix := testenv.Conda(t, testenv.ICPX)
	program := mustBuild(t, kernel.SYCL, Source(kernel.SYCL, laterFunctions()), filepath.Join(prefix, "bin", "icpx"), "-fsycl", "-fp-model=precise")
	program.Env = append(program.Env, "LD_LIBRARY_PATH="+filepath.Join(prefix, "lib"))
	checkKnownResults(t, mustConnect(t, program, DeviceOptions{}), kernel.SYCL, laterFunctions())
}

func TestOnlyExp10AsksForGNUExtensions(t *testing.T) {
	if strings.Contains(Source(kernel.C, Catalogue()).Main, "_GNU_SOURCE") {
		t.Error("a program without exp10 defines _GNU_SOURCE")
	}
}
