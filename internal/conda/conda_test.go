package conda

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/proc"
)

func TestTheCauseOfAFailure(t *testing.T) {
	const absent = `The following packages are not available from current channels:\n\n  - gcc=99\n\nCurrent channels:\n\n  - conda-forge\n\nTo search for alternate channels`
	for want, out := range map[string]proc.Output{
		"The following packages are not available from current channels: - gcc=99": {
			Stdout: "{\n\"message\": \"" + absent + "\",\n\"packages\": [\n\"gcc=99\"\n]\n}\n"},
		"PackagesNotFoundError: The following packages are not available: - gcc=99": {
			Stdout: "Solving environment: failed\n",
			Stderr: "\nPackagesNotFoundError: The following packages are not available:\n\n  - gcc=99\n\nCurrent channels:\n\n  - conda-forge\n\nand use the search bar.\n"},
		"error Could not solve The package gcc =99 does not exist": {
			Stdout: `{"log_history": [{"level": "error", "message": "Could not solve\n  The package\n  gcc =99 does not exist"}, {"level": "critical", "message": "Could not solve"}]}`},
		"critical libmamba Multiple errors occurred: Download error (60) Subdir not loaded!": {
			Stdout: "Resolving",
			Stderr: "critical libmamba Multiple errors occurred:\n  Download error (60)\n  Subdir not loaded!\n  Please try running\n\n  please report the error\n  there\n"},
		"b c No space left": {Stderr: "a\nb\nc\nNo space left\n"},
	} {
		if got := cause(out); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
