package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/settings"
)

// takeFitFlags gives a command the named flags of fit, with the same meaning and help.
func takeFitFlags(cmd *cobra.Command, s *settings.Settings, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BindFit(all, s)
	for _, name := range names {
		cmd.Flags().AddFlag(all.Lookup(name))
	}
}

// noArgs is cobra.NoArgs, without calling the stray word a command.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and %q is not one", cmd.Name(), args[0])
	}
	return nil
}
