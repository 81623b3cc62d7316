package link

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"unicode"
)

func TestMatch(t *testing.T) {
	const no, yes, preview = "no", "yes", "preview"
	for _, c := range []struct {
		code    string
		anyCase bool
		raw     string
		want    string
	}{
		{"aB3dE9x", false, "aB3dE9x", yes},
		{"aB3dE9x", false, "ab3de9x", no},
		{"Open-Day", true, "OPEN-day", yes},
		{"menu", true, "menu/", yes},
		{"menu", true, "menu).", yes},
		{"menu", true, "menu%22%3E", yes},
		{"menu", true, "menu%E3%80%82", yes},
		{"menu", true, "menu%0D%0A", yes},
		{"menu", true, "%E2%80%8Eme%C2%ADnu%E2%80%8B", yes},
		{"menu", true, "%6Denu", yes},
		{"menu", true, "men%75", yes},
		{"menu", true, "menu+", preview},
		{"menu", true, "menu%2B.", preview},
		{"menu", true, "menu-", no},
		{"menu", true, "menu_", no},
		{"menu", true, "menu/more", no},
		{"menu", true, "menu%252E", no},
		{"menu", true, "men", no},
		{"c++", false, "c++", yes},
		{"c++", false, "c+++", preview},
		{"c++", false, "c+", no},
		{"100%", false, "100%", yes},
		{"Привет", true, "%D0%BF%D1%80%D0%B8%D0%B2%D0%B5%D1%82", yes},
	} {
		var path Path
		got := no
		if path.SetEscaped([]byte(c.raw)) {
			if matches, isPreview := path.Match([]byte(c.code), c.anyCase); isPreview {
				got = preview
			} else if matches {
				got = yes
			}
		}
		if got != c.want {
			t.Errorf("code %q, path %q: got %s, want %s", c.code, c.raw, got, c.want)
		}
	}
}

func TestPathsThatCannotBeCodes(t *testing.T) {
	var path Path
	longest := strings.Repeat("%F0%9F%98%80", MaxCodeLength)
	if !path.SetEscaped([]byte(longest + ".")) {
		t.Error("the longest code was refused")
	}
	for _, raw := range []string{"", "/", "...", "a%00b", "a%00", "a%0Ab", "%FF", "%E2%80%8B", longest + "a", "a" + strings.Repeat(".", maxPathBytes)} {
		if path.SetEscaped([]byte(raw)) {
			t.Errorf("%.40q was taken for a possible code", raw)
		}
	}
}

// A different hash means that stored links would be looked for under other keys.
func TestSkeletonsNeverChange(t *testing.T) {
	const want = "311ead67d8040933"
	digest := sha256.New()
	var path Path
	for r := range rune(0x20000) {
		_, _ = fmt.Fprintf(digest, "%t%s", path.Set(string([]rune{'a', r, 'b', r})), path.Skeleton())
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)[:8]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range [][2]string{{"menu", "MENU.%2B"}, {"a.", "a%E2%80%8B.."}, {"İ", "i"}, {"a/b", "a%2Fb/"}, {"%", "%%2"}} {
		f.Add(seed[0], seed[1], true)
	}
	f.Fuzz(func(t *testing.T, code, raw string, anyCase bool) {
		var own, visited Path
		if !own.Set(code) {
			return
		}
		if matches, preview := own.Match([]byte(code), anyCase); !matches || preview || bytes.ContainsFunc(own.Skeleton(), unicode.IsControl) {
			t.Fatalf("%q does not lead to itself, or has the unfit skeleton %q", code, own.Skeleton())
		}
		if visited.SetEscaped([]byte(raw)) {
			if matches, _ := visited.Match([]byte(code), anyCase); matches && !bytes.Equal(own.Skeleton(), visited.Skeleton()) {
				t.Fatalf("%q matches %q, but would not find it under skeleton %q", raw, code, visited.Skeleton())
			}
		}
	})
}
