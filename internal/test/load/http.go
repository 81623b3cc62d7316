package load

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
)

// maxAnswerBytes is several times the answer to the largest batch.
const maxAnswerBytes = 16 << 20

type server struct {
	secure bool
	// host is for the header, and address for dialling.
	host, address string
	// prefix is the path under which a proxy serves Skiff.
	prefix string
}

func parseServer(text string) (*server, error) {
	parsed, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("the server %q is not a URL such as http://127.0.0.1:8080", text)
	}
	address := net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), parsed.Scheme))
	return &server{secure: parsed.Scheme == "https", host: parsed.Host, address: address, prefix: parsed.EscapedPath()}, nil
}

func (s *server) dial() (net.Conn, error) {
	dialer := &net.Dialer{Timeout: patience}
	if s.secure {
		return (&tls.Dialer{NetDialer: dialer}).Dial("tcp", s.address)
	}
	return dialer.Dial("tcp", s.address)
}

// appendStart appends a request's first line and its Host. The path has no leading slash.
func (s *server) appendStart(buffer []byte, method string, path []byte) []byte {
	buffer = append(append(append(buffer, method...), ' '), s.prefix...)
	buffer = append(append(append(buffer, '/'), path...), " HTTP/1.1\r\nHost: "...)
	return append(append(buffer, s.host...), "\r\n"...)
}

// answer is an HTTP response. Its slices last until the next read.
type answer struct {
	status         int
	location, body []byte
	// last says that the server closes the connection.
	last bool
}

var errIncomplete = errors.New("the answer is incomplete")

// parseAnswer reads exactly one response, without allocating unless it is chunked.
func parseAnswer(data []byte) (got answer, err error) {
	const version = "HTTP/1."
	line, rest, complete := bytes.Cut(data, []byte("\n"))
	if !bytes.HasPrefix(data, []byte(version[:min(len(data), len(version))])) || complete && len(line) < len("HTTP/1.1 200") {
		return got, fmt.Errorf("the answer is not HTTP: %.40q", data)
	}
	if len(data) > maxAnswerBytes {
		return got, fmt.Errorf("the answer has more than %d bytes", maxAnswerBytes)
	}
	if complete {
		got.status, err = strconv.Atoi(string(line[9:12]))
	}
	length, chunked := 0, false
	for complete && err == nil {
		if line, rest, complete = bytes.Cut(rest, []byte("\n")); len(line) <= len("\r") {
			break
		}
		if value, ok := header(line, "location:"); ok {
			got.location = value
		} else if value, ok := header(line, "content-length:"); ok && complete {
			length, err = strconv.Atoi(string(value))
		} else if value, ok := header(line, "connection:"); ok {
			got.last = bytes.EqualFold(value, []byte("close"))
		} else if _, ok := header(line, "transfer-encoding:"); ok {
			chunked = true
		}
	}
	switch {
	case err != nil:
		return got, fmt.Errorf("the answer is not HTTP: %w", err)
	case !complete || len(rest) < length || chunked && !bytes.HasSuffix(rest, []byte("0\r\n\r\n")):
		return got, errIncomplete
	case chunked:
		if got.body, err = io.ReadAll(httputil.NewChunkedReader(bufio.NewReader(bytes.NewReader(rest)))); errors.Is(err, io.ErrUnexpectedEOF) {
			err = errIncomplete
		}
		return got, err
	case len(rest) > length:
		return got, fmt.Errorf("the answer has %d bytes beyond its Content-Length", len(rest)-length)
	}
	got.body = rest
	return got, nil
}

// header returns a line's value if it has a name, which is given in lower case and with its colon.
func header(line []byte, name string) ([]byte, bool) {
	if len(line) < len(name) || line[len(name)-1] != ':' || !bytes.EqualFold(line[:len(name)], []byte(name)) {
		return nil, false
	}
	return bytes.TrimSpace(line[len(name):]), true
}
