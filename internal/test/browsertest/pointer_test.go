package browsertest

import (
	"fmt"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// secondPressAfter is how long after the first the second half of a double press is stamped, however slowly the test runs.
const secondPressAfter = 200 * time.Millisecond

type point struct{ x, y float64 }

func (b *tab) find(name string) (at point) {
	b.t.Helper()
	_, err := fmt.Sscan(b.read("probe.centreOf(probe.button("+toJSON(name)+"))"), &at.x, &at.y)
	check(b.t, err)
	return at
}

// nextPress returns a time for a press that is no second half of the one before, however quickly the test runs.
func (b *tab) nextPress() time.Time {
	b.presses++
	return time.Now().Add(time.Duration(b.presses) * time.Second)
}

// enterAt sends the key and its character as one event, as a keyboard does. Apart, the character could reach the next page.
func (b *tab) enterAt(when time.Time) {
	b.t.Helper()
	for _, event := range []input.DispatchKeyEventParams{{Type: "keyDown", Text: "\r"}, {Type: "keyUp"}} {
		event.Key, event.WindowsVirtualKeyCode, event.Timestamp = "Enter", '\r', stamp(when)
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
		check(b.t, err)
	}
}

func stamp(at time.Time) input.TimeSinceEpoch {
	return input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6)
}

func (b *tab) clickAt(at point, when time.Time, count int64) {
	b.t.Helper()
	for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
		_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{
			Type: kind, X: at.x, Y: at.y, Button: "left", ClickCount: count, Timestamp: stamp(when),
		})
		check(b.t, err)
	}
}

func (b *tab) click(name string) {
	b.t.Helper()
	b.clickAt(b.find(name), b.nextPress(), 1)
}

// doubleClick lets the second click land on what the first has drawn, which drawn waits for.
func (b *tab) doubleClick(name string, drawn func()) {
	b.t.Helper()
	at, first := b.find(name), b.nextPress()
	b.clickAt(at, first, 1)
	drawn()
	b.clickAt(at, first.Add(secondPressAfter), 2)
}

// enterTwice is doubleClick by keyboard.
func (b *tab) enterTwice(name string, drawn func()) {
	b.t.Helper()
	b.await("probe.focus(probe.button(%s))", name)
	first := b.nextPress()
	b.enterAt(first)
	drawn()
	b.enterAt(first.Add(secondPressAfter))
}

// writesDuring counts the calls that change something, which a page starts as soon as a control is worked.
func (b *tab) writesDuring(work func()) string {
	b.t.Helper()
	b.await("(probe.writes.length = 0, true)")
	work()
	return b.read("`${probe.writes.length}`")
}
