package node_test

import (
	"bufio"
	"bytes"
	"fmt"
	"image/png"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/storage/backup"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// exchange sends raw bytes, and returns the status of the answer, or zero if there is none.
func exchange(server, request string) int {
	conn := must(net.Dial("tcp", strings.TrimPrefix(server, "http://")))
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(testbed.Patience))
	must(io.WriteString(conn, request))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode
}

func TestWhatOnlyOneProtocolHas(t *testing.T) {
	nodes := startTrio(t, func(c *node.Config) { c.CORSOrigins, c.UnknownCodeLimit = []string{"https://app.test"}, 2 })
	server := nodes[0].URL()

	t.Run("bodies", func(t *testing.T) {
		for body, want := range map[string]string{
			`{"long_url": "a.test", "custom_alias": "menu", "alias": null, "expires_at": ""}`: `"code":"menu"`,
			"\ufeff" + `{"long_url": "a.test/?a&b"}`:                                          "?a&b",
			`{"long_url": "a.test", "alias": "one1", "custom_alias": "two2"}`:                 "send one",
			`{"long_url": "a.test", "expires_at": "2032-01-01T00:00:00"}`:                     "with an offset",
			`{"url": "a.test"}`:                   `unknown field \"url\"`,
			`{"long_url": "a.test", "tags": "x"}`: "tags has a JSON string where an array belongs",
			`{"long_url": "a.test"} {}`:           "goes on after",
			"{\"long_url\": \"a.test/\xe9\"}":     "not UTF-8",
			"long_url=a.test":                     "not valid JSON",
			"":                                    "empty",
		} {
			if got := must(testbed.Call("POST", server, "/v1/links", body, "Content-Type", "multipart/form-data; boundary=x")); !strings.Contains(got.Body, want) {
				t.Errorf("%q gave %s", body, got.Body)
			}
		}
	})

	t.Run("sizes", func(t *testing.T) {
		post := func(path, key string, size int, body string) string {
			head := fmt.Sprintf("POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", path, key, size)
			if body == "" {
				return head
			}
			return head + body + strings.Repeat(" ", size-len(body))
		}
		headers := func(size int) string {
			const start, end = "GET /menu HTTP/1.1\r\nHost: x\r\nCookie: ", "\r\n\r\n"
			return start + strings.Repeat("c", size-len(start+end)) + end
		}
		for request, want := range map[string]int{
			post("/v1/links", testbed.AdminKey, link.MaxBodyBytes, `{"long_url": "a.test"}`):                        201,
			post("/v1/links", testbed.AdminKey, link.MaxBodyBytes+1, ""):                                            413,
			post("/v1/links/batch", testbed.AdminKey, link.MaxBulkBodyBytes, `{"links": [{"long_url": "a.test"}]}`): 200,
			post("/v1/links/batch", testbed.AdminKey, link.MaxBulkBodyBytes+1, ""):                                  413,
			post("/v1/links/batch", "unknown", link.MaxBodyBytes+1, ""):                                             401,
			headers(link.MaxHeaderBytes):                           302,
			headers(link.MaxHeaderBytes + 1)[:link.MaxHeaderBytes]: 431,
			"PUT /v1/links HTTP/1.1\r\nHost: x\r\n\r\n":            405,
		} {
			if got := exchange(server, request); got != want {
				t.Errorf("%.130q, of %d bytes, gave %d; want %d", request, len(request), got, want)
			}
		}
	})

	t.Run("CORS", func(t *testing.T) {
		for origin, want := range map[string]string{"https://app.test": "204 https://app.test", "https://other.test": "405 "} {
			answer := must(testbed.Send("OPTIONS", server, "/v1/links", "", "Origin", origin))
			if got := fmt.Sprint(answer.Status, " ", answer.Header.Get("Access-Control-Allow-Origin")); got != want {
				t.Errorf("%s got %q", origin, got)
			}
		}
	})

	t.Run("unknown codes", func(t *testing.T) {
		must(nodes[0].client(t).CreateLink(t.Context(), link.Draft{LongURL: "a.test", Alias: "cold"}))
		var got []int
		for _, code := range []string{"menu", "guess1", "guess2", "guess3", "cold", "menu"} {
			answer := must(testbed.Send("GET", server, "/"+code, "", "X-Forwarded-For", "203.0.113.9"))
			if got = append(got, answer.Status); (answer.Status == 429) != (answer.Header.Get("Retry-After") != "") {
				t.Errorf("%d came with %v", answer.Status, answer.Header)
			}
		}
		if fmt.Sprint(got) != "[302 404 404 429 429 302]" {
			t.Errorf("got %v", got)
		}
	})

	t.Run("QR", func(t *testing.T) {
		picture := must(png.Decode(bytes.NewReader(must(nodes[0].client(t).QRCode(t.Context(), "MENU", "png")))))
		if got := must(qrcode.NewQRCodeReader().Decode(must(gozxing.NewBinaryBitmapFromImage(picture)), nil)).GetText(); got != "https://sk.test/menu" {
			t.Errorf("the code reads as %q", got)
		}
	})

	t.Run("gRPC health and backup", func(t *testing.T) {
		conn := must(grpc.NewClient(nodes[0].GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials())))
		defer func() { _ = conn.Close() }()
		if got := must(health.NewHealthClient(conn).Check(t.Context(), &health.HealthCheckRequest{})).Status; got != health.HealthCheckResponse_SERVING {
			t.Errorf("the health is %v", got)
		}
		stream := must(skiffv1.NewAdminServiceClient(conn).Backup(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+testbed.AdminKey), &skiffv1.BackupRequest{}))
		var file []byte
		for piece, err := stream.Recv(); err == nil; piece, err = stream.Recv() {
			file = append(file, piece.Data...)
		}
		if opened, err := backup.Open(bytes.NewReader(file), int64(len(file))); err != nil || opened.Header.Links == 0 {
			t.Errorf("got %v, %v", opened, err)
		}
	})
}

func TestTheAPIMovesToItsOwnAddress(t *testing.T) {
	m := startTrio(t, func(c *node.Config) { c.APIAddr = "127.0.0.1:0" })[0]
	code := must(testbed.Create(m.APIURL(), link.Draft{LongURL: "a.test"})).Link().Code
	got := fmt.Sprint(must(testbed.Create(m.URL(), link.Draft{LongURL: "a.test"})).Status, must(testbed.Visit(m.URL(), code)).Status,
		must(testbed.Visit(m.APIURL(), code)).Status, must(testbed.Visit(m.APIURL(), "-/ready")).Status)
	if got != "404 302 404 200" {
		t.Errorf("got %s", got)
	}
}
