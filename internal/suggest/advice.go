package suggest

// Advised is an error with a way out, which a caller that has no such way leaves off.
type Advised struct {
	Err    error
	Advice string
}

func (a *Advised) Error() string { return a.Err.Error() + "\n" + a.Advice }

func (a *Advised) Unwrap() error { return a.Err }
