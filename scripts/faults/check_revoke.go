package main

import (
	"fmt"
	"net/http"
)

func (op operation) revoked() bool { return op.Kind == kindRevoke && op.Status == http.StatusNoContent }

// accepted reports whether a node served a call by the holder of a key.
func (op operation) accepted() bool { return op.Kind == kindUse && op.Status/100 == 2 }

func (op operation) turnedAway() bool {
	return op.Kind == kindUse && op.Status == http.StatusUnauthorized
}

// revocations returns the acknowledged revocations by the name of their key.
func revocations(operations []operation) map[string]operation {
	byName := map[string]operation{}
	for _, op := range operations {
		if op.revoked() {
			byName[op.Code] = op
		}
	}
	return byName
}

// storedMarks returns the titles of the links and the names of the keys at the end of a run.
func storedMarks(operations []operation) map[string]bool {
	marks := map[string]bool{}
	for _, r := range finalRows(operations) {
		marks[r.Title] = true
	}
	for _, op := range operations {
		for _, name := range op.Names {
			marks[name] = true
		}
	}
	return marks
}

// checkRevokedWrites also finds a write that was stored although its answer was lost, or was a refusal.
func checkRevokedWrites(operations []operation) (violations []string) {
	revoked, stored := revocations(operations), storedMarks(operations)
	for _, op := range operations {
		if op.Kind != kindUse || !op.Use.writes() || op.Exempt {
			continue
		}
		revocation, exists := revoked[op.Code]
		late := exists && revocation.End < op.Start
		if late && (op.accepted() || stored[op.Mark]) {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, revocation))
		}
	}
	return violations
}

// checkOvertakenWrites is for the creates that were on their way when a revocation returned. An export is in the
// order of the log, so one that follows the key's canary was applied after the revocation.
func checkOvertakenWrites(operations []operation) (violations []string) {
	checked := map[string]bool{}
	for _, op := range operations {
		if op.Kind == kindIssue {
			checked[op.Code] = op.CheckedAtApply
		}
	}
	places := map[string]int{}
	for i, r := range finalRows(operations) {
		places[r.URL] = i
	}
	for _, op := range operations {
		if op.Kind != kindUse || op.Use != useCreate || !checked[op.Code] {
			continue
		}
		if canary, exists := places[canaryOf(op.Code)]; exists && places[destinations+op.Mark] > canary {
			violations = append(violations, op.String())
		}
	}
	return violations
}

// checkRevokedReads lets a node that is behind show the key what it could read before.
func checkRevokedReads(operations []operation) (violations []string) {
	revoked := revocations(operations)
	for _, op := range operations {
		revocation, exists := revoked[op.Code]
		late := exists && revocation.End < op.Start
		if op.Kind == kindUse && late && op.Revealed && !op.Exempt {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, revocation))
		}
	}
	return violations
}

func checkRevocationsHold(operations []operation) (violations []string) {
	revoked := revocations(operations)
	for _, op := range operations {
		revocation, exists := revoked[op.Code]
		if op.accepted() && exists && revocation.End < op.Start && revocation.confirmedFor(op) {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, revocation))
		}
	}
	return violations
}

// checkLiveKeys keeps the checkers above from passing on a key, or a session, that never worked.
func checkLiveKeys(operations []operation) (violations []string) {
	attempts := map[string]operation{}
	for _, op := range operations {
		if op.Kind == kindRevoke {
			attempts[op.Code] = op
		}
	}
	for _, op := range operations {
		attempt, exists := attempts[op.Code]
		live := !exists || op.End < attempt.Start
		if op.turnedAway() && live {
			violations = append(violations, op.String())
		}
	}
	return violations
}
