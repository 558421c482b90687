package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/scenarios"
)

func (a *app) scenarios() *cobra.Command {
	return &cobra.Command{
		Use: "scenarios [NAME]", Short: "List the bundled scenarios, or print one to copy", Args: between(0, 1),
		ValidArgs: scenarios.Names(),
		Example:   "kperf scenarios\nkperf scenarios compression > mine.yaml",
		RunE: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) == 1 {
				data, err := scenarios.Read(arguments[0])
				if err == nil {
					_, err = a.Out.Write(data)
				}
				return err
			}
			for _, name := range scenarios.Names() {
				data, _ := scenarios.Read(name) // The name was just listed.
				summary, _, _ := strings.Cut(strings.TrimPrefix(string(data), "# "), "\n")
				fmt.Fprint(a.Out, document.Wrap(strings.TrimSpace(summary), fmt.Sprintf("%-21s", name), strings.Repeat(" ", 21)))
			}
			return nil
		},
	}
}
