package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/internal/transfer/textfile"
	"github.com/skifflinks/skiff/link"
)

const ruleUsage = "conditions and then a destination, such as 'os=ios,android country=DE https://example.com/app'; " +
	"may be repeated, and the first that matches wins; conditions are os, device, country, language, query, after and before"

// ruleFlags are the two ways to give a link's rules.
type ruleFlags struct {
	rules rulesValue
	file  string
}

func addRuleFlags(command *cobra.Command) *ruleFlags {
	var flags ruleFlags
	command.Flags().Var(&flags.rules, "rule", ruleUsage)
	command.Flags().StringVar(&flags.file, "rules-file", "", "a `FILE` with the rules as the API has them, in JSON")
	command.MarkFlagsMutuallyExclusive("rule", "rules-file")
	return &flags
}

// read returns a change that is not set if neither flag was given.
func (f *ruleFlags) read() (link.Change[[]link.Rule], error) {
	if f.file == "" {
		return link.Change[[]link.Rule]{Set: f.rules != nil, Value: f.rules}, nil
	}
	text, err := textfile.Read(f.file)
	if err != nil {
		return link.Change[[]link.Rule]{}, err
	}
	rules, err := importer.ParseRules(text)
	if err != nil {
		err = fmt.Errorf(`%s is not a list such as [{"when": {"os": "ios"}, "long_url": "https://example.com/"}]: %w`, f.file, err)
	}
	return link.To(rules), err
}

// rulesValue is a flag that adds a rule each time that it is given.
type rulesValue []link.Rule

func (*rulesValue) String() string { return "" }
func (*rulesValue) Type() string   { return "rule" }

func (v *rulesValue) Set(text string) error {
	words := strings.Fields(text)
	if len(words) < 2 {
		return errors.New("write conditions and then a destination, in quotes, such as 'os=ios https://example.com/app'")
	}
	rule := link.Rule{LongURL: words[len(words)-1]}
	conditions := rule.When.Conditions()
	for _, word := range words[:len(words)-1] {
		name, values, _ := strings.Cut(word, "=")
		i := slices.IndexFunc(conditions, func(known link.Condition) bool { return strings.EqualFold(known.Name, name) })
		if i < 0 || values == "" {
			return fmt.Errorf("%q is not a condition such as os=ios,android; "+
				"the names are os, device, country, language, query, after and before", word)
		}
		if *conditions[i].Values != nil {
			return fmt.Errorf("%s is given twice; list its values with commas, of which any one may match", name)
		}
		*conditions[i].Values = strings.Split(values, ",")
	}
	*v = append(*v, rule)
	return nil
}

func newLinkResolveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "resolve SHORT_URL", Short: "Say where a short URL or a code leads, for a visitor whom you describe", Args: cobra.ExactArgs(1),
		Example: "  skiff link resolve https://sk.example/menu\n  skiff link resolve app --os ios --country DE",
	}
	var visitor link.Visitor
	flags := command.Flags()
	domain := flags.String("domain", "", "the domain of a code, if not the default one")
	flags.StringVar(&visitor.OS, "os", "", "ios, android, windows, macos or linux")
	flags.StringVar(&visitor.Device, "device", "", "desktop, mobile, tablet, tv or console")
	flags.StringVar(&visitor.UserAgent, "user-agent", "", "a User-Agent header, in place of --os and --device")
	flags.StringVar(&visitor.Country, "country", "", "two letters, such as DE")
	flags.StringVar(&visitor.Language, "language", "", "such as de or pt-BR, or an Accept-Language header")
	flags.StringVar(&visitor.Query, "query", "", "what follows the question mark")
	flags.StringVar(&visitor.At, "at", "", "the time of the visit, in RFC 3339 with an offset")
	return reading(command, printResolution, func(in invocation) (link.Resolution, error) {
		return in.In(*domain).ResolveFor(in.ctx, in.args[0], visitor)
	})
}

func printResolution(p *printer, found link.Resolution) {
	cells := []string{found.Code, string(found.Status), cmp.Or(found.LongURL, "(behind a password or a click limit)")}
	if found.Rule != 0 {
		cells = append(cells, fmt.Sprintf("(rule %d)", found.Rule))
	}
	p.row(cells...)
}
