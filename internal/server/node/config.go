package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"os"
	"regexp"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/skifflinks/skiff/internal/auth/provider"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/peer/gossip"
	"github.com/skifflinks/skiff/internal/server/autocert"
	"github.com/skifflinks/skiff/internal/test/fault"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

const (
	defaultCodeLength = 7
	minCacheSize      = 8 << 20
	minSpoolSize      = 1 << 20
	minElection       = 50 * time.Millisecond
	maxElection       = 10 * time.Second
	maxFounders       = 9
)

// Config has a field for each flag of skiff serve, which docs/configuration.md describes.
type Config struct {
	DataDir string
	Name    string

	HTTPAddr      string
	HTTPSAddr     string
	APIAddr       string
	ClusterAddr   string
	GossipAddr    string
	GRPCAddr      string
	AdvertiseHost string
	TLSCertFiles  []string
	TLSKeyFiles   []string
	ACMEEmail     string
	ACMEDirectory string

	Join            []string
	BootstrapExpect int
	ReadReplica     bool
	Replace         string

	// Secrets is the text of the secret file. If it is empty, the data directory's own is used.
	Secrets string
	// AdminKey, BaseURL, CodeLength and CodeAlphabet seed a new cluster. Each has a default for its zero value.
	AdminKey     string
	BaseURL      string
	CodeLength   int
	CodeAlphabet string

	TrustedProxies   []string
	ClientIPHeader   string
	CountryHeader    string
	CountryDatabase  string
	UnknownCodeLimit int
	CORSOrigins      []string

	CacheSize uint64
	// MemoryLimit is zero for the cgroup's limit, or without one for the cache and defaultRoom.
	MemoryLimit     uint64
	LogSize         uint64
	MinFreeDisk     uint64
	ElectionTimeout time.Duration
	DrainDelay      time.Duration
	IdleTimeout     time.Duration
	CheckInterval   time.Duration
	MendLimit       int

	Backups BackupConfig
	SignOn  SignOnConfig

	// WebhookNetworks may be reached by webhooks although they are not public.
	WebhookNetworks []string
	SpoolSize       uint64

	AccessLog string
	ClickLog  string
	Now       func() time.Time
	Log       *slog.Logger
}

// DefaultConfig describes a single node on this host.
func DefaultConfig() Config {
	name, err := os.Hostname()
	if err != nil || !nodeName.MatchString(name) {
		name = "skiff"
	}
	return Config{
		DataDir: "./skiff-data", Name: name,
		HTTPAddr: "127.0.0.1:8080", ClusterAddr: "127.0.0.1:7700", GossipAddr: "127.0.0.1:7701", GRPCAddr: "127.0.0.1:7702",
		CacheSize: 256 << 20, LogSize: 64 << 20, MinFreeDisk: 128 << 20, ElectionTimeout: 300 * time.Millisecond,
		TrustedProxies: []string{"127.0.0.0/8", "::1"}, ClientIPHeader: "X-Forwarded-For", UnknownCodeLimit: 300,
		IdleTimeout: link.IdleTimeout, CheckInterval: time.Hour, MendLimit: 3, Now: fault.Now, Log: slog.Default(),
		ACMEDirectory: autocert.LetsEncrypt,
		SpoolSize:     512 << 20, Backups: defaultBackupConfig(), SignOn: SignOnConfig{Config: provider.Config{GroupsClaim: "groups"}},
	}
}

var nodeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

func alphabetNamed(name string) (string, bool) {
	switch name {
	case "", "base62":
		return rangealloc.Base62, true
	case "base58":
		return rangealloc.Base58, true
	default:
		return "", false
	}
}

// Check refuses values that can never work. Its errors name the flag to change.
func (c Config) Check() error {
	_, knownAlphabet := alphabetNamed(c.CodeAlphabet)
	switch {
	case c.DataDir == "":
		return errors.New("--data-dir is empty; name a directory")
	case !nodeName.MatchString(c.Name):
		return fmt.Errorf("--node-name %q is not valid; use up to 128 letters, digits, dots, hyphens and underscores", c.Name)
	case c.BootstrapExpect < 0 || c.BootstrapExpect > maxFounders:
		return fmt.Errorf("--bootstrap-expect is %d; use 1 to %d, and by preference 3 or 5", c.BootstrapExpect, maxFounders)
	case c.BootstrapExpect > 1 && len(c.Join) == 0:
		return errors.New("--bootstrap-expect needs --join, with the gossip addresses of the nodes")
	case c.BootstrapExpect == 1 && len(c.Join) > 0:
		return errors.New("--bootstrap-expect 1 would form a cluster before --join could find one; drop one of the two")
	case c.ReadReplica && (len(c.Join) == 0 || c.BootstrapExpect > 0):
		return errors.New("--read-replica needs --join, and cannot have --bootstrap-expect, since a replica never votes")
	case c.Replace != "" && len(c.Join) == 0:
		return errors.New("--replace needs --join, with the gossip address of a running node")
	case c.CodeLength != 0 && (c.CodeLength < rangealloc.MinLength || c.CodeLength > rangealloc.MaxLength):
		return fmt.Errorf("--code-length is %d; use %d to %d", c.CodeLength, rangealloc.MinLength, rangealloc.MaxLength)
	case !knownAlphabet:
		return fmt.Errorf("--code-alphabet %q is not known; use base62 or base58", c.CodeAlphabet)
	case c.CacheSize < minCacheSize:
		return errors.New("--cache-size is below 8MiB; give it with a unit, such as 256MiB")
	case c.ElectionTimeout < minElection || c.ElectionTimeout > maxElection:
		return fmt.Errorf("--election-timeout is %s; use %s to %s", c.ElectionTimeout, minElection, maxElection)
	case c.MemoryLimit != 0 && c.MemoryLimit < c.CacheSize+leastRoom:
		return fmt.Errorf("--memory-limit must be at least %s more than --cache-size, which is %s; raise the one or lower the other",
			humanize.IBytes(leastRoom), humanize.IBytes(c.CacheSize))
	case c.IdleTimeout < time.Second:
		return fmt.Errorf("--idle-timeout is %s; use 1s or more, such as 75s", c.IdleTimeout)
	case c.CheckInterval != 0 && c.CheckInterval < time.Second:
		return fmt.Errorf("--check-interval is %s; use 1s or more, such as 1h, or 0 to turn the checks off", c.CheckInterval)
	case c.SpoolSize < minSpoolSize || c.SpoolSize > math.MaxInt64:
		return errors.New("--spool-size is below 1MiB, or beyond any disk; give it with a unit, such as 512MiB")
	case c.MendLimit < 0:
		return errors.New("--mend-limit is negative; use 0 to leave all mending to an operator")
	case c.DrainDelay < 0:
		return errors.New("--drain-delay is negative")
	case c.UnknownCodeLimit < 0:
		return errors.New("--unknown-code-limit is negative; use 0 to turn it off")
	case !nodeName.MatchString(c.ClientIPHeader):
		return fmt.Errorf("--client-ip-header %q is not the name of a header", c.ClientIPHeader)
	case c.CountryHeader != "" && !nodeName.MatchString(c.CountryHeader):
		return fmt.Errorf("--country-header %q is not the name of a header", c.CountryHeader)
	}
	if _, err := parseNetworks("--trusted-proxies", c.TrustedProxies); err != nil {
		return err
	}
	if _, err := parseNetworks("--webhook-networks", c.WebhookNetworks); err != nil {
		return err
	}
	if err := cmp.Or(c.checkTLS(), c.Backups.check(), c.SignOn.check()); err != nil {
		return err
	}
	for _, origin := range c.CORSOrigins {
		if base, _ := link.ParseBaseURL(origin); origin != "*" && (base.URL != origin || pb.PathOf(origin) != "") {
			return fmt.Errorf("--cors-origins %q is not an origin as browsers send it, such as https://app.example", origin)
		}
	}
	for _, seed := range c.Join {
		if _, _, err := gossip.SplitSeed(seed); err != nil {
			return fmt.Errorf("--join: %w", err)
		}
	}
	if c.BaseURL != "" {
		if _, err := link.ParseBaseURL(c.BaseURL); err != nil {
			return fmt.Errorf("--base-url: %w", err)
		}
	}
	return nil
}

func parseNetworks(flag string, texts []string) (networks []netip.Prefix, err error) {
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		} else if err != nil {
			return nil, fmt.Errorf("%s %q is not an address or a network such as 10.0.0.0/8", flag, text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
