package browsertest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

//go:embed testdata/probe.js
var probe string

// tab is a browser window with cookies of its own. It works by keyboard, and finds
// controls by the names that a screen reader gives them. Each step waits until it can be done.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string
	// refusals are the statuses that the test provokes, which the browser logs as errors.
	refusals []int
	// losesItsNode says that the test stops the node which serves the tab.
	losesItsNode bool
	presses      int
}

// open returns a tab whose test fails if the browser logs any other error.
func (s *site) open(t *testing.T, refusals ...int) *tab {
	return (&tab{t: t, origin: s.follower.URL(), refusals: refusals}).start(s.browser, chromedp.WithNewBrowserContext())
}

// another returns a second tab with the same cookies.
func (b *tab) another() *tab {
	cookies := chromedp.WithExistingBrowserContext(chromedp.FromContext(b.ctx).BrowserContextID)
	return (&tab{t: b.t, origin: b.origin, refusals: b.refusals}).start(b.ctx, cookies)
}

func (b *tab) start(parent context.Context, cookies chromedp.ContextOption) *tab {
	ctx, closeTab := chromedp.NewContext(parent, cookies, chromedp.WithNewWindow(true))
	t := b.t
	b.ctx = ctx
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == chromedp.ConsoleError && !b.provoked(message) {
				t.Errorf("the browser logged: %s (%s)", message, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		watching.Wait()
	})
	_, script := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
	_, focus := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	// Far from UTC and not by whole hours, so that a time in the wrong zone shows.
	_, zone := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kathmandu"})
	check(t, errors.Join(script, focus, zone))
	b.setTheme("light")
	return b
}

func (b *tab) provoked(message chromedp.ConsoleMessage) bool {
	// The identity provider's own pages ask for a font, whose host does not resolve here.
	if strings.HasPrefix(message.URL, "https://fonts.googleapis.com/") {
		return true
	}
	if b.losesItsNode && strings.Contains(message.Text, "net::ERR_") {
		return true
	}
	return message.Source == "network" && slices.ContainsFunc(b.refusals, func(status int) bool {
		return strings.Contains(message.Text, fmt.Sprint("status of ", status))
	})
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

// read waits until a script gives text that is not empty.
func (b *tab) read(script string) (text string) {
	b.t.Helper()
	err := testbed.Eventually(func() (err error) {
		text, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+") || ''))()", chromedp.EvalAwaitPromise))
		if err == nil && text == "" {
			err = errors.New("it never held")
		}
		return err
	})
	if err != nil {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
		b.t.Fatalf("%s: %v; the page is %s", script, err, shown)
	}
	return text
}

// await waits until a script is true. Each %s in it stands for a string.
func (b *tab) await(script string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		script = strings.Replace(script, "%s", strings.ReplaceAll(toJSON(text), "%", `\x25`), 1)
	}
	b.read(script)
}

func (b *tab) navigate(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

func (b *tab) signIn(key string) *tab {
	b.t.Helper()
	return b.signInAt("#/links", key)
}

func (b *tab) signInAt(address, key string) *tab {
	b.t.Helper()
	b.navigate(b.origin + console.Path + address)
	b.fill("API key", key)
	b.enter()
	b.await("probe.settled()")
	return b
}

// goTo opens a page of the console, and waits until it has replaced the last.
func (b *tab) goTo(address string) {
	b.t.Helper()
	b.await("probe.goTo(%s)", address)
	b.await("probe.settled()")
}

func (b *tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await("document.body.innerText.includes(%s)", text)
	}
}

func (b *tab) seeNo(text string) {
	b.t.Helper()
	b.await("!document.body.innerText.includes(%s)", text)
}

func (b *tab) back() {
	b.t.Helper()
	b.await("new Promise(done => (addEventListener('hashchange', () => done(true)), history.back()))")
}

func (b *tab) seeToast(text string) {
	b.t.Helper()
	b.await("probe.toasts.includes(%s)", text)
}

// seeIn waits for text in the first element that a selector finds.
func (b *tab) seeIn(selector, text string) {
	b.t.Helper()
	b.await("document.querySelector(%s)?.innerText.includes(%s)", selector, text)
}

func (b *tab) count(selector string, want int) {
	b.t.Helper()
	b.await("document.querySelectorAll(%s).length === "+strconv.Itoa(want), selector)
}

func (b *tab) enter() {
	b.t.Helper()
	b.enterAt(b.nextPress())
}

func (b *tab) press(name string) {
	b.t.Helper()
	b.await("probe.focus(probe.button(%s))", name)
	b.enter()
}

// fill types over what a field holds.
func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.await("probe.focus(probe.field(%s))", label)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	check(b.t, err)
}

// choose sets a select or a time, whose pickers are the browser's own.
func (b *tab) choose(label, value string) {
	b.t.Helper()
	b.await("probe.choose(probe.field(%s), %s)", label, value)
}

// tick switches a checkbox, by its name in the form.
func (b *tab) tick(name string) {
	b.t.Helper()
	b.await("probe.focus(document.getElementsByName(%s)[0])", name)
	b.do(chromedp.KeyEvent(" "))
}

// seeError waits for an error beside a field, which must have the focus.
func (b *tab) seeError(label, text string) {
	b.t.Helper()
	b.await("probe.errorOf(probe.field(%s)).includes(%s)", label, text)
}

func (b *tab) upload(content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "links.csv")
	check(b.t, os.WriteFile(path, []byte(content), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
}

// download presses a link, and returns the one file that the browser saves.
func (b *tab) download(name, pattern string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: dir, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	check(b.t, err)
	b.press(name)
	var content []byte
	check(b.t, testbed.Eventually(func() (err error) {
		saved, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(saved) == 1 {
			content, err = os.ReadFile(saved[0])
		}
		if len(content) == 0 {
			err = errors.Join(err, fmt.Errorf("no file like %s was saved", pattern))
		}
		return err
	}))
	return string(content)
}

// seeCopied waits until pasting gives the text. It pastes outside any field, which the page of links takes for a link to shorten.
func (b *tab) seeCopied(text string) {
	b.t.Helper()
	b.await("probe.focus(document.querySelector('main'))")
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	check(b.t, err)
	b.await("probe.field('Long link').value === %s", text)
}

// undo takes back what the newest message tells of.
func (b *tab) undo() {
	b.t.Helper()
	b.await("probe.focus([...document.querySelectorAll('.toast button')].findLast(button => button.textContent === 'Undo'))")
	b.await("(probe.toasts.length = 0, true)")
	b.enter()
	b.seeToast("Undone")
}

type tabTest struct {
	name string
	run  func(*testing.T)
}

// runAll runs tests that share the tab, since a new one is slow to sign in.
func (b *tab) runAll(tests []tabTest) {
	parent := b.t
	defer func() { b.t = parent }()
	for _, test := range tests {
		parent.Run(test.name, func(t *testing.T) {
			b.t = t
			b.await("(document.querySelector('.toasts').replaceChildren(), probe.toasts.length = 0, true)")
			test.run(t)
		})
	}
}

// refresh has the page load all that it shows, as it does when its tab comes back into view.
func (b *tab) refresh() {
	b.t.Helper()
	b.await("document.dispatchEvent(new Event('visibilitychange'))")
}
