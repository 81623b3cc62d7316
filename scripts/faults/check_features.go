package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func (op operation) isVisit() bool {
	return op.Kind == kindVisit || op.Kind == kindFollow || op.Kind == kindRevisit
}

func (op operation) redirected() bool {
	return op.isVisit() && (op.Status == http.StatusFound || op.Status == http.StatusSeeOther)
}

// unanswered reports whether a node may have served a request whose answer never came.
func (op operation) unanswered() bool { return op.Status == 0 && !op.Unsent }

func (op operation) signedIn() bool { return op.Kind == kindSignIn && op.Status == http.StatusOK }

func (op operation) signedInByLink() bool {
	return op.signedIn() && strings.HasPrefix(op.Code, "invitation-")
}

func (op operation) imported() bool { return op.Kind == kindImport && op.Status == http.StatusOK }

func (op operation) exported() bool { return op.Kind == kindExport && op.Status == http.StatusOK }

// offers returns the acknowledged offers by their code.
func offers(operations []operation) map[string]operation {
	byCode := map[string]operation{}
	for _, op := range operations {
		if op.Kind == kindOffer && op.Status == http.StatusCreated {
			byCode[op.Code] = op
		}
	}
	return byCode
}

// finalRows returns the export of everything, which ends a run.
func finalRows(operations []operation) []row {
	for _, op := range slices.Backward(operations) {
		if op.exported() && op.Tag == "" {
			return op.Rows
		}
	}
	return nil
}

// checkLimits lets a visit that got no clear answer use up a click, but not a preview.
func checkLimits(operations []operation) (violations []string) {
	type use struct{ Limit, Redirected, Undecided, Refused, Stored int32 }
	uses := map[string]*use{}
	for code, offer := range offers(operations) {
		if offer.Options.MaxClicks > 0 {
			uses[code] = &use{Limit: offer.Options.MaxClicks, Stored: -1}
		}
	}
	for _, op := range operations {
		switch u := uses[op.Code]; {
		case u == nil || op.Kind != kindFollow:
		case op.redirected():
			u.Redirected++
		case op.Status == http.StatusGone:
			u.Refused++
		case !op.Crawler && (op.unanswered() || op.Status == http.StatusServiceUnavailable):
			u.Undecided++
		}
	}
	for _, r := range finalRows(operations) {
		if u := uses[r.Code]; u != nil {
			u.Stored = r.ClicksUsed
		}
	}
	for code, u := range uses {
		most := min(u.Limit, u.Redirected+u.Undecided)
		if u.Redirected > u.Limit || u.Refused > 0 && most < u.Limit || u.Stored >= 0 && (u.Stored < u.Redirected || u.Stored > most) {
			violations = append(violations, fmt.Sprintf("%s: %+v", code, *u))
		}
	}
	return violations
}

// starts returns the requests that cleared a starts_at, or tried to, by their code.
func starts(operations []operation) map[string]operation {
	byCode := map[string]operation{}
	for _, op := range operations {
		if op.Kind == kindStart {
			byCode[op.Code] = op
		}
	}
	return byCode
}

// barred reports whether a follow must not get through.
func (op operation) barred(offer operation) bool {
	return op.Password != offer.Password || op.Crawler && offer.Options.MaxClicks > 0
}

func checkGuards(operations []operation) (violations []string) {
	offered, started := offers(operations), starts(operations)
	for _, op := range operations {
		if offer, exists := offered[op.Code]; exists && op.Kind == kindFollow && (op.Revealed || op.redirected()) {
			start, tried := started[op.Code]
			if early := offer.Options.Later && (!tried || op.End < start.Start); early || op.barred(offer) || !op.redirected() {
				violations = append(violations, fmt.Sprintf("%+v, after %+v", op, offer))
			}
		}
	}
	return violations
}

// checkFollows relies on the workload: only acknowledged links are followed, and none of them is taken down.
func checkFollows(operations []operation) (violations []string) {
	links, started := offers(operations), starts(operations)
	for _, op := range operations {
		if op.imported() {
			links[op.Code] = op
		}
	}
	for _, op := range operations {
		if op.Kind != kindFollow || op.Status == 0 || op.Status == http.StatusServiceUnavailable {
			continue
		}
		made, start := links[op.Code], started[op.Code]
		want := made.URL
		if made.Options.ForwardQuery && op.Query != "" {
			want = strings.Replace(want, "#", "&"+op.Query[1:]+"#", 1)
		}
		var right bool
		switch {
		case op.redirected():
			right = op.URL == want
		case op.Status == http.StatusNotFound:
			right = made.Options.Later && (start.Status != http.StatusOK || op.Start < start.End || !start.confirmedFor(op))
		case op.Status == http.StatusGone:
			right = made.Options.MaxClicks > 0
		case op.Status == http.StatusTooManyRequests:
			right = op.Password != ""
		default:
			right = op.barred(made)
		}
		if !right {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, made))
		}
	}
	return violations
}

func checkImports(operations []operation) (violations []string) {
	codes, created := map[string]string{}, map[string]bool{}
	for _, op := range operations {
		if !op.imported() {
			continue
		}
		if code, seen := codes[op.URL]; op.Code == "" || seen && code != op.Code || created[op.URL] && !op.Replayed {
			violations = append(violations, fmt.Sprintf("%+v, after code %q", op, code))
		}
		codes[op.URL], created[op.URL] = op.Code, created[op.URL] || !op.Replayed
	}
	return violations
}

// checkExports relies on the workload: each destination is meant for one link.
func checkExports(operations []operation) (violations []string) {
	byTag, deleted := map[string][]operation{}, map[string]bool{}
	for _, op := range operations {
		if op.imported() {
			byTag[op.Tag] = append(byTag[op.Tag], op)
		}
		if op.imported() || op.created() || op.Kind == kindOffer && op.Status == http.StatusCreated {
			byTag[""] = append(byTag[""], op)
		}
		if op.Kind == kindDelete {
			deleted[op.Code] = true
		}
	}
	for _, export := range operations {
		if !export.exported() {
			continue
		}
		byCode, byURL := map[string]row{}, map[string]row{}
		for _, r := range export.Rows {
			if _, again := byCode[r.Code]; again || !r.Deleted && byURL[r.URL].Code != "" {
				violations = append(violations, fmt.Sprintf("the export of tag %q repeats %+v", export.Tag, r))
			}
			byCode[r.Code], byURL[r.URL] = r, r
		}
		for _, op := range byTag[export.Tag] {
			if r := byCode[op.Code]; op.End < export.Start && r.URL != op.URL && (!r.Deleted || !deleted[op.Code]) {
				violations = append(violations, fmt.Sprintf("the export of tag %q has %+v for %+v", export.Tag, r, op))
			}
		}
	}
	return violations
}

func checkSignIns(operations []operation) (violations []string) {
	used := map[string]bool{}
	for _, op := range operations {
		if op.signedIn() {
			if used[op.Code] {
				violations = append(violations, op.String())
			}
			used[op.Code] = true
		}
	}
	return violations
}
