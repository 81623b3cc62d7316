package link

// QROptions say how a QR code is drawn. The zero value gives a black and white PNG.
type QROptions struct {
	// Format is "png" or "svg".
	Format string
	// Size is the width and the height in pixels. With zero a PNG has 16 for each module, and an SVG takes any size.
	Size int
	// Margin is the blank border, in modules. With nil it is 4, as the standard asks.
	Margin *int
	// Color and Background are #rrggbb or #rgb, with or without the #. Background may also be "transparent".
	Color, Background string
	// Level is L, M, Q or H: 7, 15, 25 or 30 percent of the code may be lost. With "" it is Q.
	Level string
}
