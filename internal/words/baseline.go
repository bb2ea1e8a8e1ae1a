package words

import "strings"

var againstBuild = strings.NewReplacer(
	"a wrong NaN", "a differing NaN", "wrong NaN", "differing NaN", "wrong result", "differing result", "the wrong sign", "the other sign",
	"may be wrong", "may differ", "wrong", "differing",
	"is not correctly rounded", "differs from the baseline", "not correctly rounded", "not the same as the baseline",
	"correctly rounded", "the same as the baseline", "correct rounding", "the baseline's bits", "correct but for", "same but for",
	"exact result", "baseline's result", "an error", "a difference", "error", "difference",
)

// AgainstBuild rewords a phrase of ours for a reference that is a second build, which is
// neither exact nor known to be right. The phrase must hold no text of the user's.
func AgainstBuild(phrase string) string { return againstBuild.Replace(phrase) }
