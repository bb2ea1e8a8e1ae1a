package matrix_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// The matrix builds sqrtf(x) and 1 / sqrtf(x) with cc -O2. The second rounds twice.
func Example() {
	m, err := matrix.Load("testdata/example.toml")
	if err != nil {
		log.Fatal(err)
	}
	report, err := matrix.Run(context.Background(), m, matrix.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range report.Results {
		switch {
		case r.Status != reports.StatusOK:
			fmt.Println(r.Probe, "has no verdict:", r.Message)
		case r.Verdict == reports.VerdictCorrect && r.Basis == reports.BasisDevice:
			fmt.Println(r.Probe, "was correctly rounded on every input that ran")
		default:
			fmt.Println(r.Probe, r.Verdict)
		}
	}
	// Output:
	// sqrt.f32 was correctly rounded on every input that ran
	// inv_sqrt.f32 misrounds
}
