package rest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/link"
)

func list(item string, count int) string {
	return "[" + strings.TrimSuffix(strings.Repeat(item+",", count), ",") + "]"
}

func TestItemsAreCountedBeforeTheyAreDecoded(t *testing.T) {
	const limit = 3
	for name, test := range map[string]struct {
		body    string
		refused bool
	}{
		"at the limit":             {`{"links":` + list("{}", limit) + `}`, false},
		"past the limit":           {`{"links":` + list("{}", limit+1) + `}`, true},
		"past it, and cut short":   {`{"links":[{},{},{},{}`, true},
		"past it in a later field": {`{"dry_run":true,"a":[],"records":` + list("null", limit+1) + `}`, true},
		"two lists at the limit":   {`{"a":` + list("1", limit) + `,"b":` + list("1", limit) + `}`, false},
		"fields and tags":          {`{"links":[{"a":1,"b":2,"c":3,"tags":` + list(`""`, 20) + `}],"o":{"a":1,"b":2,"c":3,"d":4}}`, false},
		"commas in strings":        {`{"entries":["a,b,c,d","\",,,,","\\\",,,,"]}`, false},
		"after a backslash":        {`{"entries":["\\",1,2,3]}`, true},
		"too many tags in all":     {`{"links":[{"tags":` + list(`""`, link.MaxBodyItems+1) + `}]}`, true},
		"a string without an end":  {`{"links":["`, false},
	} {
		if err := checkItems([]byte(test.body), limit); (link.ReasonOf(err) == link.TooLarge) != test.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzCheckItemsAgreesWithTheDecoder(f *testing.F) {
	f.Add(`{},"a\\",[1,2],"\",",{"b":[3,4,5]}`)
	f.Fuzz(func(t *testing.T, items string) {
		var decoded []json.RawMessage
		if json.Unmarshal([]byte("["+items+"]"), &decoded) != nil || len(decoded) < 2 || len(items) >= link.MaxBodyItems {
			return
		}
		body := []byte(`{"links":[` + items + `]}`)
		if err := checkItems(body, len(decoded)); err != nil {
			t.Errorf("%d items were refused at that limit: %v", len(decoded), err)
		}
		if checkItems(body, len(decoded)-1) == nil {
			t.Errorf("%d items passed a lower limit", len(decoded))
		}
	})
}
