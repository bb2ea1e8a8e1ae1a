package probes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/harness"
)

// NoDeviceError says that the target's device is not there to run on, and why.
type NoDeviceError = harness.NoDeviceError

// BuildError says that an OpenCL run time could not compile the kernels. Its
// Log names a kernel by its Symbol.
type BuildError = harness.BuildError

// DeviceOptions say how a program is started.
type DeviceOptions struct {
	// Timeout limits the start, and each block of inputs. Zero is no limit.
	Timeout time.Duration
	// Launcher is the command that starts the program, such as srun or ssh HOST.
	Launcher []string
}

// Device is a built program, running on its target. It is safe for concurrent use.
type Device struct {
	// Name is the CPU's model, or the name that the run time gives the device.
	Name string
	// Driver is the driver's version. C and C++ have none.
	Driver string
	// Platform is the name of the OpenCL or SYCL platform.
	Platform string
	// Libraries are the shared objects that the program loaded. Close adds those
	// that a run time loaded late. Behind a launcher there are none.
	Libraries []string
	// OpenCL is nil for other languages.
	OpenCL *OpenCLFacts

	language kernel.Language
	client   *harness.Client
}

// OpenCLFacts are what an OpenCL run time says of itself and of the build.
type OpenCLFacts struct {
	PlatformVersion string
	Profile         string // FULL_PROFILE or EMBEDDED_PROFILE
	BuildLog        string
	// FPConfig has the names of the bits of each type's cl_device_fp_config, such
	// as CL_FP_DENORM. A type that the device lacks has none.
	FPConfig map[number.Type][]string
}

// fpConfigBits names the bits of cl_device_fp_config, from the lowest.
var fpConfigBits = []string{
	"CL_FP_DENORM", "CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST", "CL_FP_ROUND_TO_ZERO", "CL_FP_ROUND_TO_INF",
	"CL_FP_FMA", "CL_FP_SOFT_FLOAT", "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT",
}

// Connect starts a program built from Source and opens its target's device, and
// no other. The caller must Close it.
//
// The error is a *NoDeviceError if there is no such device, a *BuildError if
// OpenCL kernels do not compile, and a *verdict.Problem if OpenCL rejects the
// options or the launcher is missing. Any other error is a failure that may be transient.
// A run may end with a *NoDeviceError too, if the device has become busy.
func Connect(ctx context.Context, program kernel.Program, options DeviceOptions) (*Device, error) {
	client, err := harness.Connect(ctx, program, options.Timeout, options.Launcher)
	if err != nil {
		return nil, err
	}
	d := &Device{
		Name:      client.Name,
		Driver:    strings.TrimSpace(client.Facts["driver"]),
		Platform:  strings.TrimSpace(client.Facts["platform"]),
		Libraries: client.Libraries(),
		language:  program.Language,
		client:    client,
	}
	if language.Of(program.Language).Harness == language.OpenCL {
		d.OpenCL = openCLFacts(client.Facts)
	}
	return d, nil
}

func openCLFacts(facts map[string]string) *OpenCLFacts {
	o := &OpenCLFacts{
		PlatformVersion: strings.TrimSpace(facts["platform version"]),
		Profile:         facts["profile"],
		BuildLog:        strings.TrimSpace(facts["log"]),
		FPConfig:        map[number.Type][]string{},
	}
	for _, t := range allFloats {
		config, _ := strconv.ParseUint(facts["config "+t.String()], 10, 64) // an absent one has no bits
		for bit, name := range fpConfigBits {
			if config>>bit&1 != 0 {
				o.FPConfig[t] = append(o.FPConfig[t], name)
			}
		}
	}
	return o
}

// Runner returns the runner of p's kernel, which the program must have been
// built with. The error is a *verdict.Problem if the device lacks p's type. A
// run may find that out too, and then returns the same kind of error.
func (d *Device) Runner(p Probe) (kernel.Runner, error) {
	if err := d.supports(p); err != nil {
		return nil, err
	}
	return d.client.Runner(p.Signature), nil
}

func (d *Device) supports(p Probe) error {
	if _, ok := p.Spelling(d.language); !ok {
		return &verdict.Problem{Status: verdict.Unsupported, Message: fmt.Sprintf("%s has no function for %s", d.language, p.Name)}
	}
	needed := p.Type
	if p.needsDouble() {
		needed = number.F64
	}
	if _, lacks := d.client.Facts["lacks "+needed.String()]; lacks {
		return &verdict.Problem{Status: verdict.Unsupported, Message: fmt.Sprintf("the device %s does not support %s", d.Name, needed)}
	}
	return nil
}

// Time returns the nanoseconds that p's kernel takes for an element, warmed up
// and on ordinary operands. It leaves out the copying of data.
func (d *Device) Time(ctx context.Context, p Probe) (nsPerElement float64, err error) {
	if err := d.supports(p); err != nil {
		return 0, err
	}
	return d.client.Time(ctx, p.Signature)
}

// Binary returns an OpenCL program's binary, in the run time's own format. It
// is made on request, since PoCL then compiles every kernel.
func (d *Device) Binary(ctx context.Context) ([]byte, error) { return d.client.Binary(ctx) }

// Flushes reports whether the device says that it has no subnormals of a type.
func (d *Device) Flushes(t number.Type) bool {
	return d.OpenCL != nil && len(d.OpenCL.FPConfig[t]) > 0 && !slices.Contains(d.OpenCL.FPConfig[t], "CL_FP_DENORM")
}

// Close ends the program.
func (d *Device) Close() {
	d.client.Close()
	d.Libraries = d.client.Libraries()
}
