package fsm

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
)

func lease(count uint64) *pb.Command {
	return &pb.Command{Kind: &pb.Command_LeaseRange{LeaseRange: &pb.LeaseRange{Count: count}}}
}

func TestLeasesNeverOverlapWhateverTheClockDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, end := newReplica(t), uint64(0)
		for range 20 {
			r.now = r.now.Add(time.Duration(rapid.Int64Range(-1e14, 1e14).Draw(t, "step")))
			count := rapid.Uint64().Draw(t, "count")
			got := r.run(lease(count)).Lease
			switch {
			case got.Start < end:
				t.Fatalf("got %v, and numbers up to %d were leased before", got, end)
			case got.End < got.Start:
				t.Fatalf("the lease %v ends before it starts", got)
			case got.End-got.Start > count:
				t.Fatalf("asked for %d, and got %v", count, got)
			}
			end = got.End
		}
		r.now = r.now.Add(10 * time.Millisecond)
		if got := r.run(lease(1000)).Lease; got.End-got.Start != 1000 {
			t.Fatalf("a clock that once ran ahead still holds up leases: %v", got)
		}
	})
}

// Each cluster leases as fast as it may, and is then replaced by a restore of the same old state.
func TestRestoredClustersSkipAllThatCouldHaveBeenLeased(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saved, live := newEmptyReplica(t), newReplica(t)
		live.run(lease(1000))
		live.now = live.now.Add(time.Duration(rapid.Int64Range(0, 1e15).Draw(t, "idle")))
		savedAt, end := live.now, uint64(0)
		if err := saved.installFrom(live); err != nil {
			t.Fatal(err)
		}
		for range 3 {
			for range 4 {
				live.now = live.now.Add(time.Duration(rapid.Int64Range(0, 20e9).Draw(t, "step")))
				got := live.run(lease(1 << 40)).Lease
				if got.Start < end {
					t.Fatalf("got %v, and numbers up to %d were leased before", got, end)
				}
				end = got.End
			}
			restored := newEmptyReplica(t)
			if err := restored.installFrom(saved); err != nil {
				t.Fatal(err)
			}
			if err := Reseed(restored.store, Rebirth{ClusterID: "new", CurrentAt: savedAt}); err != nil {
				t.Fatal(err)
			}
			restored.close()
			restored.open()
			restored.now = live.now
			live = restored
		}
	})
}
