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

func stamp(at time.Time) input.TimeSinceEpoch { return input.TimeSinceEpoch(float64(at.UnixMicro()) / 1e6) }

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
	b.clickAt(b.find(name), time.Now(), 1)
}

// doubleClick lets the second click land on what the first has drawn, which drawn waits for.
func (b *tab) doubleClick(name string, drawn func()) {
	b.t.Helper()
	at, first := b.find(name), time.Now().Add(-secondPressAfter)
	b.clickAt(at, first, 1)
	drawn()
	b.clickAt(at, first.Add(secondPressAfter), 2)
}

// enterTwice is doubleClick by keyboard.
func (b *tab) enterTwice(name string, drawn func()) {
	b.t.Helper()
	enter := func(when time.Time) {
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
			Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: '\r', Timestamp: stamp(when),
		})
		check(b.t, err)
	}
	b.await("probe.focus(probe.button(%s)) && probe.otherKey()", name)
	first := time.Now().Add(-secondPressAfter)
	enter(first)
	drawn()
	enter(first.Add(secondPressAfter))
}

// writesDuring counts the calls that change something, which a page starts as soon as a control is worked.
func (b *tab) writesDuring(work func()) string {
	b.t.Helper()
	b.await("(probe.writes.length = 0, true)")
	work()
	return b.read("`${probe.writes.length}`")
}
