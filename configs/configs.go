// Package configs holds the ready matrices, so that the command carries them.
package configs

import "embed"

// Files are the matrices of this folder and of cases.
//
//go:embed *.toml cases/*.toml
var Files embed.FS
