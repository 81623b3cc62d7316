//go:build !linux

package load

func newWire(*server) (wire, error) { return newPortableWire(), nil }
