// Package routing finds where one visit to a link leads: by the link's rules, and by what follows its code in the path.
// Redirects and the API's resolve share it, so they cannot disagree. Matching allocates nothing.
package routing

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// Compiled rules are bytes, so that the cache can hold them beside a destination. They are never stored.
//
//	rules      the Facts that any of them asks about, then each rule
//	rule       its conditions as a long field, then its destination as a long field
//	condition  its Facts, then its values as a long field of short fields
//
// A long field starts with its size in two bytes, and a short one in one. A time is eight bytes of Unix milliseconds.
// A query is its decoded name as a short field, and then "=" and its decoded value if it has one.

// Facts are what rules can ask about a visit, in the order of link.When.Conditions.
type Facts uint8

// Each has a field of Visit. After and Before share Now.
const (
	OS Facts = 1 << iota
	Device
	Country
	Language
	Query
	After
	Before
)

// Visit is what is known of one. Only the facts that Needs names have to be filled in.
type Visit struct {
	OS, Device string
	Country    [2]byte
	// Language is what PreferredLanguage gives.
	Language []byte
	Query    *fasthttp.Args
	// Now is in Unix milliseconds.
	Now int64
}

// Compile takes clean rules, and returns nil for none.
func Compile(rules []link.Rule) []byte {
	if len(rules) == 0 {
		return nil
	}
	compiled := []byte{0}
	for _, rule := range rules {
		var conditions []byte
		for i, condition := range rule.When.Conditions() {
			if fact := Facts(1) << i; len(*condition.Values) > 0 {
				compiled[0] |= byte(fact)
				conditions = appendLong(append(conditions, byte(fact)), compileValues(fact, *condition.Values))
			}
		}
		compiled = appendLong(compiled, conditions)
		compiled = appendLong(compiled, []byte(rule.LongURL))
	}
	return compiled
}

func compileValues(fact Facts, values []string) (compiled []byte) {
	for _, text := range values {
		value := []byte(text)
		switch fact {
		case After, Before:
			instant, _ := link.ParseStart(text) // it is clean
			value = binary.BigEndian.AppendUint64(nil, uint64(instant.UnixMilli()))
		case Query:
			value = compileQuery(text)
		}
		compiled = appendShort(compiled, value)
	}
	return compiled
}

// compileQuery decodes a parameter as a visitor's is decoded.
func compileQuery(parameter string) (compiled []byte) {
	var parsed fasthttp.Args
	parsed.Parse(parameter)
	for name, value := range parsed.All() {
		compiled = appendShort(compiled, name)
		if strings.Contains(parameter, "=") {
			compiled = append(append(compiled, '='), value...)
		}
	}
	return compiled
}

func appendLong(to, field []byte) []byte {
	return append(binary.BigEndian.AppendUint16(to, uint16(len(field))), field...)
}

func appendShort(to, field []byte) []byte { return append(append(to, byte(len(field))), field...) }

func cutLong(from []byte) (field, rest []byte) {
	end := 2 + int(binary.BigEndian.Uint16(from))
	return from[2:end], from[end:]
}

func cutShort(from []byte) (field, rest []byte) {
	end := 1 + int(from[0])
	return from[1:end], from[end:]
}

// Needs returns the facts that compiled rules ask about.
func Needs(rules []byte) Facts {
	if len(rules) == 0 {
		return 0
	}
	return Facts(rules[0])
}

// Match returns the first rule that a visit meets, counted from 1, and its destination. If there is none it returns zero.
func Match(rules []byte, visit *Visit) (number int, destination []byte) {
	for rest := rules[min(len(rules), 1):]; len(rest) > 0; {
		var conditions []byte
		conditions, rest = cutLong(rest)
		destination, rest = cutLong(rest)
		number++
		if visit.meetsAll(conditions) {
			return number, destination
		}
	}
	return 0, nil
}

func (v *Visit) meetsAll(conditions []byte) bool {
	for len(conditions) > 0 {
		fact := Facts(conditions[0])
		var values []byte
		values, conditions = cutLong(conditions[1:])
		if !v.meetsAny(fact, values) {
			return false
		}
	}
	return true
}

func (v *Visit) meetsAny(fact Facts, values []byte) bool {
	for len(values) > 0 {
		var value []byte
		value, values = cutShort(values)
		if v.meets(fact, value) {
			return true
		}
	}
	return false
}

func (v *Visit) meets(fact Facts, value []byte) bool {
	switch fact {
	case OS:
		return v.OS == string(value)
	case Device:
		return v.Device == string(value)
	case Country:
		return bytes.Equal(v.Country[:], value)
	case Language:
		return covers(value, v.Language)
	case Query:
		return hasParameter(v.Query, value)
	case After:
		return v.Now >= millisOf(value)
	default:
		return v.Now < millisOf(value)
	}
}

func millisOf(value []byte) int64 { return int64(binary.BigEndian.Uint64(value)) }

func hasParameter(query *fasthttp.Args, wanted []byte) bool {
	wantedName, rest := cutShort(wanted)
	for name, value := range query.All() {
		if bytes.Equal(name, wantedName) && (len(rest) == 0 || bytes.Equal(value, rest[len("="):])) {
			return true
		}
	}
	return false
}

// Decode returns compiled rules for people to read: times are in UTC, and queries have no escapes.
func Decode(rules []byte) (decoded []link.Rule) {
	for rest := rules[min(len(rules), 1):]; len(rest) > 0; {
		var conditions, destination []byte
		conditions, rest = cutLong(rest)
		destination, rest = cutLong(rest)
		rule := link.Rule{LongURL: string(destination)}
		for len(conditions) > 0 {
			fact := Facts(conditions[0])
			var values []byte
			values, conditions = cutLong(conditions[1:])
			*rule.When.Conditions()[bits.TrailingZeros8(uint8(fact))].Values = decodeValues(fact, values)
		}
		decoded = append(decoded, rule)
	}
	return decoded
}

func decodeValues(fact Facts, values []byte) (decoded link.Values) {
	for len(values) > 0 {
		var value []byte
		value, values = cutShort(values)
		switch fact {
		case After, Before:
			decoded = append(decoded, time.UnixMilli(millisOf(value)).UTC().Format(time.RFC3339Nano))
		case Query:
			decoded = append(decoded, string(value[1:]))
		default:
			decoded = append(decoded, string(value))
		}
	}
	return decoded
}
