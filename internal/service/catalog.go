package service

import (
	"slices"
	"sync"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

// catalog is one version of the cluster's settings, with the lookups that are derived from it. It is built anew
// when the settings change.
type catalog struct {
	settings *pb.Settings
	// domainNumbers gives the number of the domain with each registered host, and hostNumbers with each that visitors use.
	domainNumbers, hostNumbers map[string]uint32
	domainCount                int
	// schemes are those that any domain allows.
	schemes []string
	codes   *rangealloc.Codes

	mu sync.RWMutex
	// callers holds the keys that have been used, by hash.
	callers map[string]Caller
}

func (s *Service) currentCatalog() (*catalog, error) {
	settings := s.config.State.Settings()
	if known := s.catalog.Load(); known != nil && known.settings == settings {
		return known, nil
	}
	codes, err := rangealloc.NewCodes(settings.CodeKey, settings.CodeAlphabet, int(settings.CodeLength))
	if err != nil {
		return nil, link.Errorf(link.Internal, "the cluster's settings are not valid: %v", err)
	}
	current := &catalog{
		settings: settings, codes: codes, hostNumbers: settings.HostNumbers(),
		domainNumbers: map[string]uint32{}, callers: map[string]Caller{},
	}
	for number, domain := range settings.CurrentDomains() {
		for _, host := range domain.AllHosts() {
			current.domainNumbers[host] = number
		}
		current.domainCount++
		current.schemes = append(current.schemes, domain.Rules.GetSchemes()...)
	}
	current.schemes = slices.Compact(slices.Sorted(slices.Values(current.schemes)))
	s.catalog.Store(current)
	return current, nil
}
