version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    exhaustive:
      # A default does not excuse a switch: a new member must be met by name.
      default-signifies-exhaustive: false
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable:
    - gofmt
