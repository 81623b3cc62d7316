package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"
)

type kind string

const (
	kindCreate  kind = "create"
	kindGet     kind = "get"
	kindVisit   kind = "visit"
	kindDisable kind = "disable"
	kindDelete  kind = "delete"
)

// operation is one request and its answer: all that the checkers know.
type operation struct {
	Kind kind
	Node string
	// Start and End count from the beginning of the run.
	Start, End time.Duration
	// Code is the alias or the code asked for, or else the code that a create was given.
	Code  string `json:",omitempty"`
	Alias bool   `json:",omitempty"`
	// URL is the destination that a create sent, or that a read was told.
	URL string `json:",omitempty"`
	Key string `json:",omitempty"`

	// Status is zero if there was no answer.
	Status   int
	Message  string `json:",omitempty"`
	Replayed bool   `json:",omitempty"`
	// Disabled is what a get was told, and Unconfirmed the header of a change.
	Disabled    bool   `json:",omitempty"`
	Unconfirmed string `json:",omitempty"`
	// HeldBefore is set if the node ran undisturbed throughout. It had on disk
	// every link that was acknowledged before this time.
	HeldBefore time.Duration `json:",omitempty"`
	// Final marks a read after the last fault was healed.
	Final bool `json:",omitempty"`
}

// history is safe for concurrent use.
type history struct {
	began time.Time

	mu         sync.Mutex
	operations []operation
}

func (h *history) now() time.Duration { return time.Since(h.began) }

func (h *history) record(op operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, op)
}

// save writes one operation a line, once the workload has ended.
func (h *history) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffered)
	for _, op := range h.operations {
		_ = encoder.Encode(op) // Flush returns the first error
	}
	return errors.Join(buffered.Flush(), file.Close())
}
