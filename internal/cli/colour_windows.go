package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks a console to read escape sequences, and reports whether it will. Otherwise it would print them.
func enableEscapes(console *os.File) bool {
	handle := windows.Handle(console.Fd())

	var mode uint32
	if windows.GetConsoleMode(handle, &mode) != nil {
		return false
	}
	return windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
