package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

func newWaitCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "wait", Short: "Wait until it is safe to stop the next node", Args: cobra.NoArgs,
		Long: "Wait until there is a leader, every node is healthy and has its vote, and one may fail without stopping writes.",
		Example: `  for host in a b c; do
    ssh $host systemctl restart skiff && skiff cluster wait || break
  done`,
	}
	timeout := command.Flags().Duration("timeout", 5*time.Minute, "how long to wait before failing")
	voters := command.Flags().Int("voters", 0, "also wait for exactly this many voters; below three, none has to be able to fail")
	return remote(command, func(command *cobra.Command, cluster *client.Client, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), *timeout)
		defer cancel()
		obstacle := errors.New("no node answered")
		for ctx.Err() == nil {
			status, err := cluster.Cluster(ctx)
			if reason := link.ReasonOf(err); reason == link.Unauthenticated || reason == link.Forbidden {
				return err
			}
			if err == nil {
				if err = checkSettled(status, *voters); err == nil {
					return show(command, status, func(p *printer, status link.Cluster) { p.row("Every node is healthy. " + describeTolerance(status)) })
				}
			}
			if ctx.Err() == nil {
				obstacle = err
				time.Sleep(100 * time.Millisecond)
			}
		}
		return fmt.Errorf("it is not safe to stop a node: %w", obstacle)
	})
}

func checkSettled(cluster link.Cluster, wantedVoters int) error {
	if cluster.Leader == "" {
		return errors.New("there is no leader")
	}
	for _, node := range cluster.Nodes {
		if node.Status != link.Healthy {
			return fmt.Errorf("%s is %s: %s", node.Name, node.Status, node.Problem)
		}
		if node.Role == link.RoleJoining {
			return fmt.Errorf("%s is still joining", node.Name)
		}
	}
	switch voters, _ := countVoters(cluster); {
	case wantedVoters != 0 && voters != wantedVoters:
		return fmt.Errorf("the cluster has %s, not %d", count(voters, "voter"), wantedVoters)
	case wantedVoters == 0 && cluster.FailureTolerance == 0:
		return fmt.Errorf("with %s, stopping one stops writes; to accept that, add --voters %d", count(voters, "voter"), voters)
	default:
		return nil
	}
}
