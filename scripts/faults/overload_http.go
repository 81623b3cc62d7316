package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// redialPause keeps clients from running out of ports.
	redialPause = 20 * time.Millisecond
	// unreadAnswers is how many a client asks for and leaves unread. Socket buffers could hold a single one.
	unreadAnswers = 4
)

func post(path string, size int, body string) string {
	const format = "POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
	return fmt.Sprintf(format, path, testbed.AdminKey, size, body)
}

func get(path string) string {
	return fmt.Sprintf("GET %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", path, testbed.AdminKey)
}

func dialFlooded(target *testbed.Node) (net.Conn, error) {
	conn, err := net.Dial("tcp", target.HTTPAddr())
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(floodLength + link.ReadTimeout)) // fails only where Write does
	}
	return conn, err
}

func wasClosed(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// asking is a kind of request that clients send as fast as they are answered.
type asking struct {
	request func(serial uint64) string
	allowed []int
	// checkBody, unless it is nil, judges each answer with status 200.
	checkBody func(body []byte) error
}

func (a asking) client() floodClient {
	var serial atomic.Uint64
	return func(ctx context.Context, target *testbed.Node, seen *outcomes) error {
		for ; ctx.Err() == nil; time.Sleep(redialPause) {
			conn, err := dialFlooded(target)
			if err != nil {
				return err
			}
			err = a.converse(ctx, conn, &serial, seen)
			_ = conn.Close()
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (a asking) converse(ctx context.Context, conn net.Conn, serial *atomic.Uint64, seen *outcomes) error {
	var response fasthttp.Response
	answers, written := bufio.NewReaderSize(conn, 1024), make(chan error, 1)
	for ctx.Err() == nil {
		request, began := a.request(serial.Add(1)), time.Now()
		// A node may refuse a large request before it has read it all.
		go func() { written <- writeInPieces(conn, request) }()
		if err := response.Read(answers); err != nil {
			return fmt.Errorf("no answer: %w", err)
		}
		if !slices.Contains(a.allowed, response.StatusCode()) {
			return fmt.Errorf("got %d: %.300s", response.StatusCode(), response.Body())
		}
		if a.checkBody != nil && response.StatusCode() == http.StatusOK {
			if err := a.checkBody(response.Body()); err != nil {
				return err
			}
		}
		seen.add(outcome(strconv.Itoa(response.StatusCode())), time.Since(began))
		if response.ConnectionClose() {
			return nil
		}
		if err := <-written; err != nil {
			return err
		}
	}
	return nil
}

// writeInPieces spares each client its own copy of a request of megabytes.
func writeInPieces(conn net.Conn, request string) error {
	buffer := make([]byte, min(len(request), 64<<10))
	for request != "" {
		size, err := conn.Write(buffer[:copy(buffer, request)])
		if err != nil {
			return err
		}
		request = request[size:]
	}
	return nil
}

// stalling sends one of some unfinished requests. The node must hang up, and may do so early to make room.
func stalling(unfinished ...string) floodClient {
	var serial atomic.Uint64
	return func(_ context.Context, target *testbed.Node, seen *outcomes) error {
		conn, err := dialFlooded(target)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		began := time.Now()
		if err = writeInPieces(conn, unfinished[serial.Add(1)%uint64(len(unfinished))]); err == nil {
			_, err = io.Copy(io.Discard, conn)
		}
		if err != nil && !wasClosed(err) {
			return err
		}
		seen.add("hung up", time.Since(began))
		return nil
	}
}

// notReading asks for large answers, reads only the first status, and then holds the connection to the end of the flood.
// If it is refused, it comes again.
func notReading(request string) floodClient {
	return func(ctx context.Context, target *testbed.Node, seen *outcomes) error {
		for ; ctx.Err() == nil; time.Sleep(redialPause) {
			conn, err := dialFlooded(target)
			if err != nil {
				return err
			}
			began := time.Now()
			result, err := firstStatus(conn, strings.Repeat(request, unreadAnswers))
			if err == nil {
				seen.add(result, time.Since(began))
			}
			if result == "200" {
				<-ctx.Done()
			}
			_ = conn.Close()
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func firstStatus(conn net.Conn, requests string) (outcome, error) {
	const version = "HTTP/1.1 "
	start := make([]byte, len(version+"200"))
	_, err := io.WriteString(conn, requests)
	if err == nil {
		_, err = io.ReadFull(conn, start)
	}
	switch status := outcome(start[len(version):]); {
	case wasClosed(err):
		return closedEarly, nil
	case err != nil:
		return "", err
	case status != "200" && status != shedByHTTP:
		return "", fmt.Errorf("got %q", start)
	default:
		return status, nil
	}
}
