package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/transfer/textfile"
)

// serveOptions are the flags of skiff serve.
type serveOptions struct {
	node.Config
	secretFile, adminKeyFile string
	clientSecretFile         string
	logLevel, logFormat      string
}

func newServeCommand() *cobra.Command {
	options := &serveOptions{Config: node.DefaultConfig()}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a node",
		Long: `Run a node. With no flags it is a complete cluster of one, which can grow later.

Each flag is also a variable (--data-dir is SKIFF_DATA_DIR) and a key in the
YAML file that --config names. A flag beats a variable, and that beats the file.`,
		Example: `  # One node
  skiff serve

  # Each of three hosts
  skiff serve --cluster-secret-file secret --bootstrap-expect 3 --join a.internal,b.internal,c.internal \
    --http-addr 0.0.0.0:8080 --cluster-addr 0.0.0.0:7700 --gossip-addr 0.0.0.0:7701 --base-url https://sk.example`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			hangups := catchHangups()
			if err := options.complete(command); err != nil {
				return err
			}
			// Otherwise the node would end with whatever reads its logs.
			signal.Ignore(syscall.SIGPIPE)
			logging.CaptureGRPC(options.Log)
			running, err := node.Start(options.Config)
			if err != nil {
				return failed(err)
			}
			running.LimitHeap()
			go onHangup(command.Context(), hangups, running.ReopenAccessLog)
			select {
			case <-command.Context().Done():
			case err = <-running.Failed():
			}
			return failed(errors.Join(err, running.Stop()))
		},
	}
	options.addFlags(command)
	return command
}

func (o *serveOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.String("config", "", "YAML file with any of these settings")
	flags.StringVar(&o.DataDir, "data-dir", o.DataDir, "where the node keeps its data")
	flags.StringVar(&o.Name, "node-name", o.Name, "a label for output and commands")
	flags.StringVar(&o.HTTPAddr, "http-addr", o.HTTPAddr, "address for redirects, REST, the console and metrics")
	flags.StringVar(&o.HTTPSAddr, "https-addr", "", "serve the same with TLS here, and leave --http-addr plain and for links only")
	flags.StringVar(&o.APIAddr, "api-addr", "", "move REST, the console and metrics to this private address")
	flags.StringVar(&o.GRPCAddr, "grpc-addr", o.GRPCAddr, "address for gRPC")
	flags.Var(&listValue{items: &o.TLSCertFiles, paths: true}, "tls-cert-file", "PEM certificate chains for HTTP and gRPC, comma-separated; reloaded when they change")
	flags.Var(&listValue{items: &o.TLSKeyFiles, paths: true}, "tls-key-file", "their keys, in the same order (default: in the certificates' files)")
	flags.StringVar(&o.ACMEEmail, "acme-email", "", "get certificates for the domains, under this contact and the authority's terms")
	flags.StringVar(&o.ACMEDirectory, "acme-directory", o.ACMEDirectory, "the ACME directory of the certificate authority")
	flags.StringVar(&o.ClusterAddr, "cluster-addr", o.ClusterAddr, "address for Raft and calls between nodes")
	flags.StringVar(&o.GossipAddr, "gossip-addr", o.GossipAddr, "address for gossip, TCP and UDP")
	flags.StringVar(&o.AdvertiseHost, "advertise-host", "", "how peers reach this node (default: from the bind address)")
	flags.Var(&listValue{items: &o.Join}, "join", "gossip addresses or DNS names of nodes, comma-separated")
	flags.IntVar(&o.BootstrapExpect, "bootstrap-expect", 0, "how many voters form a new cluster")
	flags.BoolVar(&o.ReadReplica, "read-replica", false, "hold every link but never vote")
	flags.StringVar(&o.Replace, "replace", "", "name or id of the dead node whose place this empty one takes")
	flags.StringVar(&o.secretFile, "cluster-secret-file", "", "file with the secret that all nodes share (or SKIFF_CLUSTER_SECRET)")
	flags.StringVar(&o.adminKeyFile, "admin-key-file", "", "file with a new cluster's first API key (or SKIFF_ADMIN_KEY; default: derived from the secret)")
	flags.StringVar(&o.BaseURL, "base-url", "", "front of a new cluster's short URLs (default: from --http-addr)")
	flags.IntVar(&o.CodeLength, "code-length", 0, "length of a new cluster's codes, 6 to 20 (default 7)")
	flags.StringVar(&o.CodeAlphabet, "code-alphabet", "", "alphabet of a new cluster's codes: base62, or base58 without 0, O, I and l (default base62)")
	flags.Var(&listValue{items: &o.TrustedProxies}, "trusted-proxies", "addresses or networks whose headers are believed; replaces the default")
	flags.StringVar(&o.ClientIPHeader, "client-ip-header", o.ClientIPHeader, "header in which trusted proxies name the visitor")
	flags.StringVar(&o.CountryHeader, "country-header", "", "header in which trusted proxies name the visitor's country, such as CF-IPCountry")
	flags.StringVar(&o.CountryDatabase, "country-database", "", "MMDB file that gives the country of an address")
	flags.IntVar(&o.UnknownCodeLimit, "unknown-code-limit", o.UnknownCodeLimit, "unknown codes that one client may try in a minute; 0 is no limit")
	flags.Var(&listValue{items: &o.CORSOrigins}, "cors-origins", "origins whose pages may call the API, or *")
	flags.Var((*sizeValue)(&o.CacheSize), "cache-size", "memory for all caches together")
	flags.Var((*sizeValue)(&o.MemoryLimit), "memory-limit", "memory to stay within, caches included (default: the cgroup's limit, or the caches and 768MiB)")
	flags.Var((*sizeValue)(&o.LogSize), "raft-log-size", "least amount of log to keep for nodes that fall behind")
	flags.Var((*sizeValue)(&o.MinFreeDisk), "min-free-disk", "free space below which the node only redirects")
	flags.DurationVar(&o.CheckInterval, "check-interval", o.CheckInterval, "pause between checks of the data against damage; 0 is never")
	flags.IntVar(&o.MendLimit, "mend-limit", o.MendLimit, "times in a day that the node may replace its own damaged data; 0 is never")
	flags.DurationVar(&o.ElectionTimeout, "election-timeout", o.ElectionTimeout, "silence after which a leader is replaced; widen it for slow networks or disks")
	flags.DurationVar(&o.IdleTimeout, "idle-timeout", o.IdleTimeout, "how long an HTTP connection may stay idle; make it longer than a proxy's own")
	flags.DurationVar(&o.DrainDelay, "drain-delay", 0, "how long to go on serving, unready, after SIGTERM")
	addBackupFlags(flags, &o.Backups)
	flags.StringVar(&o.SignOn.Issuer, "oidc-issuer", "", "URL of the OpenID Connect provider through which people sign in; the same on each node")
	flags.StringVar(&o.SignOn.ClientID, "oidc-client-id", "", "what that provider calls Skiff")
	flags.StringVar(&o.clientSecretFile, "oidc-client-secret-file", "", "file with the secret that it gave Skiff (or SKIFF_OIDC_CLIENT_SECRET)")
	flags.StringVar(&o.SignOn.GroupsClaim, "oidc-groups-claim", o.SignOn.GroupsClaim, "claim in which it lists a person's groups")
	flags.Var(&listValue{items: &o.SignOn.Scopes}, "oidc-scopes", "scopes to ask for (default: email, profile, and offline_access and groups if it offers them)")
	flags.StringVar(&o.SignOn.Contact, "oidc-contact", "", "whom someone who is in no account is told to ask, such as an email address")
	flags.StringVar(&o.AccessLog, "access-log", "", "file that gets a line of JSON for each HTTP request, or - for standard output")
	flags.StringVar(&o.ClickLog, "click-log", "", "file that gets a line of JSON for each click, or - for standard output")
	flags.Var(&listValue{items: &o.WebhookNetworks}, "webhook-networks", "loopback, private or link-local networks that webhooks may reach")
	flags.Var((*sizeValue)(&o.SpoolSize), "spool-size", "disk for the events that webhooks have yet to take")
	flags.StringVar(&o.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&o.logFormat, "log-format", "text", "text or json")
}

// complete adds the settings that come from variables and files, and checks them all.
func (o *serveOptions) complete(command *cobra.Command) (err error) {
	if err := fillFlags(command.Flags()); err != nil {
		return err
	}
	if o.Log, err = newLogger(o.logLevel, o.logFormat); err != nil {
		return err
	}
	o.SignOn.ClientSecret, err = readSecret("--oidc-client-secret-file", o.clientSecretFile, "SKIFF_OIDC_CLIENT_SECRET")
	if err != nil {
		return err
	}
	if err := o.Check(); err != nil {
		return err
	}
	if o.Secrets, err = readSecret("--cluster-secret-file", o.secretFile, "SKIFF_CLUSTER_SECRET"); err != nil {
		return err
	}
	o.AdminKey, err = readSecret("--admin-key-file", o.adminKeyFile, "SKIFF_ADMIN_KEY")
	return err
}

func readSecret(flag, path, variable string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(variable)), nil
	}
	text, err := textfile.Read(path)
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = fmt.Errorf("%s is empty; put the secret in it, or make a new one with: openssl rand -hex 32", path)
	}
	if err != nil {
		return "", failed(fmt.Errorf("%s: %w", flag, err))
	}
	return text, nil
}

func newLogger(levelName, format string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, fmt.Errorf("--log-level %q is not known; use debug, info, warn or error", levelName)
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	default:
		return nil, fmt.Errorf("--log-format %q is not known; use text or json", format)
	}
}

// quietLogger is for commands whose output is not a log.
func quietLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
}
