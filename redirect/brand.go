package redirect

import (
	"sync"

	"github.com/skifflinks/skiff/internal/colors"
)

// Brand is what a domain's pages show of its owner. It must not be changed or copied once a Site has it.
type Brand struct {
	// Name may be "", and so may Color, which is otherwise #rrggbb.
	Name, Color string
	// Logo is the path of the logo, from the root of the host, or "".
	Logo string

	render sync.Once
	pages  *pages
}

// pagesOf renders a brand's pages when its first visitor needs one.
func (h *Handler) pagesOf(domain *Domain) *pages {
	brand := domain.Brand
	if brand == nil {
		return h.pages
	}
	brand.render.Do(func() { brand.pages = renderPages(h.pages.layout, brand) })
	return brand.pages
}

// textColor returns black or white, whichever reads better on Color.
func (b *Brand) textColor() string {
	const balanced = 0.179 // the luminance that has the same contrast with both
	if parsed, _ := colors.Parse(b.Color); colors.Luminance(parsed) > balanced {
		return "#000"
	}
	return "#fff"
}
