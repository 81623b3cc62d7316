package blocklist

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var dnsmasqOption = regexp.MustCompile(`^(?:--)?(address|server|local)=/(\S*)/([^\s/]*)(?:\s+#.*)?$`)

// leadsNowhere reports whether an answer of a name server blocks a name. Any other sends its visitors to a real machine.
func leadsNowhere(answer string) bool {
	address, err := netip.ParseAddr(answer)
	return err == nil && (address.IsUnspecified() || address.IsLoopback())
}

// readDnsmasqOption takes the names that dnsmasq would not resolve. With a target, server= only chooses who resolves them.
func readDnsmasqOption(line string) ([]string, error) {
	match := dnsmasqOption.FindStringSubmatch(line)
	option, names, target := match[1], match[2], match[3]
	if target != "" && (option != "address" || target != "#" && !leadsNowhere(target)) {
		return nil, ErrNoBlock
	}
	return strings.Split(names, "/"), nil
}

// zoneRecord matches an owner, which may be left out, a lifetime and a class in either order, the type and its first datum.
var zoneRecord = regexp.MustCompile(`(?i)^(?:(\S+)\s+)??(?:(?:\d\w*|IN)\s+){0,2}(CNAME|A|AAAA|SOA|NS|TXT)\s+([^\s;]+)`)

// zone reads a response policy zone. Skiff blocks a domain with its subdomains, so name and *.name are the same to it.
type zone struct {
	// origin follows the names that are written in full.
	origin string
	// isOpen is set within the brackets that let a record run over several lines.
	isOpen bool
}

func (z *zone) owns(line string) bool {
	if z.isOpen || line[0] == '$' {
		return true
	}
	match := zoneRecord.FindStringSubmatch(line)
	if match == nil || strings.Contains(line, "#") {
		return false
	}
	// The type A is also a word.
	_, err := netip.ParseAddr(match[3])
	return err == nil || !strings.EqualFold(match[2], "A")
}

func (z *zone) read(line string) ([]string, error) {
	line, _, _ = strings.Cut(strings.ToLower(line), ";")
	wasOpen := z.isOpen
	z.isOpen = (wasOpen || strings.Contains(line, "(")) && !strings.Contains(line, ")")
	if directive := strings.Fields(line); wasOpen || line[0] == '$' {
		if len(directive) == 2 && directive[0] == "$origin" {
			z.origin = directive[1]
		}
		return nil, nil
	}
	match := zoneRecord.FindStringSubmatch(line)
	if match == nil {
		return nil, notUnderstood(line)
	}
	owner, kind, target := match[1], match[2], match[3]
	if kind == "soa" && strings.HasSuffix(owner, ".") {
		z.origin = owner
	}
	if kind == "soa" || kind == "ns" {
		return nil, nil
	}
	name := strings.TrimSuffix(owner, "."+z.origin)
	blocks := kind == "cname" && slices.Contains([]string{".", "*.", "rpz-drop."}, target) || kind != "txt" && leadsNowhere(target)
	// Such a name is the address or the name server of a site, written backwards.
	if isTrigger := strings.Contains(name, ".rpz-"); !blocks || isTrigger || name == "" {
		return nil, ErrNoBlock
	}
	return []string{name}, nil
}
