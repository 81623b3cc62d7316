package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// keysPath is that of the admin account, so that nothing but its revocation stands in a key's way.
	keysPath    = "/v1/accounts/admin/keys"
	consolePath = "/-/console/"
)

// use is a call that the holder of a key makes.
type use string

const (
	useCreate  use = "create"
	useChange  use = "change"
	useMakeKey use = "make-key"
	useList    use = "list"
	useExport  use = "export"
	useBackup  use = "backup"
)

func allUses() []use { return []use{useCreate, useChange, useMakeKey, useList, useExport, useBackup} }

func (u use) writes() bool { return u == useCreate || u == useChange || u == useMakeKey }

// holder has an admin key that is going to be revoked.
type holder struct {
	// name is that of the key, of the link that it changes, and of the tag of all its links.
	name string
	key  link.Key
	// cookie holds a console session that was made from the key.
	cookie string
}

// canaryOf returns the destination of the link that is made once a key's revocation has returned.
func canaryOf(name string) string { return destinations + name + "/canary" }

// request returns the call. What a write stores has the mark in it, so that it can be found if its answer is lost.
func (h holder) request(u use, mark string) (method, path, body string) {
	switch u {
	case useCreate:
		return http.MethodPost, "/v1/links", fmt.Sprintf(`{"long_url": %q, "title": %q}`, destinations+mark, mark)
	case useChange:
		return http.MethodPatch, "/v1/links/" + h.name, fmt.Sprintf(`{"title": %q}`, mark)
	case useMakeKey:
		return http.MethodPost, keysPath, fmt.Sprintf(`{"name": %q}`, mark)
	case useList:
		return http.MethodGet, "/v1/links?tag=" + h.name, ""
	case useExport:
		return http.MethodGet, "/v1/export?tag=" + h.name, ""
	default:
		return http.MethodGet, "/v1/backup", ""
	}
}

// revokeKey revokes a key while it is in use, under whatever faults are in force, and then tries it on every node.
func (w *workload) revokeKey(random *rand.Rand) {
	h, issued := w.issue(w.anyMember(random))
	if !issued {
		return
	}
	for _, u := range allUses() {
		w.use(w.anyMember(random), h, u, random.IntN(2) == 0)
	}
	var racing sync.WaitGroup
	for range 3 {
		target, delay := w.anyMember(random), time.Duration(random.Int64N(int64(20*time.Millisecond)))
		racing.Go(func() {
			time.Sleep(delay)
			w.use(target, h, useCreate, false)
		})
	}
	if w.revoke(w.anyMember(random), h) {
		w.useEverywhere(h, w.roster.get())
	}
	racing.Wait()
}

// issue makes a key, its link and its session, and reports whether all three were acknowledged.
func (w *workload) issue(target *member) (holder, bool) {
	h := holder{name: fmt.Sprint("holder-", w.serial.Add(1))}
	op := operation{Kind: kindIssue, Code: h.name, CheckedAtApply: w.isAtLevel2.Load()}
	op, answer := w.call(target, op, http.MethodPost, keysPath, fmt.Sprintf(`{"name": %q}`, h.name))
	if op.Status != http.StatusCreated || json.Unmarshal([]byte(answer.Body), &h.key) != nil {
		return h, false
	}
	if !w.offerDraft(target, link.Draft{Alias: h.name, LongURL: destinations + h.name, Tags: []string{h.name}}) {
		return h, false
	}
	answer = w.signIn(target, h.name, h.key.Secret)
	h.cookie, _, _ = strings.Cut(answer.Header.Get("Set-Cookie"), ";")
	return h, answer.Status == http.StatusOK
}

// revoke reports whether the revocation was acknowledged. If so, it gives the key something new that it must not read.
func (w *workload) revoke(target *member, h holder) bool {
	op, _ := w.call(target, operation{Kind: kindRevoke, Code: h.name}, http.MethodDelete, keysPath+"/"+h.key.ID, "")
	if op.Status != http.StatusNoContent {
		return false
	}
	w.offerDraft(target, link.Draft{Alias: h.name + "-canary", LongURL: canaryOf(h.name), Tags: []string{h.name}})
	return true
}

// useEverywhere makes every call on each of the nodes at once, with the key and with its session.
func (w *workload) useEverywhere(h holder, members []*member) {
	var clients sync.WaitGroup
	for _, target := range members {
		for _, u := range allUses() {
			clients.Go(func() { w.use(target, h, u, false) })
			clients.Go(func() { w.use(target, h, u, true) })
		}
	}
	clients.Wait()
}

func (w *workload) use(target *member, h holder, u use, session bool) {
	op := operation{Kind: kindUse, Code: h.name, Use: u, Session: session, Mark: fmt.Sprint("mark-", w.serial.Add(1))}
	method, path, body := h.request(u, op.Mark)
	headers := []string{"Authorization", "Bearer " + h.key.Secret}
	if session {
		path = consolePath + "api" + path
		headers = []string{"Cookie", h.cookie, "Skiff-Console", "1"}
	}
	// A node may change its binary while the request is on its way.
	exempt := target.exempt.Load()
	op, answer := w.exchange(target, op, func(server string) (testbed.Answer, error) {
		return testbed.Send(method, server, path, body, headers...)
	})
	op.Exempt = exempt || target.exempt.Load()
	text := answer.Body
	if u == useBackup && op.Status == http.StatusOK {
		text = unpackBackup(text)
	}
	op.Revealed = strings.Contains(text, canaryOf(h.name))
	op.Legible = !u.writes() && strings.Contains(text, destinations+h.name)
	w.history.record(op)
}

// unpackBackup returns the keys and values in a backup file, end to end.
func unpackBackup(file string) string {
	const zstdMagic = "\x28\xb5\x2f\xfd"
	compressed := file[max(strings.Index(file, zstdMagic), 0):]
	body, err := zstd.NewReader(strings.NewReader(compressed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return ""
	}
	defer body.Close()
	entries, _ := io.ReadAll(body) // ends with an error at the checksum, which follows the compressed part
	return string(entries)
}

// listKeys records the names of the keys that exist, among them any that a revoked key made.
func (w *workload) listKeys(target *member) error {
	op, answer := w.exchange(target, operation{Kind: kindKeys}, func(server string) (testbed.Answer, error) {
		return testbed.Call(http.MethodGet, server, keysPath, "")
	})
	var reply struct{ Keys []link.Key }
	if op.Status != http.StatusOK || json.Unmarshal([]byte(answer.Body), &reply) != nil {
		return fmt.Errorf("the list of keys got %d: %s", op.Status, op.Message)
	}
	for _, key := range reply.Keys {
		op.Names = append(op.Names, key.Name)
	}
	w.history.record(op)
	return nil
}
