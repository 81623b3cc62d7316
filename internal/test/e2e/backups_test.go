package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/skifflinks/skiff/internal/storage/backup"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const s3Secret = "the-secret-of-the-bucket"

// startS3 serves the bucket "backups" on loopback, and points the processes that the test starts at it.
func startS3(t *testing.T) (keys func() []string) {
	backend := s3mem.New()
	check(t, backend.CreateBucket("backups"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "TESTACCESSKEY")
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3Secret)
	return func() (keys []string) {
		for _, object := range must(backend.ListBucket("backups", nil, gofakes3.ListBucketPage{})).Contents {
			keys = append(keys, object.Key)
		}
		return keys
	}
}

// awaitBackups waits until a node has saved so many backups that hold so many links.
func awaitBackups(t *testing.T, n *testbed.Node, count, links int) {
	t.Helper()
	saved := regexp.MustCompile(fmt.Sprintf(`saved a backup.* links=%d `, links))
	check(t, testbed.Eventually(func() error {
		if got := len(saved.FindAllString(n.Log(), -1)); got < count {
			return fmt.Errorf("%s has saved %d backups of %d links", n.Name, got, links)
		}
		return nil
	}))
}

func TestScheduledBackupsGoToS3AndComeBack(t *testing.T) {
	const location = "s3://backups/skiff"
	keys := startS3(t)
	old := newCluster(t, 3, "--backup-to", location, "--backup-interval", "1s", "--backup-keep", "2")
	first := must(old.Leader())
	links := []link.Link{must(shorten(first, link.Draft{LongURL: "https://example.com/1"}))}
	check(t, testbed.Eventually(func() error {
		if !slices.ContainsFunc(keys(), func(key string) bool { return strings.HasSuffix(key, ".backup") }) {
			return fmt.Errorf("the bucket has %q", keys())
		}
		return nil
	}))
	oldest := keys()[0]
	first.Kill()
	second := must(old.Leader())
	links = append(links, must(shorten(second, link.Draft{LongURL: "https://example.com/2"})))
	check(t, testbed.Eventually(func() error {
		var each []string
		for _, n := range old.Nodes() {
			each = append(each, n.Log())
		}
		logs := strings.Join(each, "")
		if strings.Contains(logs, s3Secret) {
			t.Fatal("a node logged the secret")
		}
		if left := keys(); !strings.Contains(logs, " links=2 ") || len(left) != 2 || slices.Contains(left, oldest) {
			return fmt.Errorf("the bucket has %q", left)
		}
		return nil
	}))
	age := regexp.MustCompile(`(?m)^skiff_backup_age_seconds \d`)
	for _, n := range old.Others(first) {
		check(t, testbed.Eventually(func() error {
			if page := must(testbed.Call("GET", n.URL(), "/-/metrics", "")).Body; !age.MatchString(page) {
				return fmt.Errorf("%s does not know the age of the last backup", n.Name)
			}
			return nil
		}))
	}
	check(t, old.Close())

	restored := newCluster(t, 0, "--backup-to", location, "--backup-interval", "1s", "--backup-keep", "1")
	n := must(restored.Add())
	var checked struct {
		Backup string
		Links  int
	}
	check(t, json.Unmarshal(standardOutput(t, restored.Command("restore", location, "--dry-run", "--json")), &checked))
	if checked.Links != len(links) {
		t.Errorf("the dry run found %+v", checked)
	}
	expect(t, restored.Command("restore", location, "--data-dir", n.Dir), 0, "Restored "+checked.Backup)
	before := keys()
	check(t, n.Start())
	followAll(t, links, n)
	awaitBackups(t, n, 2, len(links))
	check(t, n.Stop())
	for _, key := range before {
		if !slices.Contains(keys(), key) {
			t.Errorf("the new cluster removed %s", key)
		}
	}
	expect(t, restored.Command("restore", location, "--dry-run"), 1, "the backups of 2 clusters")
	expect(t, restored.Command("restore", checked.Backup, "--dry-run"), 0, "It is whole: it holds 2 links")
}

// withoutLink copies a backup, and empties the record of a link whose code is in lower case.
func withoutLink(t *testing.T, from, to, code string) {
	options := store.Options{CacheBytes: 8 << 20, Log: slog.New(slog.DiscardHandler)}
	whole, damaged := must(store.Open(t.TempDir(), options)), must(store.Open(t.TempDir(), options))
	source, target := must(os.Open(from)), must(os.Create(to))
	check(t, must(backup.Open(source, must(source.Stat()).Size())).Load(whole))
	check(t, damaged.Update(func(tx *store.Tx) error {
		return whole.Read(func(view *store.View) {
			for key, value := range view.Entries() {
				if strings.HasSuffix(string(key), code+"\x00"+code) {
					value = nil
				}
				tx.PutEntry(key, value)
			}
		})
	}))
	check(t, backup.Write(target, damaged, time.Now()), target.Close(), source.Close(), whole.Close(), damaged.Close())
}

func TestARestoreSaysWhatIsWrongWithABackup(t *testing.T) {
	old := newCluster(t, 1)
	n, dir := old.Nodes()[0], filepath.Join(old.Dir, "backups")
	kept := must(shorten(n, link.Draft{LongURL: "https://example.com/"}))
	must(shorten(n, link.Draft{LongURL: "https://example.com/", Alias: "menu"}))
	check(t, n.Stop())
	n.Env = []string{"SKIFF_BACKUP_TO=" + dir}
	check(t, n.Start())
	awaitBackups(t, n, 1, 2)
	check(t, n.Stop())
	good := must(filepath.Glob(filepath.Join(dir, "*")))[0]
	expect(t, old.Command("restore", dir, "--dry-run"), 0, "Read all of "+good)
	expectNoFile(t, old.Dir, "skiff-data")

	newest := good[:strings.LastIndex(good, "-")] + "-29990101T000000Z.backup"
	check(t, os.WriteFile(newest, must(os.ReadFile(good))[:200], 0o600))
	refusal := expect(t, old.Command("restore", dir, "--accept-loss"), 1, newest+": it is damaged")
	if !strings.Contains(refusal, "name "+good) {
		t.Errorf("the refusal does not name the backup before: %s", refusal)
	}
	withoutLink(t, good, newest, "menu")
	expect(t, old.Command("restore", dir, "--dry-run"), 1, "it lacks 1 of its 2 links")
	expect(t, old.Command("restore", dir), 1, "--accept-loss")
	expectNoFile(t, old.Dir, "skiff-data")

	restored := newCluster(t, 0, "--backup-to", dir)
	n = must(restored.Add())
	expect(t, restored.Command("restore", dir, "--accept-loss", "--data-dir", n.Dir), 0, "stay taken for good")
	check(t, n.Start(), restored.Settle())
	followAll(t, []link.Link{kept}, n)
	if status := must(testbed.Visit(n.URL(), "menu")).Status; status != http.StatusGone {
		t.Errorf("the lost link answers %d", status)
	}
	operate(t, restored, "cluster", "unfreeze-aliases")
	expect(t, restored.Command("shorten", "example.com", "--alias", "Menu"), 1, "is taken")
	expect(t, restored.Command("link", "list"), 0, kept.Code)
	awaitBackups(t, n, 1, 2)
}
