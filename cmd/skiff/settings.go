package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

const day = 24 * time.Hour

func newSettingsCommand() *cobra.Command {
	return group("settings", "Show and change the cluster's settings", newSettingsSetCommand(),
		reading(&cobra.Command{Use: "get", Aliases: []string{"show"}, Short: "Show the settings", Args: cobra.NoArgs}, printSettings,
			func(in invocation) (link.Settings, error) { return in.Settings(in.ctx) }))
}

func newSettingsSetCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "set", Short: "Change the settings that are given", Args: cobra.NoArgs,
		Example: "  skiff settings set --reserved-words jobs,press --max-lifetime 365d\n" +
			"  skiff settings set --edge-ttl 5m --purge-url https://hooks.example/purge --purge-secret-file purge.secret",
	}
	var words []string
	var usual, longest, edge secondsValue
	flags := command.Flags()
	baseURL := flags.String("base-url", "", "front of each short URL")
	flags.Var(&listValue{items: &words}, "reserved-words", "words that cannot be aliases, comma-separated; replaces the list")
	flags.Var(&usual, "default-lifetime", "for new links without an expiry, such as 90d; 0 is none")
	flags.Var(&longest, "max-lifetime", "the furthest that an expiry may be set; 0 is none")
	flags.Var(&edge, "edge-ttl", "how long a CDN may hold a redirect, such as 5m; 0 is not at all")
	purgeURL := flags.String("purge-url", "", "webhook that is told of each change; '' is none")
	secretFile := flags.String("purge-secret-file", "", "file with the secret that signs the webhook's calls")
	countClicks := flags.Bool("count-clicks", false, "count clicks; --count-clicks=false stops it")
	detailDays := flags.Int32("click-detail-days", 0, "for how long clicks keep their minute and their breakdowns; 0 is the default again")
	auditDays := flags.Int32("audit-retention-days", 0, "for how long the audit trail keeps an event; 0 is for good")
	compatible := flags.Bool("compatible-paths", false, "serve Shlink's and YOURLS's APIs also at /rest/ and /yourls-api.php")
	needsAFlag(command)
	return changing(command, printSettings, func(in invocation) (link.Settings, link.Unconfirmed, error) {
		secret, err := readSecret("--purge-secret-file", *secretFile, "")
		if err != nil {
			return link.Settings{}, nil, err
		}
		return in.UpdateSettings(in.ctx, link.SettingsPatch{
			BaseURL: given(flags, "base-url", *baseURL), ReservedWords: given(flags, "reserved-words", words),
			DefaultLifetimeSeconds: given(flags, "default-lifetime", int32(usual)), MaxLifetimeSeconds: given(flags, "max-lifetime", int32(longest)),
			EdgeTTLSeconds: given(flags, "edge-ttl", int32(edge)), PurgeURL: given(flags, "purge-url", *purgeURL), PurgeSecret: given(flags, "purge-secret-file", secret),
			CountClicks: given(flags, "count-clicks", *countClicks), ClickDetailDays: given(flags, "click-detail-days", *detailDays),
			AuditRetentionDays: given(flags, "audit-retention-days", *auditDays), CompatiblePaths: given(flags, "compatible-paths", *compatible),
		})
	})
}

func printSettings(p *printer, s link.Settings) {
	duration := func(seconds int32) string { return cmp.Or(new(secondsValue(seconds)).String(), "none") }
	p.row("Base URL", s.BaseURL)
	p.row("Codes", fmt.Sprintf("%d characters of %s", s.CodeLength, s.CodeAlphabet))
	p.row("Reserved words", cmp.Or(strings.Join(s.ReservedWords, ", "), "none"))
	p.row("Default lifetime", duration(s.DefaultLifetimeSeconds))
	p.row("Maximum lifetime", duration(s.MaxLifetimeSeconds))
	p.row("Edge TTL", duration(s.EdgeTTLSeconds))
	p.row("Purge webhook", cmp.Or(s.PurgeURL, "none"))
	p.row("Count clicks", either(s.CountClicks, "yes", "no"))
	p.row("Click detail", count(int(s.ClickDetailDays), "day"))
	p.row("Audit retention", either(s.AuditRetentionDays == 0, "for good", count(int(s.AuditRetentionDays), "day")))
	p.row("Compatible paths", either(s.CompatiblePaths, "yes", "no"))
}

// secondsValue is a flag for a duration, which may also be written in days.
type secondsValue int32

func (*secondsValue) Type() string { return "duration" }

func (v *secondsValue) String() string {
	switch duration := time.Duration(*v) * time.Second; {
	case duration == 0:
		return ""
	case duration%day == 0:
		return fmt.Sprintf("%dd", duration/day)
	default:
		return duration.String()
	}
}

func (v *secondsValue) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		duration = time.Duration(days) * day
	}
	if err != nil || duration < 0 || duration%time.Second != 0 || duration/time.Second > math.MaxInt32 {
		return errors.New("write whole seconds up to 68 years, such as 30s, 12h or 90d")
	}
	*v = secondsValue(duration / time.Second)
	return nil
}
