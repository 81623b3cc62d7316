package drift

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

func TestADeletedCodeMoves(t *testing.T) {
	s := start(t)
	for code, send := range s.imports() {
		tombstone := object{"code": code, "domain": sampleDomain, "any_case": true, "forward_path": true, "deleted": true}
		place := "a record with the field deleted, after the " + code + " import"
		succeed(t, place, send(tombstone))
		for _, f := range s.fronts() {
			compare(t, place+" and the "+f.name+" export", f.export(code), tombstone)
		}
		compare(t, place+" and the JSONL export", s.exportFile("jsonl", code), tombstone)
	}
}

func TestAnImportIDFindsItsLink(t *testing.T) {
	s := start(t)
	imports := s.imports()
	// No export writes a line without a code.
	delete(imports, "JSONL")
	for name, send := range imports {
		// The importer reads an id only in a file that it takes for Skiff's, as it does by these other fields.
		record := object{
			"import_id": "row-" + name, "code": "", "long_url": "https://example.com/" + name, "created_by": ownerKeyName,
		}
		succeed(t, "the "+name+" import", send(record))
		if got := s.rest().importRecord(record)["outcome"]; got != "exists" {
			t.Errorf("the %s import lost the field import_id: a repeat has the outcome %v", name, got)
		}
	}
}

func TestRecentClicksAreShown(t *testing.T) {
	const code = "visited"
	s := start(t)
	// The clicks that it comes with are not recent, so the two counts differ.
	record := object{"code": code, "domain": sampleDomain, "long_url": "https://example.com/", "clicks_total": 41}
	succeed(t, "the REST import", s.rest().importRecord(record))
	before := time.Now().Truncate(time.Minute)
	must(testbed.Send(http.MethodGet, s.url, "/"+code, "", "Host", sampleDomain, "User-Agent", testbed.Browser))
	s.check(testbed.Eventually(func() error {
		if text(s.rest().get(code)["clicks_total"]) != "42" {
			return errors.New("the click was not counted in the field clicks_total")
		}
		return nil
	}))
	for _, f := range s.fronts() {
		compare(t, "a "+f.name+" get", f.get(code), object{"clicks_24h": 1})
		last, err := time.Parse(time.RFC3339, text(f.get(code)["last_clicked_at"]))
		if err != nil || last.Before(before) || last.After(time.Now()) {
			t.Errorf("a %s get has the field last_clicked_at at %v, %v", f.name, last, err)
		}
	}
}

func TestTheIDOfAContributorIsShown(t *testing.T) {
	const code = "contributed"
	s := start(t)
	key := decode[object](s.send(http.MethodPost, "accounts/"+owner+"/keys", `{"role": "contributor"}`))
	draft := encode(object{"alias": code, "domain": sampleDomain, "long_url": "https://example.com/"})
	made := decode[object](s.send(http.MethodPost, "links", draft, "Authorization", "Bearer "+text(key["key"])))
	want := object{"created_by_id": key["id"]}
	compare(t, "the answer to a create", succeed(t, "the create", made), want)
	for _, f := range s.fronts() {
		compare(t, "a "+f.name+" get", f.get(code), want)
	}
}
