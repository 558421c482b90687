package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/provenance"
)

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print kperf's version", Example: "kperf version", Args: between(0, 0),
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.Out, "kperf", provenance.Version()) },
	}
}
