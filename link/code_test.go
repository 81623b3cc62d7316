package link

import (
	"strings"
	"testing"
)

func TestAnImportedCodeLeadsToItself(t *testing.T) {
	for _, code := range []string{"1", "admin", "docs/v1.2/a b", "100%", "c++", "wer?#", "straße", "🙂", "v1", "preview", strings.Repeat("語", MaxCodeLength)} {
		var path Path
		escaped := strings.TrimPrefix(ShortURL("https://sk.test", code), "https://sk.test/")
		if err := CheckCode(code); err != nil || strings.ContainsAny(escaped, "?# ") || !path.SetEscaped([]byte(escaped)) || string(path.Text()) != code {
			t.Errorf("%q is %s and comes back as %q: %v", code, escaped, path.Text(), err)
		}
	}
	for _, code := range []string{"...", "/a", "a/../b", "a\n", "\xff", "v1/links", "-/ready", "preview/a", "robots.txt", strings.Repeat("a", MaxCodeLength+1)} {
		if CheckCode(code) == nil {
			t.Errorf("%q was accepted", code)
		}
	}
}
