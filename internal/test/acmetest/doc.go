// Package acmetest tests HTTPS and automatic certificates, with real nodes and Let's Encrypt's test authority on loopback.
package acmetest
