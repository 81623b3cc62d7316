package drift

import (
	"encoding/csv"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// importSample makes a link with every field set.
func (s *server) importSample(code string) {
	s.t.Helper()
	succeed(s.t, "the REST import", s.rest().importRecord(fill[link.Record](s.t, sample(code))))
}

// asShown returns what an owner sees of the fields of a draft or a patch.
func asShown(asked, values object) object {
	shown, want := structShape[link.Link](), object{}
	for field := range asked {
		if name := shown.nameIn(field); name != "" {
			want[name] = values[name]
		}
	}
	return want
}

// creates returns each call that takes a draft, by its name.
func (s *server) creates() map[string]func(draft object, idempotencyKey string) object {
	calls := map[string]func(object, string) object{}
	for _, f := range s.fronts() {
		calls[f.name+"-create"] = f.create
		calls[f.name+"-batch"] = f.createBatch
	}
	return calls
}

// imports returns each way in that keeps all of a record, by its name.
func (s *server) imports() map[string]func(record object) object {
	calls := map[string]func(object) object{
		// A line as an export writes it is decoded directly. One whose fields are sorted is read as a row of a table.
		"JSONL":        func(record object) object { return s.importFile(encode(decode[link.Record](encode(record))) + "\n") },
		"sorted-JSONL": func(record object) object { return s.importFile(encode(record) + "\n") },
	}
	for _, f := range s.fronts() {
		calls[f.name] = f.importRecord
	}
	return calls
}

func TestACreateKeepsEveryField(t *testing.T) {
	s := start(t)
	for name, create := range s.creates() {
		draft := fill[link.Draft](t, sample(name))
		want := asShown(draft, sample(name))
		compare(t, "the answer to a "+name, succeed(t, name, create(draft, "")), want)
		compare(t, "the link from a "+name, s.rest().get(name), want)
	}
}

func TestEveryFieldOfADraftIsInItsIdempotencyHash(t *testing.T) {
	s := start(t)
	for name, create := range s.creates() {
		draft := fill[link.Draft](t, sample(name))
		succeed(t, name, create(draft, name))
		succeed(t, "the retry of a "+name, create(draft, name))
		for field, other := range fill[link.Draft](t, others) {
			changed := maps.Clone(draft)
			changed[field] = other
			if got := text(create(changed, name)["error"]); got != string(link.IdempotencyMismatch) {
				t.Errorf("the idempotency hash of a %s: a retry with another %s got the error %q", name, field, got)
			}
		}
	}
}

func TestAPatchChangesEachFieldAndNoOther(t *testing.T) {
	s := start(t)
	for _, f := range s.fronts() {
		for field, other := range fill[link.Patch](t, others) {
			code := f.name + "-" + field
			place := "a " + f.name + " patch of " + field
			s.importSample(code)
			before := s.rest().export(code)
			answer := succeed(t, place, f.update(code, object{field: other}))
			after := s.rest().export(code)

			// A password is stored as a hash, of which only the change can be seen.
			name := structShape[link.Record]().nameIn(field)
			if text(after[name]) == text(before[name]) {
				t.Errorf("%s: the field %s is still %q", place, name, text(before[name]))
			}
			if name == field {
				compare(t, "the answer to "+place, answer, object{field: other})
			}
			delete(before, name)
			compare(t, "the rest of the link after "+place, after, before)
		}
	}
}

func TestEveryFieldIsShown(t *testing.T) {
	const code = "shown"
	s := start(t)
	s.importSample(code)
	want := fill[link.Link](t, sample(code))
	for _, f := range s.fronts() {
		compare(t, "a "+f.name+" get", succeed(t, f.name, f.get(code)), want)
		compare(t, "a "+f.name+" list", succeed(t, f.name, f.list(code)), want)
	}
}

// asRow returns a record as CSV has it, which says only whether there is a password.
func asRow(record object) object {
	row := maps.Clone(record)
	delete(row, "password_hash")
	row["has_password"] = true
	return row
}

func TestAnExportHasEveryField(t *testing.T) {
	const code = "exported"
	s := start(t)
	s.importSample(code)
	want := fill[link.Record](t, sample(code))
	for _, f := range s.fronts() {
		compare(t, "the "+f.name+" export", succeed(t, f.name, f.export(code)), want)
	}
	compare(t, "the JSONL export", succeed(t, "JSONL", s.exportFile("jsonl", code)), want)
	compare(t, "the CSV export", succeed(t, "CSV", s.exportFile("csv", code)), asRow(want))
}

func TestAnImportKeepsEveryField(t *testing.T) {
	s := start(t)
	for name, send := range s.imports() {
		record := fill[link.Record](t, sample(name))
		succeed(t, "the "+name+" import", send(record))
		compare(t, "the "+name+" import", succeed(t, name, s.rest().export(name)), record)
	}
}

// The row has no password, since one would disable the link whatever the column disabled said.
func TestAnImportOfCSVKeepsEveryField(t *testing.T) {
	const code = "from-csv"
	s := start(t)
	record := fill[link.Record](t, sample(code))
	row := asRow(record)
	row["has_password"] = false
	row["rules"] = encode(row["rules"])
	delete(record, "password_hash")

	columns := slices.Sorted(maps.Keys(row))
	var cells []string
	for _, column := range columns {
		cells = append(cells, text(row[column]))
	}
	var file strings.Builder
	s.check(csv.NewWriter(&file).WriteAll([][]string{columns, cells}))
	succeed(t, "the CSV import", s.importFile(file.String()))
	compare(t, "the CSV import", succeed(t, "CSV", s.rest().export(code)), record)
}

// A stored field that the sample leaves empty would be lost by an export and an import, with no other test noticing.
func TestTheSampleFillsEveryStoredField(t *testing.T) {
	s := start(t)
	s.importSample("stored")
	s.stop()
	options := store.Options{CacheBytes: 8 << 20, Log: slog.New(slog.DiscardHandler)}
	state := must(store.Open(filepath.Join(s.dataDir, datadir.StateDir), options))
	defer func() { s.check(state.Close()) }()
	var stored *pb.Link
	s.check(state.Read(func(view *store.View) { stored = view.LinkAt(owner, 1) }))

	message := stored.ProtoReflect()
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !message.Has(field) && !slices.Contains(apart, string(field.Name())) {
			t.Errorf("the stored link after an import: the field %s is empty", field.Name())
		}
	}
}
