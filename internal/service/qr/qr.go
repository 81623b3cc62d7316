// Package qr draws QR codes.
package qr

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"

	qrcode "github.com/yeqown/go-qrcode/v2"

	"github.com/skifflinks/skiff/internal/colors"
	"github.com/skifflinks/skiff/link"
)

const (
	// standardMargin is the quiet zone that the standard asks for, in modules.
	standardMargin  = 4
	pixelsPerModule = 16
	// minContrast is what WCAG asks of graphics. Cameras fail on less, and a poster cannot be recalled.
	minContrast = 3
)

// level is one of error correction, with the bytes that the largest code then holds.
type level struct {
	option   qrcode.EncodeOption
	maxBytes int
}

var levels = map[string]level{
	"L": {qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionLow), 2953},
	"M": {qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionMedium), 2331},
	"Q": {qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionQuart), 1663},
	"H": {qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionHighest), 1273},
}

// Style is checked options.
type Style struct {
	isSVG bool
	// size is zero for the natural one.
	size, margin int
	level        level
	// A transparent background is the zero value.
	color, background color.RGBA
}

// NewStyle refuses options that are not known, or that would give a code which cannot be scanned.
func NewStyle(options link.QROptions) (Style, error) {
	// By default a quarter of the code may be lost, as happens to posters.
	level, isLevel := levels[strings.ToUpper(cmp.Or(options.Level, "Q"))]
	foreground, isColor := colors.Parse(cmp.Or(options.Color, "#000"))
	background, isOpaque := colors.Parse(cmp.Or(options.Background, "#fff"))
	style := Style{
		isSVG: options.Format == "svg", size: options.Size, margin: *cmp.Or(options.Margin, new(standardMargin)),
		level: level, color: foreground, background: background,
	}
	switch {
	case !style.isSVG && options.Format != "" && options.Format != "png":
		return style, invalid("the format %.20q is not known; use png or svg", options.Format)
	case style.size < 0 || style.size > link.MaxQRPixels:
		return style, invalid("size is %d; use up to %d pixels", style.size, link.MaxQRPixels)
	case style.margin < 0 || style.margin > link.MaxQRMargin:
		return style, invalid("margin is %d; use 0 to %d modules", style.margin, link.MaxQRMargin)
	case !isLevel:
		return style, invalid("the level %.20q is not known; use L, M, Q or H", options.Level)
	case !isColor:
		return style, invalid("the color %.20q is not one such as #0a7480", options.Color)
	case !isOpaque && !strings.EqualFold(options.Background, "transparent"):
		return style, invalid("the background %.20q is not transparent, or a colour such as #ffffff", options.Background)
	case isOpaque && colors.Contrast(foreground, background) < minContrast:
		return style, invalid("%s on %s has too little contrast to be scanned; choose a darker and a lighter colour",
			colors.Hex(foreground), colors.Hex(background))
	default:
		return style, nil
	}
}

func invalid(format string, args ...any) error {
	return link.Errorf(link.InvalidRequest, format, args...)
}

// modules is a code's dark squares, by row.
type modules [][]bool

func (m *modules) Write(matrix qrcode.Matrix) error {
	*m = matrix.Bitmap()
	return nil
}

func (*modules) Close() error { return nil }

// Draw returns the image of a short URL.
func (s Style) Draw(shortURL string) (image []byte, contentType string, err error) {
	if len(shortURL) > s.level.maxBytes {
		return nil, "", invalid("the short URL has %d bytes, and a QR code holds %d; make a link with a shorter code",
			len(shortURL), s.level.maxBytes)
	}
	code, err := qrcode.NewWith(shortURL, s.level.option)
	if err != nil {
		return nil, "", err
	}
	var m modules
	if err := code.Save(&m); err != nil {
		return nil, "", err
	}
	if s.isSVG {
		return s.svg(m), "image/svg+xml", nil
	}
	image, err = s.png(m)
	return image, "image/png", err
}

// png gives every module the same whole number of pixels. What is left of the size widens the margin.
func (s Style) png(m modules) ([]byte, error) {
	across := len(m) + 2*s.margin
	side := cmp.Or(s.size, across*pixelsPerModule)
	scale := side / across
	if scale == 0 {
		return nil, invalid("size is %d, and this code needs at least %d pixels", side, across)
	}
	picture := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{s.background, s.color})
	offset := (side - len(m)*scale) / 2
	for y := range len(m) * scale {
		for x := range len(m) * scale {
			if m[y/scale][x/scale] {
				picture.SetColorIndex(x+offset, y+offset, 1)
			}
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	return file.Bytes(), err
}

func (s Style) svg(m modules) []byte {
	across := len(m) + 2*s.margin
	file := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[1]d" shape-rendering="crispEdges"`, across)
	if s.size != 0 {
		file = fmt.Appendf(file, ` width="%[1]d" height="%[1]d"`, s.size)
	}
	file = append(file, '>')
	if s.background.A != 0 {
		file = fmt.Appendf(file, `<rect width="%[1]d" height="%[1]d" fill="%s"/>`, across, colors.Hex(s.background))
	}
	file = fmt.Appendf(file, `<path fill="%s" d="`, colors.Hex(s.color))
	for y, row := range m {
		for x, dark := range row {
			if dark {
				file = fmt.Appendf(file, "M%d %dh1v1h-1z", x+s.margin, y+s.margin)
			}
		}
	}
	return append(file, "\"/></svg>\n"...)
}
