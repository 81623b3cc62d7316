// Package importer moves links from a file into a cluster. It reads the file
// twice, as a stream: first for what only the whole can tell, such as its hosts
// and the order of day and month, so that an ambiguous file is refused before
// any link is made, and then to import it.
package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/link"
)

const (
	// batchesInFlight hides the time that a batch spends being replicated.
	batchesInFlight = 4
	// maxOrderedRows is the size up to which links are made strictly in the order of the file.
	maxOrderedRows = 50_000
)

// Cluster is where the links go.
type Cluster interface {
	Me(ctx context.Context) (link.Identity, error)
	ListDomains(ctx context.Context) ([]link.Domain, error)
	ListAccounts(ctx context.Context) ([]link.Account, error)
	CreateAccount(ctx context.Context, name string, with link.AccountPatch) (link.Account, link.Unconfirmed, error)
	ImportWith(ctx context.Context, records []link.Record, options link.ImportOptions) ([]link.ImportResult, link.Unconfirmed, error)
}

// source is a file in a known shape.
type source interface {
	format() string
	// each visits every row from the start, until visit fails.
	each(visit func(*entry) error) error
}

// Import is a file that has been read once, and found fit to import.
type Import struct {
	cluster   Cluster
	options   Options
	caller    link.Identity
	file      source
	dates     calendar
	survey    *survey
	routes    map[origin]route
	basePaths map[string]string
	warnings  warnings
	// newAccounts own links in the file and are not in the cluster. They are sorted.
	newAccounts []string
}

// Plan reads a file through and changes nothing. A fault of the file or the options is a *link.Error.
func Plan(ctx context.Context, cluster Cluster, file *io.SectionReader, options Options) (_ *Import, err error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	options.Tags, _ = link.CleanTags(options.Tags)
	i := &Import{cluster: cluster, options: options, dates: calendar{order: dateOrder(options.DateOrder)}, warnings: warnings{}}
	if i.caller, err = cluster.Me(ctx); err != nil {
		return nil, err
	}
	if i.caller.ReadOnly {
		return nil, link.Errorf(link.Forbidden, "this key is read-only; ask an admin for one that can write")
	}
	if !i.caller.Admin && options.Account != "" && options.Account != i.caller.Account {
		return nil, link.Errorf(link.Forbidden, "only an admin may import into another account; this key is of %s", i.caller.Account)
	}
	domains, err := cluster.ListDomains(ctx)
	if err != nil {
		return nil, err
	}
	if i.file, err = open(file, &i.warnings); err != nil {
		return nil, err
	}
	if i.survey, err = takeSurvey(ctx, i.file, &i.dates); err != nil {
		return nil, err
	}
	if pages, ok := i.file.(*jsonFile); ok && pages.total > i.survey.rows {
		i.warnings.addf("The file has %d of the %d links that its product counts. Fetch the other pages, and import them too.", i.survey.rows, pages.total)
	} else if i.survey.rows == 0 {
		i.warnings.addf("The file has no links.")
	}
	if err := i.dates.settle(&i.options, &i.warnings); err != nil {
		return nil, err
	}
	hosts := router{&i.options, domains}
	i.basePaths = hosts.basePaths()
	if i.routes, err = hosts.routes(i.survey.origins, &i.warnings); err != nil {
		return nil, err
	}
	return i, i.findOwners(ctx)
}

func open(file *io.SectionReader, warn *warnings) (source, error) {
	decoded, err := newText(file, warn)
	if err != nil {
		return nil, err
	}
	head, err := decoded.head()
	switch {
	case err != nil:
		return nil, err
	case len(head) == 0:
		return nil, invalid("the file is empty")
	case looksLikeJSON(decoded):
		return newJSONFile(decoded, head, warn), nil
	default:
		return newTable(decoded, head, warn)
	}
}

func (i *Import) findOwners(ctx context.Context) error {
	others := maps.Clone(i.survey.accounts)
	if i.options.Account != "" {
		others = map[string]bool{i.options.Account: true}
	}
	if delete(others, i.caller.Account); len(others) == 0 {
		return nil
	}
	if !i.caller.Admin {
		i.warnings.addf("The file names other owners, whom only an admin can keep. Its links go to the account %s.", i.caller.Account)
		return nil
	}
	accounts, err := i.cluster.ListAccounts(ctx)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		delete(others, account.Name)
	}
	if others[i.options.Account] {
		return link.Errorf(link.NotFound, "there is no account %.64q; make it with skiff account create", i.options.Account)
	}
	if i.newAccounts = slices.Sorted(maps.Keys(others)); len(others) > 0 {
		i.warnings.addf("The import makes the accounts that own links in the file, with default quotas and no keys: %s.", clip(strings.Join(i.newAccounts, ", "), 400))
	}
	return nil
}

// owner returns the account to send for the one that a row names.
func (i *Import) owner(named string) string {
	if _, isNew := slices.BinarySearch(i.newAccounts, named); !i.caller.Admin || isNew && i.options.DryRun {
		return ""
	}
	return cmp.Or(i.options.Account, named)
}

// Rows is how many the file has.
func (i *Import) Rows() int { return i.survey.rows }

// Warnings are what the user should know before the import runs. The report has them too.
func (i *Import) Warnings() []string { return i.warnings }

// Table is the shape of a file with rows and columns.
type Table struct {
	Header    []string
	Delimiter rune
	// BlankShortURLs is the column that is named for short URLs and has none, or -1.
	BlankShortURLs int
}

// Table returns false for a JSON file.
func (i *Import) Table() (Table, bool) {
	t, ok := i.file.(*table)
	if !ok {
		return Table{}, false
	}
	shape := Table{Header: t.header, Delimiter: ',', BlankShortURLs: -1}
	if t.delimiter != wholeLine {
		shape.Delimiter = rune(t.delimiter[0])
	}
	if columns := t.layout.columns[shortURLField]; columns != nil && !i.survey.hasShortURLs {
		shape.BlankShortURLs = columns[0]
	}
	return shape, true
}

// Run imports the file, and calls each for every row in order. With an error
// it returns the report so far; running the import again finishes it.
func (i *Import) Run(ctx context.Context, each func(Outcome) error) (Report, error) {
	report := Report{Format: i.file.format(), DryRun: i.options.DryRun, Warnings: i.warnings, Problems: []Problem{}}
	if i.survey.product != nil {
		report.Format = i.survey.product.name
	}
	if err := i.makeAccounts(ctx); err != nil {
		return report, err
	}
	ctx, cancel := context.WithCancel(ctx)
	line := pipeline{
		send:    func(b *batch) error { return b.send(ctx, i.cluster, &i.options) },
		deliver: func(done *row) error { return each(report.count(done)) },
		width:   1,
	}
	defer line.abandon()
	defer cancel()
	// An export lists links in the order of their making, and Skiff's own should come out again as it went in.
	if i.survey.rows > maxOrderedRows && i.survey.product != skiff {
		line.width = batchesInFlight
	}

	rows := preparer{Import: i, repeats: map[uint64]int{}, claims: map[uint64][]claim{}}
	filling := &batch{}
	err := i.file.each(func(e *entry) error {
		next := understand(e, &i.dates)
		dependent := rows.prepare(next)
		if !filling.add(next) {
			if err := line.launch(filling); err != nil {
				return err
			}
			filling = &batch{}
			filling.add(next)
		}
		filling.dependent = filling.dependent || dependent
		return ctx.Err()
	})
	if err == nil {
		err = line.launch(filling)
	}
	if err == nil {
		err = line.land(0)
	}
	return report, err
}

func (i *Import) makeAccounts(ctx context.Context) error {
	if i.options.DryRun {
		return nil
	}
	for _, name := range i.newAccounts {
		// The rows of an account with an impossible name fail by themselves.
		_, _, err := i.cluster.CreateAccount(ctx, name, link.AccountPatch{})
		if reason := link.ReasonOf(err); err != nil && reason != link.Conflict && reason != link.InvalidRequest {
			return fmt.Errorf("make the account %s: %w", name, err)
		}
	}
	return nil
}
