package cluster_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestANodeThatCannotApplyAnEntrySaysWhyAndGoesOnRedirecting(t *testing.T) {
	unknown := &pb.Command{}
	unknown.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
	deletion := &pb.Command{
		Actor: &pb.Actor{Admin: true},
		Kind:  &pb.Command_ChangeLink{ChangeLink: &pb.ChangeLink{Code: "menu", Delete: true}},
	}
	for why, data := range map[string][]byte{
		"field 999 of Command is unknown": entryWith(t, deletion, unknown),
		"does not decode":                 {0xff},
		"panic":                           entryWith(t, deletion), // as the ranking is damaged
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			withNode(t, dir, func(n *node.Node, api *client.Client, _ string) {
				// A create can succeed before the node has recorded that it caught up, and only then will it redirect.
				stopOn(t, testbed.Eventually(n.Ready))
				stopOn(t, testbed.Eventually(func() error {
					_, err := api.CreateLinkOnce(t.Context(), link.Draft{LongURL: "https://a.test/", Alias: "menu"}, "key")
					return err
				}))
			})
			damageRanking(t, dir)
			appendToLog(t, dir, data)
			for range 2 {
				withNode(t, dir, func(n *node.Node, api *client.Client, logFile string) {
					checkHalted(t, n, api, logFile, why)
				})
			}
		})
	}
}

func checkHalted(t *testing.T, n *node.Node, api *client.Client, logFile, why string) {
	stopOn(t, testbed.Eventually(func() error {
		status, err := api.Cluster(t.Context())
		if err == nil && !strings.Contains(status.Nodes[0].Problem, why) {
			err = fmt.Errorf("the status says %q", status.Nodes[0].Problem)
		}
		return err
	}), testbed.Eventually(func() error {
		log, err := os.ReadFile(logFile)
		if err == nil && !strings.Contains(string(log), why) {
			err = fmt.Errorf("the log says:\n%s", log)
		}
		return err
	}))
	stopOn(t, n.Ready(), testbed.Follow(n.URL(), "menu", "https://a.test/"))
	answer, err := testbed.Create(n.URL(), link.Draft{LongURL: "https://a.test/"})
	stopOn(t, err)
	if !strings.Contains(answer.Refusal().Message, why) {
		t.Errorf("a create gave %s", answer.Body)
	}
}

func stopOn(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// withNode runs the only node of a cluster for as long as use takes.
func withNode(t *testing.T, dir string, use func(n *node.Node, api *client.Client, logFile string)) {
	ports, err := testbed.ReservePorts()
	stopOn(t, err)
	defer ports.Release()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	stopOn(t, err)
	config := node.DefaultConfig()
	config.Name, config.DataDir, config.AdminKey = "n1", dir, testbed.AdminKey
	config.HTTPAddr, config.GRPCAddr = ports.Addr(0), ports.Addr(1)
	config.ClusterAddr, config.GossipAddr = ports.Addr(2), ports.Addr(3)
	config.CacheSize, config.MinFreeDisk = 32<<20, 1<<20
	config.Log = slog.New(slog.NewTextHandler(log, nil))
	n, err := node.Start(config)
	stopOn(t, err)
	defer func() { stopOn(t, n.Stop(), log.Close()) }()
	api, err := client.New([]string{n.URL()}, testbed.AdminKey)
	stopOn(t, err)
	defer api.Close()
	use(n, api, log.Name())
}

func entryWith(t *testing.T, commands ...*pb.Command) []byte {
	proposal, proposalErr := proto.Marshal(&pb.Proposal{Node: "other", Commands: commands})
	entry, entryErr := proto.Marshal(&pb.Entry{Proposals: [][]byte{proposal}})
	stopOn(t, proposalErr, entryErr)
	return entry
}

// damageRanking ranks the first link without a count.
func damageRanking(t *testing.T, dir string) {
	options := store.Options{CacheBytes: 1 << 20, Log: slog.New(slog.DiscardHandler)}
	state, err := store.Open(filepath.Join(dir, datadir.StateDir), options)
	stopOn(t, err)
	stopOn(t, state.Update(func(tx *store.Tx) error {
		tx.PutRanking(clickrows.Owner("admin"), &pb.Ranking{Positions: []uint64{1}})
		return nil
	}), state.Close())
}

// appendToLog adds an entry that the node commits when it next leads.
func appendToLog(t *testing.T, dir string, data []byte) {
	log, err := raftboltdb.NewBoltStore(filepath.Join(dir, datadir.RaftFile))
	stopOn(t, err)
	index, err := log.LastIndex()
	var last raft.Log
	stopOn(t, err, log.GetLog(index, &last))
	stopOn(t, log.StoreLog(&raft.Log{Index: index + 1, Term: last.Term, Type: raft.LogCommand, Data: data}), log.Close())
}
