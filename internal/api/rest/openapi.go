package rest

import (
	_ "embed"

	"github.com/valyala/fasthttp"
	"go.yaml.in/yaml/v3"
)

const openAPIPath = "/-/openapi.json"

//go:embed openapi.yaml
var openAPISource []byte

func serveOpenAPI(http *fasthttp.RequestCtx, document func() (any, error)) error {
	decoded, err := document()
	if err != nil {
		return err
	}
	return SendJSON(http, fasthttp.StatusOK, decoded)
}

// decodeOpenAPI needs no types, since the document is only passed on.
func decodeOpenAPI() (document any, err error) {
	err = yaml.Unmarshal(openAPISource, &document)
	return document, err
}
