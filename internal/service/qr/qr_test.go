package qr

import (
	"bytes"
	"image/color"
	"image/png"
	"strings"
	"testing"

	qrcode "github.com/yeqown/go-qrcode/v2"

	"github.com/skifflinks/skiff/link"
)

func draw(t *testing.T, options link.QROptions, text string) ([]byte, error) {
	t.Helper()
	style, err := NewStyle(options)
	if err != nil {
		t.Fatal(err)
	}
	image, _, err := style.Draw(text)
	return image, err
}

func TestEachLevelHoldsWhatItSaysAndNoMore(t *testing.T) {
	for name, level := range levels {
		if _, err := draw(t, link.QROptions{Format: "svg", Level: name}, strings.Repeat("a", level.maxBytes)); err != nil {
			t.Errorf("%s: the limit gave %v", name, err)
		}
		if _, err := qrcode.NewWith(strings.Repeat("a", level.maxBytes+1), level.option); err == nil {
			t.Errorf("%s: a byte more fits too", name)
		}
	}
}

// The shortest texts have 21 modules. The top left one is the corner of a dark finder pattern.
func TestAPNGHasItsSizeMarginAndColours(t *testing.T) {
	teal, black, white := color.RGBA{0x0a, 0x74, 0x80, 0xff}, color.RGBA{A: 0xff}, color.RGBA{0xff, 0xff, 0xff, 0xff}
	for _, c := range []struct {
		options      link.QROptions
		side, corner int
		dark, light  color.RGBA
	}{
		{link.QROptions{}, 29 * 16, 4 * 16, black, white},
		{link.QROptions{Size: 300}, 300, 45, black, white},
		{link.QROptions{Size: 230, Margin: new(1), Color: "#0A7480", Background: "Transparent"}, 230, 10, teal, color.RGBA{}},
	} {
		file, err := draw(t, c.options, "a")
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		if got := picture.Bounds().Size(); got.X != c.side || got.Y != c.side {
			t.Errorf("%+v: the size is %v, want %d", c.options, got, c.side)
		}
		if got := color.RGBAModel.Convert(picture.At(c.corner, c.corner)); got != c.dark {
			t.Errorf("%+v: the first module is %v, want %v", c.options, got, c.dark)
		}
		if got := color.RGBAModel.Convert(picture.At(c.corner-1, c.corner-1)); got != c.light {
			t.Errorf("%+v: the margin is %v, want %v", c.options, got, c.light)
		}
	}
}

func TestAnSVGHasItsSizeMarginAndColours(t *testing.T) {
	file, err := draw(t, link.QROptions{Format: "svg", Size: 200, Margin: new(0), Color: "00f", Background: "ffe"}, "a")
	for _, want := range []string{`viewBox="0 0 21 21"`, `width="200"`, `fill="#ffffee"`, `fill="#0000ff" d="M0 0h1`} {
		if err != nil || !bytes.Contains(file, []byte(want)) {
			t.Errorf("%.250s lacks %s (%v)", file, want, err)
		}
	}
}
