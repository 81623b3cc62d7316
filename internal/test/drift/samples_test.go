package drift

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	owner        = "team"
	ownerKeyName = "printer"
	sampleDomain = "second.test"
	otherDomain  = "third.test"
	// sampleHash is that of the sample password.
	sampleHash = "$argon2id$v=19$m=19456,t=2,p=1$K5rPZzT57BziLSrByAfATQ$aKK5N7gSbqtxqSjuA0fAWve4mZH1vbEiMCuKlWWOQCA"
)

// object is a message of any type, by the names that its fields have in JSON.
type object = map[string]any

// sample is a link with every field set, under each name that some type has for it. No value is a default, and no two
// numbers or times are equal, so that a field which is dropped or swapped shows. A new field needs a line here.
func sample(code string) object {
	return object{
		"code":               code,
		"alias":              code,
		"any_case":           true,
		"domain":             sampleDomain,
		"short_url":          "https://" + sampleDomain + "/" + code,
		"long_url":           "https://example.com/first",
		"status":             "disabled",
		"account":            owner,
		"created_by":         ownerKeyName,
		"created_at":         "2021-01-01T01:00:00Z",
		"starts_at":          "2022-02-02T02:00:00Z",
		"expires_at":         "2093-03-03T03:00:00Z",
		"disabled":           true,
		"moderation":         "flagged",
		"title":              "First title",
		"tags":               []string{"first", code},
		"redirect_status":    307,
		"forward_query":      true,
		"password":           "open sesame",
		"password_hash":      sampleHash,
		"has_password":       true,
		"max_clicks":         50,
		"clicks_used":        3,
		"clicks_total":       41,
		"bot_clicks_total":   17,
		"editable":           true,
		"forward_path":       true,
		"has_redirect_rules": true,
		"rules":              []object{{"long_url": "https://example.com/ruled", "when": everyCondition}},
	}
}

// others has a second value for each field of a draft or a patch.
var others = object{
	"alias":           "another-alias",
	"domain":          otherDomain,
	"long_url":        "https://example.com/second",
	"starts_at":       "2024-04-04T04:00:00Z",
	"expires_at":      "2095-05-05T05:00:00Z",
	"disabled":        false,
	"moderation":      "blocked",
	"title":           "Second title",
	"tags":            []string{"second"},
	"redirect_status": 308,
	"forward_query":   false,
	"password":        "open barley",
	"max_clicks":      60,
	"account":         "admin",
	"editable":        false,
	"forward_path":    false,
	"rules":           []object{{"long_url": "https://example.com/other", "when": everyCondition}},
}

var everyCondition = object{
	"os": []string{"ios"}, "device": []string{"tv"}, "country": []string{"DE", "AT"}, "language": []string{"de"}, "query": []string{"a=b"},
	"after": []string{"2026-06-06T06:00:00Z"}, "before": []string{"2097-07-07T07:00:00Z"},
}

// apart names the fields that cannot be set on the sample. Each has a test of its own in apart_test.go, or a scenario.
var apart = []string{
	"deleted", "import_id", "clicks_24h", "last_clicked_at", "clicks_in_span", "reuse", "created_by_id", "expires_in", "revisions", "binned",
}

// namesOf returns the JSON names of a struct's fields.
func namesOf[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// fill returns a T with every field set from values.
func fill[T any](t *testing.T, values object) object {
	t.Helper()
	filled := object{}
	for _, name := range namesOf[T]() {
		value, exists := values[name]
		switch {
		case exists:
			filled[name] = value
		case !slices.Contains(apart, name):
			t.Fatalf("the field %s of %v has no value in samples_test.go; give it one", name, reflect.TypeFor[T]())
		}
	}
	return filled
}

// compare fails for each field of want that a place has lost or changed.
func compare(t *testing.T, place string, got, want object) {
	t.Helper()
	for name := range want {
		if text(got[name]) != text(want[name]) {
			t.Errorf("%s: the field %s is %q, want %q", place, name, text(got[name]), text(want[name]))
		}
	}
}

// text spells a value the same whether it came as REST's JSON, as gRPC's, which quotes large numbers, or in a CSV cell.
func text(value any) string {
	switch value := decode[any](encode(value)).(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = text(item)
		}
		return strings.Join(items, ", ")
	case object:
		return encode(value)
	default:
		return fmt.Sprint(value)
	}
}

func encode(value any) string { return string(must(json.Marshal(value))) }

func decode[T any](text string) (decoded T) {
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		panic(fmt.Sprintf("%.200s: %v", text, err))
	}
	return decoded
}

// must is for steps that a test cannot go on without; it fails the test by panicking.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
