package link

import (
	"errors"
	"regexp"
	"slices"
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
	// It is "" unless the scheme is http or https.
	Host string
}

// bareHost matches text without a scheme that starts with a believable host.
// It asks for a dot because "tel:5550100" and "wiki:8080" look alike.
var bareHost = regexp.MustCompile(`^(localhost|[^\s/\\?#:.][^\s/\\?#:]*\.[^\s/\\?#:]+|\[[0-9a-fA-F:.]+\])(:[0-9]+)?([/?#]|$)`)

// ParseDestination reads text as a browser's address bar would. It refuses
// with InvalidURL whatever is not a plain http or https address.
func ParseDestination(text string) (Destination, error) { return ParseDestinationWith(text, nil) }

// ParseDestinationWith also takes some other schemes, which have passed CleanScheme.
func ParseDestinationWith(text string, schemes []string) (Destination, error) {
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
	scheme, _, hasColon := strings.Cut(text, ":")
	hasOtherScheme := hasColon && slices.Contains(schemes, strings.ToLower(scheme))
	if !hasOtherScheme && bareHost.MatchString(text) {
		text = "https://" + text
	}
	return parseURL(text, schemes...)
}

func parseURL(text string, schemes ...string) (Destination, error) {
	parsed, err := whatwg.Parse(text)
	if err != nil {
		return Destination{}, Errorf(InvalidURL, "the URL is not valid (%s); send a full address such as https://example.com/page", parseFault(err))
	}
	scheme := parsed.Scheme()
	isWeb := scheme == "http" || scheme == "https"
	if !isWeb && !slices.Contains(schemes, scheme) {
		allowed := strings.Join(append([]string{"http", "https"}, schemes...), " or ")
		return Destination{}, Errorf(InvalidURL, "the scheme %.32q is not allowed; use %s", scheme, allowed)
	}
	if parsed.Username() != "" || parsed.Password() != "" {
		return Destination{}, Errorf(InvalidURL, "the URL has a user name or password, which every visitor would see; remove the part before @")
	}
	// The standard leaves the spaces in an address such as tel:+1 555 0100.
	destination := Destination{URL: strings.ReplaceAll(parsed.Href(false), " ", "%20")}
	if len(destination.URL) > MaxURLBytes {
		return Destination{}, urlTooLong(len(destination.URL))
	}
	if !isWeb {
		return destination, nil
	}
	destination.Host = strings.TrimRight(parsed.Hostname(), ".")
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

var (
	schemeName = regexp.MustCompile(`^[a-z][a-z0-9+.-]{0,63}$`)
	// unsafeSchemes run script, carry a document of their own, or reach into the visitor's browser or machine.
	unsafeSchemes = strings.Fields(`javascript vbscript livescript mocha applescript data blob about view-source jar file filesystem
		chrome chrome-extension moz-extension resource res mhtml mk its ms-its ms-msdt`)
)

// CleanScheme returns a scheme's name as a URL spells it, unless no destination may ever have it.
func CleanScheme(text string) (string, error) {
	scheme := strings.ToLower(strings.TrimRight(text, ":/"))
	switch {
	case !schemeName.MatchString(scheme):
		return "", Errorf(InvalidRequest, "%.40q is not the name of a scheme, such as tel or mailto", text)
	case slices.Contains(unsafeSchemes, scheme):
		return "", Errorf(InvalidRequest, "the scheme %s can run script or reach a visitor's own files, so it is never allowed", scheme)
	default:
		return scheme, nil
	}
}

// basePath needs no escapes, so that a visitor's path can be held against it as it comes.
var basePath = regexp.MustCompile(`^[A-Za-z0-9_~-]+([./][A-Za-z0-9_~-]+)*$`)

// ParseBaseURL checks the front of short URLs, such as https://sk.example or https://www.example.com/s,
// and returns it without a trailing slash.
func ParseBaseURL(text string) (Destination, error) {
	base, err := ParseDestination(text)
	if err != nil {
		return Destination{}, err
	}
	base.URL = strings.TrimSuffix(base.URL, "/")
	_, address, _ := strings.Cut(base.URL, "://")
	_, path, hasPath := strings.Cut(address, "/")
	switch {
	case strings.ContainsAny(base.Host, "!\"$&'()*+,;=`{}~") || strings.Contains("."+base.Host, ".."):
		return Destination{}, Errorf(InvalidURL, "%.80q is not the name of a host; write one such as https://sk.example", base.Host)
	case !hasPath:
		return base, nil
	case !basePath.MatchString(path) || len(path) > MaxAliasLength:
		return Destination{}, Errorf(InvalidURL, "a base URL is a scheme, a host and perhaps a short path of letters and digits, "+
			"such as https://sk.example or https://www.example.com/s; remove the query, the fragment and other characters")
	case CheckCode(strings.ToLower(path)+"/code") != nil || strings.EqualFold(path, "api"):
		return Destination{}, Errorf(InvalidURL, "the path /%s is one of Skiff's own routes; choose another", path)
	default:
		return base, nil
	}
}
