package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is set by the linker in an archive's binary.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return strings.Trim(info.Main.Version, "()")
	}
	return release
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print kperf's version", Example: "kperf version", Args: between(0, 0),
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.Out, "kperf", version()) },
	}
}
