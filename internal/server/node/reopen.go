package node

// ReopenAccessLog makes the access log's file anew after a rotation, and logs how that went.
// The node serves on whatever the result, and also if it has no access log.
func (n *Node) ReopenAccessLog() {
	if n.access == nil {
		n.log.Info("there is no access log to reopen")
		return
	}
	if err := n.access.Reopen(); err != nil {
		n.log.Warn("cannot reopen the access log, so its lines are dropped until it can be written", "error", err)
		return
	}
	n.log.Info("reopened the access log")
}
