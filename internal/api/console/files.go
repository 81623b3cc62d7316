package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

//go:embed web
var web embed.FS

type file struct {
	contentType, etag string
	plain, gzipped    []byte
}

// loadFiles returns what a browser may fetch, by path.
func loadFiles() (map[string]file, error) {
	// The mime package would take these from the host, and some hosts call a script text/plain.
	contentTypes := map[string]string{
		".html": "text/html; charset=utf-8",
		".css":  "text/css; charset=utf-8",
		".js":   "text/javascript; charset=utf-8",
		".svg":  "image/svg+xml",
	}
	files := map[string]file{}
	err := fs.WalkDir(web, "web", func(name string, _ fs.DirEntry, err error) error {
		contentType, served := contentTypes[path.Ext(name)]
		if err != nil || !served {
			return err
		}
		content, err := web.ReadFile(name)
		sum := sha256.Sum256(content)
		files[Path+strings.TrimSuffix(strings.TrimPrefix(name, "web/"), "index.html")] = file{
			contentType: contentType, etag: fmt.Sprintf(`W/"%x"`, sum[:12]),
			plain: content, gzipped: fasthttp.AppendGzipBytes(nil, content),
		}
		return err
	})
	return files, err
}

func (c *Console) serveFile(ctx *fasthttp.RequestCtx, name string) error {
	header := &ctx.Response.Header
	if !ctx.IsGet() && !ctx.IsHead() {
		header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		return link.Errorf(link.MethodNotAllowed, "this path takes GET or HEAD")
	}
	if name+"/" == Path {
		header.Set(fasthttp.HeaderLocation, Path)
		ctx.SetStatusCode(fasthttp.StatusFound)
		return nil
	}
	files, err := c.files()
	if err != nil {
		return err
	}
	found, exists := files[name]
	if !exists {
		return link.Errorf(link.NotFound, "the console has no such page; it starts at %s", Path)
	}
	// Browsers ask each time, so an upgrade shows at the next reload.
	header.Set(fasthttp.HeaderCacheControl, "no-cache")
	header.Set(fasthttp.HeaderETag, found.etag)
	header.Set(fasthttp.HeaderVary, fasthttp.HeaderAcceptEncoding)
	ctx.SetContentType(found.contentType)
	switch {
	case bytes.Contains(ctx.Request.Header.Peek(fasthttp.HeaderIfNoneMatch), []byte(found.etag)):
		ctx.SetStatusCode(fasthttp.StatusNotModified)
	case ctx.Request.Header.HasAcceptEncoding("gzip"):
		header.SetContentEncoding("gzip")
		ctx.Response.SetBodyRaw(found.gzipped)
	default:
		ctx.Response.SetBodyRaw(found.plain)
	}
	return nil
}
