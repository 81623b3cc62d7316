package redirect

import "testing"

func TestAQueryIsMergedByteForByte(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.com/r?a=1#t", "Sales%20Area=north", "https://example.com/r?a=1&Sales%20Area=north#t"},
		{"https://example.com/r", "x=a+b&x=%2f&flag", "https://example.com/r?x=a+b&x=%2f&flag"},
		{"https://example.com/r?", "x=1", "https://example.com/r?x=1"},
		{"https://example.com/#/sheet?zoom=2", "zoom=3", "https://example.com/?zoom=3#/sheet?zoom=2"},
		{"https://example.com/r?src=poster&srcs=1&print&src=2", "src=mail", "https://example.com/r?srcs=1&print&src=mail"},
		{"https://example.com/r?a=1", "b=a&q=\xc3\xa9 \r\n", "https://example.com/r?a=1&b=a&q=%C3%A9%20%0D%0A"},
	} {
		if got := string(appendMerged(nil, []byte(c[0]), []byte(c[1]))); got != c[2] {
			t.Errorf("%s with %q gave %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAHostChoosesItsDomain(t *testing.T) {
	site := Site{Domains: make([]Domain, 4), Hosts: map[string]uint32{"sk.test:8443": 0, "sk.test": 1, "go.test": 2, "[::1]": 3}}
	for host, want := range map[string]uint32{"sk.test:8443": 0, "sk.test.:8443": 0, "sk.test:80": 1, "go.test.": 2, "[::1]": 3, "[::1]:80": 3, "www.go.test": 0, "": 0} {
		if got := site.domainOf([]byte(host)); got != want {
			t.Errorf("%q is domain %d, want %d", host, got, want)
		}
	}
}
