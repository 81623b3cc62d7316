// Package colors reads the colours that users give for pages and QR codes, and says how light they are.
package colors

import (
	"encoding/hex"
	"fmt"
	"image/color"
	"math"
	"strings"
)

// Parse reads #rrggbb or #rgb, with or without the #.
func Parse(text string) (_ color.RGBA, ok bool) {
	digits := strings.TrimPrefix(strings.TrimSpace(text), "#")
	if len(digits) == len("rgb") {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	rgb, err := hex.DecodeString(digits)
	if err != nil || len(rgb) != len("rgb") {
		return color.RGBA{}, false
	}
	return color.RGBA{R: rgb[0], G: rgb[1], B: rgb[2], A: 0xff}, true
}

// Hex spells a colour as #rrggbb.
func Hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// Luminance is 0 for black and 1 for white, as WCAG 2 defines it.
func Luminance(c color.RGBA) float64 {
	linear := func(channel uint8) float64 {
		value := float64(channel) / 0xff
		if value <= 0.04045 {
			return value / 12.92
		}
		return math.Pow((value+0.055)/1.055, 2.4)
	}
	return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B)
}

// Contrast is from 1 for equally light colours to 21 for black and white.
func Contrast(a, b color.RGBA) float64 {
	const flare = 0.05
	first, second := Luminance(a)+flare, Luminance(b)+flare
	return max(first, second) / min(first, second)
}
