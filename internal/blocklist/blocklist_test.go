package blocklist

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(text string) string {
	var got []string
	err := Read(strings.NewReader(text), func(entry string) error {
		got = append(got, entry)
		return nil
	}, func(line int, _ error) { got = append(got, fmt.Sprint("bad:", line)) })
	if err != nil {
		return err.Error()
	}
	return strings.Join(got, " ")
}

func TestEveryKindOfListIsRead(t *testing.T) {
	const list = `# A list
domain
127.0.0.1 localhost localhost.localdomain
::1	ip6-localhost
0.0.0.0 One.test two.test# ads
  *.Three.Test.  ; why

"four.test"
2001:DB8::1
http://Five.test:8080/a%2fb/%7ec?d#e
six.test/path
two words.test
ftp://seven.test/
a.test,b.test
https://Eight.test/`
	const want = "bad:2 one.test two.test three.test four.test [2001:db8::1] five.test/a%2Fb/~c?d six.test/path bad:12 bad:13 bad:14 eight.test"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)
	for i, saved := range []string{list, "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"), strings.ReplaceAll(list, "\n", "\r") + "\r", utf16} {
		if got := read(saved); got != want {
			t.Errorf("form %d: got %s", i, got)
		}
	}
}

// The command line sends canonical entries, and a listed entry must be removable as it is shown.
func FuzzEntry(f *testing.F) {
	for _, seed := range []string{"Bad.Example.", "https://a.test//%2e%2e/%41", "[::ffff:1.2.3.4]", "0x7f.1", "a.test/%%32%65/x", "a.test/?u=http://b.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read(text)
		if entry, err := ParseEntry(text); err == nil {
			if again, err := ParseEntry(entry); err != nil || again != entry {
				t.Fatalf("%q is %q, and that is %q, %v", text, entry, again, err)
			}
		}
	})
}
