//go:build !windows

package cli

import "os"

// enableEscapes has nothing to do here, where every terminal reads escape sequences.
func enableEscapes(*os.File) bool { return true }
