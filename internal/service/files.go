package service

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

var wellKnownName = regexp.MustCompile(`^\.well-known(/[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}){1,2}$`)

// PutDomainFile stores a file that a domain serves, and returns the domain.
func (s *Service) PutDomainFile(
	ctx context.Context, caller Caller, domain, name string, content []byte,
) (link.Domain, link.Unconfirmed, error) {
	name = strings.TrimPrefix(name, "/")
	file, err := newFile(name, content)
	if err := cmp.Or(caller.may(ManageCluster, theCluster), err); err != nil {
		return link.Domain{}, nil, err
	}
	command := &pb.ChangeFile{Host: canonicalHost(domain), Name: name, File: file}
	return s.presentChangedDomain(s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeFile{ChangeFile: command}}))
}

// DeleteDomainFile removes a file of a domain.
func (s *Service) DeleteDomainFile(ctx context.Context, caller Caller, domain, name string) (link.Unconfirmed, error) {
	if err := caller.may(ManageCluster, theCluster); err != nil {
		return nil, err
	}
	command := &pb.ChangeFile{Host: canonicalHost(domain), Name: strings.ToValidUTF8(strings.TrimPrefix(name, "/"), "?")}
	_, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeFile{ChangeFile: command}})
	return unconfirmed, err
}

// DomainFile returns a file of a domain.
func (s *Service) DomainFile(ctx context.Context, caller Caller, domain, name string) (content []byte, contentType string, err error) {
	err = s.readAsAdmin(ctx, caller, func(cat *catalog, view *store.View) error {
		number, exists := cat.settings.DomainWith(canonicalHost(domain))
		if !exists {
			return pb.NoSuchDomain(domain)
		}
		file := view.File(number, strings.TrimPrefix(name, "/"))
		if file == nil {
			return pb.NoSuchFile(name)
		}
		content, contentType = file.Content, file.ContentType
		return nil
	})
	return content, contentType, err
}

// newFile chooses the content type itself, so that no file is ever a page on the domain.
func newFile(name string, content []byte) (*pb.File, error) {
	isImage := name == link.LogoFile || name == "favicon.ico"
	switch {
	case !isImage && name != "robots.txt" && !wellKnownName.MatchString(name):
		return nil, link.Errorf(link.InvalidRequest, "a domain cannot have the file %.100q; "+
			"use logo, favicon.ico, robots.txt, or a name such as .well-known/assetlinks.json", name)
	case len(content) == 0:
		return nil, link.Errorf(link.InvalidRequest, "the file is empty; send its content, or remove it")
	case len(content) > link.MaxDomainFileBytes:
		return nil, link.Errorf(link.TooLarge, "the file has %d bytes; the limit is %d", len(content), link.MaxDomainFileBytes)
	case isImage:
		return newImage(name, content)
	}
	// Editors add byte order marks, and save as UTF-16. Apple's and Google's readers take neither.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	isJSON := strings.HasSuffix(name, ".json") || name == pb.WellKnown+"apple-app-site-association"
	switch {
	case err != nil || !utf8.Valid(text) || len(text) == 0:
		return nil, link.Errorf(link.InvalidRequest, "%s is not text in UTF-8; save it in that encoding", name)
	case !isJSON:
		return &pb.File{Content: text, ContentType: "text/plain; charset=utf-8"}, nil
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, link.Errorf(link.InvalidRequest, "%s is not valid JSON (%v), so phones would ignore it", name, err)
	}
	return &pb.File{Content: text, ContentType: "application/json"}, nil
}

func newImage(name string, content []byte) (*pb.File, error) {
	if contentType := http.DetectContentType(content); strings.HasPrefix(contentType, "image/") {
		return &pb.File{Content: content, ContentType: contentType}, nil
	}
	var svg struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
	}
	if xml.Unmarshal(content, &svg) != nil {
		return nil, link.Errorf(link.InvalidRequest, "%s is not an image that browsers show; send a PNG, SVG, JPEG, WebP, GIF or ICO file", name)
	}
	return &pb.File{Content: content, ContentType: "image/svg+xml"}, nil
}
