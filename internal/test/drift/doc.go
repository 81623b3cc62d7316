// Package drift has the tests that find a field of a link which some place has forgotten. They learn the fields by
// reflection, so a new one fails them until it has a sample and has reached every place.
package drift
