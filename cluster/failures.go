package cluster

import "sync"

// persistentRounds is how many rounds in a row a task must fail before that is more than a change of leader.
const persistentRounds = 8

// task is background work that is done in rounds, each of which repeats what failed in the one before.
type task int

const (
	taskMembers task = iota
	taskTrim
	taskCount
)

// failure is a step of a round that failed. Its text completes "cannot ...".
type failure struct {
	what string
	err  error
}

// taskFailures counts the rounds in a row in which each task has failed.
type taskFailures struct {
	mu     sync.Mutex
	rounds [taskCount]int
}

func (f *taskFailures) add(t task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rounds[t]++
}

func (f *taskFailures) forget(t task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rounds[t] = 0
}

// persist reports whether a task keeps failing.
func (f *taskFailures) persist(t task) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.rounds[t] >= persistentRounds
}

// noteRound records how a round went, and warns of each failed step once the task keeps failing.
func (c *Cluster) noteRound(t task, failed ...failure) {
	if len(failed) == 0 {
		c.failures.forget(t)
		return
	}
	c.failures.add(t)
	for _, step := range failed {
		if c.failures.persist(t) {
			c.throttledLog.Warn("cannot "+step.what+"; still trying", "error", step.err)
		} else {
			c.log.Debug("cannot "+step.what, "error", step.err)
		}
	}
}
