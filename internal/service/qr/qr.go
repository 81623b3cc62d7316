// Package qr draws QR codes.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	qrcode "github.com/yeqown/go-qrcode/v2"
)

const (
	// margin is the quiet zone that the standard asks for, in modules.
	margin          = 4
	pixelsPerModule = 16
	// MaxBytes is what the largest code holds at this level of error correction.
	MaxBytes = 1663
)

// modules is a code's dark squares, by row.
type modules [][]bool

func (m *modules) Write(matrix qrcode.Matrix) error {
	*m = matrix.Bitmap()
	return nil
}

func (*modules) Close() error { return nil }

func encode(text string) (m modules, err error) {
	// A quarter of the code may be lost, as happens to posters.
	code, err := qrcode.NewWith(text, qrcode.WithErrorCorrectionLevel(qrcode.ErrorCorrectionQuart))
	if err != nil {
		return nil, err
	}
	err = code.Save(&m)
	return m, err
}

// PNG draws text as a black and white image.
func PNG(text string) ([]byte, error) {
	m, err := encode(text)
	if err != nil {
		return nil, err
	}
	side := (len(m) + 2*margin) * pixelsPerModule
	picture := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.White, color.Black})
	for y := range len(m) * pixelsPerModule {
		for x := range len(m) * pixelsPerModule {
			if m[y/pixelsPerModule][x/pixelsPerModule] {
				picture.SetColorIndex(x+margin*pixelsPerModule, y+margin*pixelsPerModule, 1)
			}
		}
	}
	var file bytes.Buffer
	err = png.Encode(&file, picture)
	return file.Bytes(), err
}

// SVG draws text as an image that scales.
func SVG(text string) ([]byte, error) {
	m, err := encode(text)
	file := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[1]d" shape-rendering="crispEdges">`+
		`<rect width="%[1]d" height="%[1]d" fill="#fff"/><path d="`, len(m)+2*margin)
	for y, row := range m {
		for x, dark := range row {
			if dark {
				file = fmt.Appendf(file, "M%d %dh1v1h-1z", x+margin, y+margin)
			}
		}
	}
	return append(file, "\"/></svg>\n"...), err
}
