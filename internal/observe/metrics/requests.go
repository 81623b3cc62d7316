package metrics

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Handler is the part of a node that answers an HTTP request.
type Handler uint8

// Other is health, metrics, profiles, and requests that cannot be read or are on the wrong port.
const (
	Redirect Handler = iota
	API
	Console
	Other
	handlerCount
)

func (h Handler) String() string {
	return [handlerCount]string{"redirect", "api", "console", "other"}[h]
}

const (
	// shardCount keeps connections that are busy at the same time on different cache lines.
	shardCount = 64
	// redirectSampling is how many redirects there are for each that is timed.
	redirectSampling = 64

	// Skiff's statuses are 200 to 599, and end in less than 32.
	firstClass, classCount, statusesPerClass = 2, 4, 32
)

// shard is a whole number of cache lines.
type shard [handlerCount][classCount * statusesPerClass]atomic.Uint64

// Requests counts and times what a node answers. Counting takes no lock, reads
// no clock and allocates nothing.
type Requests struct {
	shards    *[shardCount]shard
	counted   *prometheus.Desc
	durations *prometheus.HistogramVec
	observers [handlerCount]prometheus.Observer

	calls         *prometheus.CounterVec
	callDurations prometheus.Observer
}

// NewRequests returns Requests with every count at zero.
func NewRequests() *Requests {
	r := &Requests{
		shards:  new([shardCount]shard),
		counted: prometheus.NewDesc("skiff_http_requests_total", "HTTP requests that were answered.", []string{"handler", "code"}, nil),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "skiff_request_duration_seconds", Help: "Time from a read request to a ready answer. One redirect in 64 is timed.",
			Buckets: []float64{.000005, .000025, .0001, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5},
		}, []string{"handler"}),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "skiff_grpc_requests_total", Help: "gRPC calls that were answered."}, []string{"code"}),
	}
	for handler := range handlerCount {
		r.observers[handler] = r.durations.WithLabelValues(handler.String())
	}
	r.callDurations = r.durations.WithLabelValues("grpc")
	for _, code := range []codes.Code{codes.OK, codes.Unavailable, codes.Internal} {
		r.calls.WithLabelValues(code.String())
	}
	return r
}

// Times reports whether to time a request.
func (h Handler) Times() bool {
	return h != Redirect || rand.Uint32()%redirectSampling == 0 //nolint:gosec // A sample need not be secret.
}

// Count counts an answer. A status that has no place counts as the first of its class, as HTTP has it.
func (r *Requests) Count(handler Handler, connection uint64, status int) {
	class, rest := min(uint(status)/100-firstClass, classCount-1), uint(status)%100
	if rest >= statusesPerClass {
		rest = 0
	}
	r.shards[connection%shardCount][handler][class*statusesPerClass+rest].Add(1)
}

// Observe records how long an answer took.
func (r *Requests) Observe(handler Handler, took time.Duration) {
	r.observers[handler].Observe(took.Seconds())
}

// GRPC returns the options with which a server counts calls, other than health checks and reflection.
// The server must register every method as a stream, so that a call counts even if its message is never read.
func (r *Requests) GRPC() []grpc.ServerOption {
	count := func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		if !strings.HasPrefix(info.FullMethod, "/skiff.") {
			return handle(server, stream)
		}
		timed := &timedStream{ServerStream: stream, start: time.Now()}
		err := handle(server, timed)
		timed.stop()
		r.calls.WithLabelValues(status.Code(err).String()).Inc()
		r.callDurations.Observe(timed.took.Seconds())
		return err
	}
	return []grpc.ServerOption{grpc.ChainStreamInterceptor(count)}
}

// timedStream stops its clock at the first answer, so that a client which reads slowly does not make the node look slow.
type timedStream struct {
	grpc.ServerStream
	start time.Time
	took  time.Duration
}

func (s *timedStream) SendMsg(message any) error {
	s.stop()
	return s.ServerStream.SendMsg(message)
}

func (s *timedStream) stop() {
	if s.took == 0 {
		s.took = time.Since(s.start)
	}
}

// collect also reports some statuses before they occur, since rate() misses the first count of a new series.
func (r *Requests) collect(to chan<- prometheus.Metric) {
	awaited := [handlerCount][]int{Redirect: {302, 404, 410, 429, 500, 503}, API: {200, 201, 500, 503}}
	for handler := range handlerCount {
		for place := range classCount * statusesPerClass {
			var total uint64
			for i := range r.shards {
				total += r.shards[i][handler][place].Load()
			}
			if status := (firstClass+place/statusesPerClass)*100 + place%statusesPerClass; total > 0 || slices.Contains(awaited[handler], status) {
				to <- prometheus.MustNewConstMetric(r.counted, prometheus.CounterValue, float64(total), handler.String(), strconv.Itoa(status))
			}
		}
	}
	r.durations.Collect(to)
	r.calls.Collect(to)
}
