package fsm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// maxFiles bounds the names that the settings hold for a domain. It decides what is stored, so it changes only with
// the format level.
const maxFiles = 16

func (a *applier) changeFile(command *pb.ChangeFile) *pb.Result {
	number, exists := a.settings.DomainWith(command.Host)
	if !exists {
		return refuseWith(pb.NoSuchDomain(command.Host))
	}
	names := slices.Clone(a.settings.RulesOf(number).GetFiles())
	place, isStored := slices.BinarySearch(names, command.Name)
	event := &pb.Event{Action: "file.put", Target: command.Host + "/" + command.Name}
	switch {
	case command.File == nil && !isStored:
		return refuseWith(pb.NoSuchFile(command.Name))
	case command.File == nil:
		event.Action = "file.remove"
		names = slices.Delete(names, place, place+1)
		a.tx.DeleteFile(number, command.Name)
	case isStored:
		a.tx.PutFile(number, command.Name, command.File)
	case len(names) >= maxFiles:
		return refuse(link.Conflict, "the domain has %d files, which is the limit", len(names))
	case strings.HasPrefix(command.Name, pb.WellKnown) && a.leadsToLink(number, command.Name):
		return refuse(link.Conflict, "/%s leads to a link, and a file cannot take its path", command.Name)
	default:
		names = slices.Insert(names, place, command.Name)
		a.tx.PutFile(number, command.Name, command.File)
	}
	a.changeSettings(func(settings *pb.Settings) {
		rules := &settings.Rules
		if domain := settings.Domain(number); domain != nil {
			rules = &domain.Rules
		}
		*rules = cmp.Or(*rules, &pb.DomainRules{})
		(*rules).Files = names
	})
	a.audit(event)
	return &pb.Result{Domain: a.settings.AllDomains()[number]}
}

func (a *applier) leadsToLink(domain uint32, text string) bool {
	if !a.path.Set(text) {
		return false
	}
	stored, _ := route(&a.tx.View, a.settings, domain, &a.path)
	return stored != nil
}
