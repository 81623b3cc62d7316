package fsm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/skifflinks/skiff/internal/pb"
)

// TestScripts runs the files in testdata. Each line is one of:
//
//	COMMAND => RESULT           a pb.Command in text format, as a new proposal
//	proposal PROPOSAL => RESULT a whole pb.Proposal
//	visit PATH => DESTINATION   or "nothing"
//	wait DURATION               moves the leader's clock
//	restore                     makes this a new cluster, as a restore does
func TestScripts(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := newReplica(t)
			for number, line := range strings.Split(string(must(os.ReadFile(path))), "\n") {
				if line == "" || line[0] == '#' {
					continue
				}
				step, want, _ := strings.Cut(line, "=>")
				if got := r.step(strings.TrimSpace(step)); got != strings.TrimSpace(want) {
					t.Errorf("%s:%d: got %q, want %q", path, number+1, got, strings.TrimSpace(want))
				}
			}
		})
	}
}

func (r *replica) step(step string) string {
	verb, argument, _ := strings.Cut(step, " ")
	proposal := r.once(&pb.Command{})
	var err error
	switch verb {
	case "visit":
		if found := r.lookup(argument); found != nil {
			return found.LongUrl
		}
		return "nothing"
	case "wait":
		r.now = r.now.Add(must(time.ParseDuration(argument)))
		return ""
	case "restore":
		err = Reseed(r.store, Rebirth{ClusterID: "new", CurrentAt: r.now})
		r.close()
		r.open()
	case "proposal":
		err = prototext.Unmarshal([]byte(argument), proposal)
	default:
		err = prototext.Unmarshal([]byte(step), proposal.Commands[0])
	}
	if err != nil {
		r.t.Fatalf("%s: %v", step, err)
	}
	if verb == "restore" {
		return ""
	}
	if created := proposal.Commands[0].GetCreateLink(); created != nil {
		created.Link.Account = firstAccount
	}
	results := r.propose(proposal).Results
	switch {
	case results == nil:
		return "outdated"
	case results[0].Lease != nil:
		return fmt.Sprint(results[0].Lease.Start, " to ", results[0].Lease.End)
	default:
		return describe(results[0])
	}
}
