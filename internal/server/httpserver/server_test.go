package httpserver

import (
	"net"
	"sync"
	"testing"
)

func TestIdleVisitorsMakeRoomForNewOnesAndAProxyStays(t *testing.T) {
	const limit, visitors = 20, 200
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure, func(c *Config) { c.MaxConns = limit })
		proxy, first := server.dial().visit().visit(), server.dial().visit()
		for range visitors {
			server.dial().visit()
			if open := server.Stats().Open; open > limit {
				t.Fatalf("%d connections are open", open)
			}
		}
		first.expectEnd()
		proxy.visit()
		if evicted := server.Stats().Evicted; evicted < visitors-limit {
			t.Errorf("%d evictions were counted", evicted)
		}
	})
}

func TestAVisitorGetsPastAPortFullOfOthers(t *testing.T) {
	const limit = 8
	for name, occupy := range map[string]func(*client){
		"silent":    func(*client) {},
		"stalled":   func(c *client) { c.send("GET /quick HT") },
		"reused":    func(c *client) { c.visit().send(get("/quick")) },
		"lingering": func(c *client) { c.send(post("/slow", 9, "")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t, false, func(c *Config) { c.MaxConns = limit })
			for range limit {
				occupy(server.dial())
			}
			server.dial().visit()
		})
	}
}

func TestARequestUnderWayIsNeverEvicted(t *testing.T) {
	const limit = 4
	server := start(t, false, func(c *Config) { c.MaxConns = limit })
	var busy []*client
	for range limit {
		busy = append(busy, server.dial().send(get("/hold")))
		<-server.site.held
	}
	waiting := server.dial().send(get("/quick"))
	close(server.site.release)
	for _, c := range busy {
		c.expect("200")
	}
	waiting.expect("200 /quick")
}

func TestTheLongestStallEndsFirst(t *testing.T) {
	const limit = 4
	server := start(t, false, func(c *Config) { c.MaxStalled = limit })
	var stalled []*client
	for i := range int64(limit) {
		stalled = append(stalled, server.dial().send("GET /quick HT"))
		server.await("stalled", &server.stalled, i+1)
	}
	latest := server.dial().send("GET /quick HT")
	stalled[0].expectEnd()
	for _, c := range append(stalled[1:], latest) {
		c.send("TP/1.1\r\nHost: x\r\n\r\n").expect("200 /quick")
	}
}

func TestWithEveryWorkerBusyTheLoopStillAnswers(t *testing.T) {
	server := start(t, false, func(c *Config) { c.MaxActive = 1 })
	busy := server.dial().send(get("/hold"))
	<-server.site.held
	server.dial().send(get("/slow")).expect("503").expectEnd()
	server.dial().visit()
	close(server.site.release)
	busy.expect("200")
}

func TestShutdownFinishesWhatIsUnderWay(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure)
		idle, busy := server.dial().visit(), server.dial().send(get("/hold"))
		<-server.site.held
		var stopping sync.WaitGroup
		stopping.Go(server.shutdown)
		idle.expectEnd()
		if conn, err := net.Dial("tcp", server.address); err == nil {
			_ = conn.Close()
			t.Error("the port still accepts")
		}
		close(server.site.release)
		busy.expect("200").expectEnd()
		stopping.Wait()
	})
}
