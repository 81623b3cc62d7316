package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/transfer/textfile"
	"github.com/skifflinks/skiff/link"
)

const (
	defaultDevDir = "./skiff-dev"
	devNodes      = 3
)

type devOptions struct {
	dir                   string
	httpPort, clusterPort uint16
}

func newDevCommand() *cobra.Command {
	var options devOptions
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run a cluster of three nodes on this machine",
		Long:  "Run a cluster of three nodes in one process, until Ctrl-C or the terminal closes.\nIts data is kept for the next time.",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return failed(options.run(command)) },
	}
	command.Flags().StringVar(&options.dir, "data-dir", defaultDevDir, "where the nodes keep their data")
	command.Flags().Uint16Var(&options.httpPort, "http-port", 8080, "first of three ports for redirects and REST")
	command.Flags().Uint16Var(&options.clusterPort, "cluster-port", 7700, "first of nine ports for Raft, gossip and gRPC")
	return command
}

func (o devOptions) run(command *cobra.Command) (err error) {
	dir, err := datadir.Open(o.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	if !dir.Has(datadir.SecretFile) {
		if err := dir.WriteFile(datadir.SecretFile, []byte(clustersecret.New()+"\n")); err != nil {
			return err
		}
	}
	config := node.DefaultConfig()
	if config.Secrets, err = textfile.Read(dir.Path(datadir.SecretFile)); err != nil {
		return err
	}
	config.Log, config.BootstrapExpect = quietLogger(), devNodes
	logging.CaptureGRPC(config.Log)
	address := func(first uint16, offset int) string { return fmt.Sprintf("127.0.0.1:%d", int(first)+offset) }
	config.Join, config.BaseURL = []string{address(o.clusterPort, 1)}, "http://"+address(o.httpPort, 0)

	var nodes []*node.Node
	defer func() { err = errors.Join(err, stopAll(nodes)) }()
	for i := range devNodes {
		config.Name, config.HTTPAddr = fmt.Sprint("node", i+1), address(o.httpPort, i)
		config.DataDir = filepath.Join(o.dir, config.Name)
		config.ClusterAddr, config.GossipAddr, config.GRPCAddr = address(o.clusterPort, 3*i), address(o.clusterPort, 3*i+1), address(o.clusterPort, 3*i+2)
		started, err := node.Start(config)
		if taken, ok := errors.AsType[node.PortTakenError](err); ok {
			return fmt.Errorf("the port at %s is taken; stop what is using it, or choose others with --http-port and --cluster-port", taken.Address)
		} else if err != nil {
			return err
		}
		nodes = append(nodes, started)
	}

	ctx := command.Context()
	for slices.ContainsFunc(nodes, func(n *node.Node) bool { return n.Ready() != nil }) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return nil
		}
	}
	console := consoleLine(ctx, nodes[0])
	if err := show(command, nodes, func(p *printer, nodes []*node.Node) { o.printWelcome(p, nodes, console) }); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// consoleLine does without a sign-in link if it must, since the first key may have been revoked.
func consoleLine(ctx context.Context, running *node.Node) string {
	var signIn link.SignInLink
	cluster, err := client.New([]string{running.URL()}, running.AdminKey())
	if err == nil {
		defer cluster.Close()
		signIn, _, err = cluster.CreateSignInLink(ctx, link.Invitation{})
	}
	if err != nil {
		return fmt.Sprintf("Console: %s/-/console/ (without a link that signs in: %v)", running.URL(), err)
	}
	return "Console (signs you in, once): " + running.URL() + signIn.Path
}

func (o devOptions) printWelcome(p *printer, nodes []*node.Node, console string) {
	p.linef("Skiff is running three nodes, with their data in %s. Ctrl-C stops them.", o.dir)
	p.row()
	p.row("NODE", "HTTP", "GRPC")
	for i, running := range nodes {
		p.row(fmt.Sprint("node", i+1), running.URL(), running.GRPCAddr())
	}
	p.row()
	p.row(console)
	p.linef("Admin key: %s", nodes[0].AdminKey())
	p.row()
	p.linef("Try:")
	p.linef(`  curl %s/v1/links -H 'Authorization: Bearer %s' -d '{"long_url": "https://example.com/"}'`, nodes[0].URL(), nodes[0].AdminKey())
}

func stopAll(nodes []*node.Node) error {
	errs := make([]error, len(nodes))
	var stopping sync.WaitGroup
	for i, running := range nodes {
		stopping.Go(func() { errs[i] = running.Stop() })
	}
	stopping.Wait()
	return errors.Join(errs...)
}
