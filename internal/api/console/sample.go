package console

import (
	"context"
	"net/url"
	"regexp"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/redirect"
)

const (
	samplePath = Path + "sample"
	// samplePolicy is that of a visitor's page, which only the console may frame and whose form leads nowhere.
	samplePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'; form-action 'none'; frame-ancestors 'self'"
)

var hexColor = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)

// serveSample shows a visitor's page under a name and a colour that need not have been saved. Only an admin
// gets it, so that nobody can send others to a page of this host under a name of their choosing.
func (c *Console) serveSample(http *fasthttp.RequestCtx) error {
	ctx, cancel := context.WithTimeout(context.Background(), link.RequestTimeout)
	defer cancel()
	if _, err := c.sessions.Authorize(ctx, authorizationOf(&http.Request), service.ReadCluster); err != nil {
		return err
	}
	query := func(name string) string { return string(http.QueryArgs().Peek(name)) }
	brand := &redirect.Brand{Name: query("name"), Color: hexColor.FindString(query("color"))}
	if domain := query("logo_of"); domain != "" {
		account := url.Values{"acting_in": {query("acting_in")}}
		brand.Logo = apiMount + "/v1/domains/" + url.PathEscape(domain) + "/files/" + link.LogoFile + "?" + account.Encode()
	}
	page := redirect.SamplePage(brand, query("page"))
	if page == nil {
		return link.Errorf(link.NotFound, "there is no sample of such a page")
	}
	http.SetContentType("text/html; charset=utf-8")
	http.Response.Header.Set(fasthttp.HeaderCacheControl, rest.Uncached)
	http.Response.Header.Set(fasthttp.HeaderContentSecurityPolicy, samplePolicy)
	http.SetBody(page)
	return nil
}
