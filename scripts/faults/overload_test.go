package main

import (
	"errors"
	"testing"
	"time"
)

func TestEachKindOfIllHealthFailsAFlood(t *testing.T) {
	if err := (health{peakMiB: memoryBoundMiB - 1, slowest: redirectBound - 1}).check(); err != nil {
		t.Errorf("a healthy node failed: %v", err)
	}
	for name, ill := range map[string]health{
		"memory":          {peakMiB: memoryBoundMiB},
		"unknown memory":  {memoryErr: errors.New("unread")},
		"slow redirect":   {slowest: redirectBound},
		"failed redirect": {redirectErr: errors.New("refused")},
		"election":        {leaderChanges: 1},
		"exit":            {exited: true},
	} {
		if ill.check() == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestSheddingAWholeFloodFails(t *testing.T) {
	var seen outcomes
	for _, result := range []outcome{shedByHTTP, shedByGRPC, closedEarly} {
		seen.add(result, time.Second)
	}
	if seen.check() == nil {
		t.Error("a flood passed with nothing but refusals")
	}
	seen.add("200", time.Second)
	if err := seen.check(); err != nil {
		t.Errorf("a flood with an answer failed: %v", err)
	}
}

func TestFloodsAreChosenByName(t *testing.T) {
	chosen, err := chooseFloods("pages", 3)
	if err != nil || len(chosen) != 1 || chosen[0].name != "pages" || chosen[0].clients != 3 {
		t.Errorf("got %+v, %v", chosen, err)
	}
	if _, err := chooseFloods("pages,page", 0); err == nil {
		t.Error("an unknown name was accepted")
	}
}
