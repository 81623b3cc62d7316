// Package importer moves links from a file into a cluster. It reads the file
// twice, as a stream: first for what only the whole can tell, such as its hosts
// and the order of day and month, so that an ambiguous file is refused before
// any link is made, and then to import it.
package importer

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// Cluster is where the links go.
type Cluster interface {
	Me(ctx context.Context) (link.Identity, error)
	ListDomains(ctx context.Context) ([]link.Domain, error)
	ListAccounts(ctx context.Context) ([]link.Account, error)
	CreateAccount(ctx context.Context, name string, with link.AccountPatch) (link.Account, link.Unconfirmed, error)
	ImportWith(ctx context.Context, records []link.Record, options link.ImportOptions) ([]link.ImportResult, link.Unconfirmed, error)
}

// Import is a file that has been read once, and found fit to import.
type Import struct {
	cluster   Cluster
	options   Options
	caller    link.Identity
	file      source
	size      int64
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
	zone, _ := options.zone()
	named, _ := options.namedColumns()
	i := &Import{cluster: cluster, options: options, size: file.Size(), warnings: warnings{}}
	i.dates = calendar{order: dateOrder(options.DateOrder), zone: zone, epoch: spreadsheetEpoch}
	read := &reading{options: &i.options, named: named, dates: &i.dates, warn: &i.warnings}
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
	if i.file, err = read.open(file); err != nil {
		return nil, err
	}
	if i.survey, err = takeSurvey(ctx, i.file, &i.dates); err != nil {
		return nil, err
	}
	if err := read.checkColumns(i.survey); err != nil {
		return nil, err
	}
	i.warnOfSurvey()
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

func (i *Import) warnOfSurvey() {
	found := i.survey
	if pages, ok := i.file.(*jsonFile); ok && pages.total > found.rows {
		i.warnings.addf("The file has %d of the %d links that its product counts. Fetch the other pages, and import them too.", found.rows, pages.total)
	} else if found.rows == 0 {
		i.warnings.addf("The file has no links.")
	}
	if found.longExpired > 0 {
		i.warnings.addf("Links that expired over a year ago keep only their codes, which answer 410, and lose their destinations and clicks. "+
			"The file has %d, the first on line %d. To keep one whole, clear its expiry and mark it as disabled.", found.longExpired, found.firstLongExpired)
	}
	if found.doubles > 0 {
		i.warnings.addf("Rows without a code that repeat an earlier row's destination and title each get a link of their own. The file has %d.",
			found.doubles)
	}
	if found.isOutOfOrder && found.product != skiff && !i.sorts() {
		i.warnings.addf("Lists will show these links in the order of the file. To have them by date, sort the file with the oldest first.")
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

// Table returns false for any other.
func (i *Import) Table() (Table, bool) {
	t, ok := i.file.(*table)
	if sheet, isWorkbook := i.file.(workbook); isWorkbook {
		t, ok = sheet.table, true
	}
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
