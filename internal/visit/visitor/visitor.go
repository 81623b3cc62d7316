// Package visitor describes who makes a request: a person or a bot, on what, and from where.
// It runs on every redirect, so it takes no lock and allocates only for what it has not seen lately.
package visitor

import (
	"bytes"
	"hash/maphash"
	"net/netip"
	"slices"
	"unsafe"

	"github.com/valyala/fasthttp"
)

// Traits are all that is kept of a visitor. Only a Person has a Device, an OS and a Browser.
type Traits struct {
	Kind    Kind
	Device  Device
	OS      OS
	Browser Browser
	// Country is an upper-case ISO 3166 code, or zero if it is unknown.
	Country [2]byte
}

// Config says where a visitor's address and country come from.
type Config struct {
	// TrustedProxies are the only peers whose ClientIPHeader and CountryHeader are believed.
	TrustedProxies []netip.Prefix
	ClientIPHeader string
	CountryHeader  string
	// CountryDatabase is the path of an MMDB file, for requests that have no country in CountryHeader.
	CountryDatabase string
}

// Reader is safe for concurrent use, and its memory does not grow.
type Reader struct {
	config Config
	seed   maphash.Seed
	agents memo
	atlas  *atlas
}

// NewReader fails only if Config.CountryDatabase is set and cannot be used.
func NewReader(config Config) (*Reader, error) {
	r := &Reader{config: config, seed: maphash.MakeSeed()}
	if config.CountryDatabase != "" {
		var err error
		if r.atlas, err = openAtlas(config.CountryDatabase); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Traits describes the sender of a request.
func (r *Reader) Traits(ctx *fasthttp.RequestCtx) Traits {
	traits := Traits{Kind: Crawler}
	if header := &ctx.Request.Header; !speculative(header) {
		traits = r.agent(header.UserAgent())
	}
	traits.Country = r.Country(ctx)
	return traits
}

// Platform names the system and the device of a request's browser, each as "" if it is unknown.
func (r *Reader) Platform(ctx *fasthttp.RequestCtx) (os, device string) {
	traits := r.agent(ctx.Request.Header.UserAgent())
	return traits.OS.String(), traits.Device.String()
}

// PlatformOf is Reader.Platform for a user agent that no request has.
func PlatformOf(agent string) (os, device string) {
	traits := describe(agent[:min(len(agent), maxAgent)])
	return traits.OS.String(), traits.Device.String()
}

func (r *Reader) agent(agent []byte) Traits {
	agent = agent[:min(len(agent), maxAgent)]
	hash := maphash.Bytes(r.seed, agent)
	if known, ok := r.agents.get(hash); ok {
		return unpack(known)
	}
	traits := describe(string(agent))
	r.agents.put(hash, traits.pack())
	return traits
}

// pack gives the system and the device four bits each, the kind two and the browser six. It leaves out the country.
func (t Traits) pack() [2]byte {
	return [2]byte{byte(t.OS)<<4 | byte(t.Device), byte(t.Kind)<<6 | byte(t.Browser)}
}

func unpack(packed [2]byte) Traits {
	return Traits{OS: OS(packed[0] >> 4), Device: Device(packed[0] & 0xf), Kind: Kind(packed[1] >> 6), Browser: Browser(packed[1] & 0x3f)}
}

// purposeHeaders lack Sec-Purpose, since package redirect refuses such a request before it is counted.
var purposeHeaders = [...][]byte{[]byte("Purpose"), []byte("X-Purpose"), []byte("X-Moz")}

// speculative reports whether a browser says that it asks before its user has chosen to.
func speculative(header *fasthttp.RequestHeader) bool {
	for _, name := range purposeHeaders {
		// The values are prefetch, prerender and preview.
		if purpose := header.PeekCanonical(name); len(purpose) >= 3 && bytes.EqualFold(purpose[:3], []byte("pre")) {
			return true
		}
	}
	return false
}

// Country returns that of a request as Traits has it.
func (r *Reader) Country(ctx *fasthttp.RequestCtx) [2]byte {
	if r.config.CountryHeader != "" && r.trusts(peerOf(ctx)) {
		if code := countryCode(ctx.Request.Header.Peek(r.config.CountryHeader)); code != [2]byte{} {
			return code
		}
	}
	if r.atlas == nil {
		return [2]byte{}
	}
	return r.atlas.country(r.Address(ctx))
}

// Address goes back along the proxies, from the nearest, for as long as they are trusted.
func (r *Reader) Address(ctx *fasthttp.RequestCtx) netip.Addr {
	address := peerOf(ctx)
	for _, line := range slices.Backward(ctx.Request.Header.PeekAll(r.config.ClientIPHeader)) {
		for len(line) > 0 && r.trusts(address) {
			comma := bytes.LastIndexByte(line, ',')
			forwarded, ok := parseAddress(bytes.TrimSpace(line[comma+1:]))
			if !ok {
				return address
			}
			address, line = forwarded, line[:max(comma, 0)]
		}
	}
	return address
}

func (r *Reader) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(r.config.TrustedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
}

func peerOf(ctx *fasthttp.RequestCtx) netip.Addr {
	address, _ := netip.AddrFromSlice(ctx.RemoteIP())
	return address.Unmap()
}

// parseAddress accepts an address with or without a port.
func parseAddress(field []byte) (netip.Addr, bool) {
	text := unsafe.String(unsafe.SliceData(field), len(field)) //nolint:gosec // Only errors keep the text, and they are dropped.
	if bytes.HasPrefix(field, []byte("[")) || bytes.Count(field, []byte(":")) == 1 {
		withPort, err := netip.ParseAddrPort(text)
		return withPort.Addr().Unmap(), err == nil
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}
