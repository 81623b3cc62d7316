// Package pull pages through the API of a running shortener, and writes what it finds as one file for the importer.
package pull

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
)

// Products are those that can be pulled from.
var Products = []string{"shlink", "kutt"}

// Server is a running shortener.
type Server struct {
	// Product is one of Products.
	Product string
	// URL is where its API is, with or without the API's own path.
	URL, Key string
	// Warn is told of links that may be missing, and Progress how many have been read.
	Warn     func(string)
	Progress func(done, total int)
}

// item is one link, with its members as the server spelled them.
type item map[string]json.RawMessage

// product is an API that lists links in numbered pages.
type product interface {
	// sweeps are ways through all the pages. Each calls found for every page, with the number of links on all of them.
	sweeps() []sweep
	// identify returns what no other link has.
	identify(item) string
	// complete adds what the list leaves out.
	complete(context.Context, item) error
}

type sweep func(ctx context.Context, found func(items []item, total int) error) error

// Write writes every link once, as JSON.
//
// Numbered pages shift when a link is made or deleted meanwhile, and where their order has ties. So it counts the links that
// it has, and goes through the pages again in another order if some are missing.
func (s Server) Write(ctx context.Context, to io.Writer) error {
	from, err := s.connect(ctx)
	if err != nil {
		return err
	}
	file := bufio.NewWriter(to)
	separator := "[\n"
	seen, expected := map[[sha256.Size]byte]bool{}, 0
	found := func(items []item, total int) error {
		expected = total
		for _, next := range items {
			id := sha256.Sum256([]byte(from.identify(next)))
			if seen[id] {
				continue
			}
			seen[id] = true
			if err := from.complete(ctx, next); err != nil {
				return err
			}
			encoded, _ := json.Marshal(next) // it has been decoded
			if _, err := file.WriteString(separator + string(encoded)); err != nil {
				return err
			}
			separator = ",\n"
		}
		s.Progress(len(seen), total)
		return nil
	}
	for _, through := range from.sweeps() {
		if err := through(ctx, found); err != nil {
			return err
		}
		if len(seen) >= expected {
			break
		}
	}
	if len(seen) < expected {
		s.Warn(fmt.Sprintf("The server counts %d links, and its pages had %d. Import again to get the rest.", expected, len(seen)))
	}
	if len(seen) == 0 {
		_, _ = file.WriteString(separator) // Flush reports an error
	}
	_, _ = file.WriteString("\n]\n")
	return file.Flush()
}

func (s Server) connect(ctx context.Context) (product, error) {
	address := s.URL
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%.80q is not the address of a server, such as https://s.example", s.URL)
	}
	base.Path = apiPath.ReplaceAllString(base.Path, "")
	if strings.EqualFold(s.Product, "kutt") {
		return newKutt(ctx, api{base.JoinPath("api", "v2"), s.Key}, s.Warn)
	}
	return newShlink(ctx, api{base.JoinPath("rest", "v3"), s.Key})
}

var apiPath = regexp.MustCompile(`/(rest|api)(/v\d(/.*)?)?/?$`)
