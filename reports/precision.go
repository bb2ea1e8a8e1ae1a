package reports

import "github.com/flagmatrix/flagmatrix/internal/verdict"

// The parts of a result's precision. docs/verdicts.md and docs/report.schema.json define each.
type (
	// Precision is the error that a build yields, over every input that was tried.
	Precision = verdict.Precision
	// Errors are the figures of one region of inputs, or of all.
	Errors = verdict.Errors
	// Region is ordinary, extreme, subnormal or special.
	Region = verdict.Region
)
