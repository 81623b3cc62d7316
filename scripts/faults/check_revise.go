package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func (op operation) revised() bool { return op.Kind == kindRevise && op.Status/100 == 2 }

// explains reports whether a visit or a recall met its subject as a revision left it.
func (op operation) explains(visit operation) bool {
	if visit.Kind == kindRecall {
		return visit.URL == op.URL
	}
	if op.URL == "" {
		return visit.Status == http.StatusGone
	}
	rest, meetsRule := strings.CutSuffix(visit.Query, ruleQuery)
	want := op.URL + rest
	if meetsRule {
		want = op.URL + "-app" + rest
	}
	return visit.Status == http.StatusFound && visit.URL == want
}

// checkRevisits lets a visit or a recall meet the last revision that its node had confirmed, or a later one that had begun.
// It relies on the workload: a subject's revisions follow each other, and it is looked at only once it is acknowledged.
func checkRevisits(operations []operation) (violations []string) {
	revisions := map[string][]operation{}
	for _, op := range operations {
		if op.Kind == kindRevise {
			revisions[op.Code] = append(revisions[op.Code], op)
		}
	}
	for _, visit := range operations {
		if visit.Kind != kindRevisit && visit.Kind != kindRecall {
			continue
		}
		all := revisions[visit.Code]
		isHeld := visit.Kind == kindRevisit && len(all) > 0 && all[0].End < visit.HeldBefore
		if failed := visit.Status == 0 || visit.Status == http.StatusServiceUnavailable; failed && !isHeld {
			continue
		}
		if !slices.ContainsFunc(possibleRevisions(all, visit), func(revision operation) bool { return revision.explains(visit) }) {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", visit, all))
		}
	}
	return violations
}

func possibleRevisions(all []operation, visit operation) (possible []operation) {
	for _, revision := range all {
		switch {
		case revision.revised() && revision.End < visit.Start && revision.confirmedFor(visit):
			possible = []operation{revision}
		case (revision.revised() || revision.undecided()) && revision.Start < visit.End:
			possible = append(possible, revision)
		}
	}
	return possible
}
