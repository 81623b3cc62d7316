package node

import "github.com/skifflinks/skiff/internal/observe/metrics"

// reportOverload says how near the node is to its limits, and what it has slowed or refused.
func (n *Node) reportOverload(r metrics.Report) {
	conns := n.httpServer.Stats()
	r.Gauge("http_connections", "Open HTTP connections.", float64(conns.Open))
	r.Gauge("http_connections_limit", "HTTP connections that the node's descriptors and memory allow.", float64(conns.Limit))
	r.Counter("http_connections_accepted_total", "HTTP connections that were opened.", conns.Accepted)
	r.Counter("http_connections_evicted_total", "Idle or stalled HTTP connections that were closed to make room.", conns.Evicted)
	r.Counter("http_accept_failures_total", "Times that the system could not give the node a new connection.", conns.AcceptFailures)

	admitted := n.admission.Stats()
	r.Gauge("memory_limit_bytes", "Memory that the node plans to stay within.", float64(n.budget.memory))
	r.Gauge("admission_memory_bytes", "Memory that large requests and answers have reserved.", float64(admitted.MemoryHeld))
	r.Gauge("admission_memory_limit_bytes", "Memory that they share.", float64(admitted.MemoryLimit))
	r.Gauge("admission_visitor_cores", "CPU that visitors took in the last quarter of a second.", admitted.VisitorCores)
	const paced = "Whether visitors limit other work: all work if they are this node's, and writes if they are another's."
	r.Flag("admission_paced", paced, admitted.Paced, metrics.Label{Name: "by", Value: "self"})
	r.Flag("admission_paced", paced, admitted.WritesPaced, metrics.Label{Name: "by", Value: "peer"})
	for _, counts := range admitted.Classes {
		class := metrics.Label{Name: "class", Value: counts.Class.String()}
		r.Counter("admission_delayed_total", "Requests and steps of work that had to wait.", counts.Delayed, class)
		r.Seconds("admission_wait_seconds_total", "Time that they waited.", counts.Waited, class)
		const refused = "Requests that were refused for lack of CPU or memory."
		r.Counter("admission_refused_total", refused, counts.RefusedForCPU, class, metrics.Label{Name: "lack", Value: "cpu"})
		r.Counter("admission_refused_total", refused, counts.RefusedForMemory, class, metrics.Label{Name: "lack", Value: "memory"})
	}
}
