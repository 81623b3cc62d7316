package link

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	urlerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// Destination is a URL that a link may lead to.
type Destination struct {
	// URL is the serialisation that the WHATWG URL Standard defines: printable ASCII.
	URL string
	// Host is the host without a trailing dot, with the port unless that is the
	// scheme's own. It is the same for every spelling of one site's address.
	Host string
}

// bareHost matches text without a scheme that starts with a believable host.
// It asks for a dot because "tel:5550100" and "wiki:8080" look alike.
var bareHost = regexp.MustCompile(`^(localhost|[^\s/\\?#:.][^\s/\\?#:]*\.[^\s/\\?#:]+|\[[0-9a-fA-F:.]+\])(:[0-9]+)?([/?#]|$)`)

// ParseDestination reads text as a browser's address bar would. It refuses
// with InvalidURL whatever is not a plain http or https address.
func ParseDestination(text string) (Destination, error) {
	text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) })
	if text == "" {
		return Destination{}, Errorf(InvalidURL, "long_url is missing; send the address to shorten, such as https://example.com/page")
	}
	if len(text) > MaxURLBytes {
		return Destination{}, urlTooLong(len(text))
	}
	if host, plain := plainHost(text); plain {
		return Destination{URL: text, Host: host}, nil
	}
	if bareHost.MatchString(text) {
		text = "https://" + text
	}
	return parseURL(text)
}

func parseURL(text string) (Destination, error) {
	parsed, err := whatwg.Parse(text)
	if err != nil {
		return Destination{}, Errorf(InvalidURL, "the URL is not valid (%s); send a full address such as https://example.com/page", parseFault(err))
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" {
		return Destination{}, Errorf(InvalidURL, "the scheme %.32q is not allowed; use http or https", scheme)
	}
	if parsed.Username() != "" || parsed.Password() != "" {
		return Destination{}, Errorf(InvalidURL, "the URL has a user name or password, which every visitor would see; remove the part before @")
	}
	destination := Destination{URL: parsed.Href(false), Host: strings.TrimRight(parsed.Hostname(), ".")}
	if len(destination.URL) > MaxURLBytes {
		return Destination{}, urlTooLong(len(destination.URL))
	}
	if port := parsed.Port(); port != "" {
		destination.Host += ":" + port
	}
	return destination, nil
}

func urlTooLong(size int) error {
	return Errorf(InvalidURL, "the URL is %d bytes long; the limit is %d bytes", size, MaxURLBytes)
}

// parseFault names what the parser objected to, without repeating the input.
func parseFault(err error) string {
	if invalid, ok := errors.AsType[*urlerrors.ValidationError](err); ok {
		if invalid.Type() == urlerrors.MissingSchemeNonRelativeURL {
			return "it starts with neither https:// nor a host name"
		}
		return strings.TrimSuffix(string(invalid.Type()), ".")
	}
	return "it cannot be parsed"
}

// ParseBaseURL checks the front of short URLs, such as https://sk.example,
// and returns it without a trailing slash.
func ParseBaseURL(text string) (Destination, error) {
	base, err := ParseDestination(text)
	if err != nil {
		return Destination{}, err
	}
	base.URL = strings.TrimSuffix(base.URL, "/")
	if strings.Count(base.URL, "/") != 2 {
		return Destination{}, Errorf(InvalidURL, "a base URL is a scheme and a host, such as https://sk.example; remove the path, query or fragment")
	}
	return base, nil
}
