package load

import (
	"context"
	"fmt"
	"time"
)

// arrivalsAtOnce bounds the visitors that a late generator starts before it reads answers again.
const arrivalsAtOnce = 64

// Crowd sends new visitors to a plain HTTP server on loopback. Each closes its connection only after the server has,
// or when all have been answered. What the server does wrong is in the result, and is not an error.
func Crowd(ctx context.Context, serverURL string, work Work, plan CrowdPlan) (CrowdResult, error) {
	v, err := newVisitors(serverURL, work, plan.Patience)
	if err != nil {
		return CrowdResult{}, err
	}
	defer v.close()
	v.stay = true
	due := func(serial int) time.Duration {
		return time.Duration(float64(serial) / plan.Rate * float64(time.Second))
	}
	more := func() bool { return v.arrived < plan.Visitors && !v.workDone }
	for more() || v.waiting > 0 {
		if ctx.Err() != nil {
			return v.result(), context.Cause(ctx)
		}
		for range arrivalsAtOnce {
			if !more() || due(v.arrived) > v.now() {
				break
			}
			if err := v.arrive(due(v.arrived)); err != nil {
				return v.result(), err
			}
		}
		wait := longestWait
		if more() {
			wait = min(wait, due(v.arrived)-v.now())
		}
		if err := v.receive(wait); err != nil {
			return v.result(), err
		}
	}
	return v.result(), nil
}

// FirstVisits has each client of the plan connect to a plain HTTP server on loopback, send one request, read the
// answer and close, again and again. It uses only the plan's Clients and Duration. The first failure ends it.
func FirstVisits(ctx context.Context, serverURL string, work Work, plan Plan) (Result, error) {
	v, err := newVisitors(serverURL, work, patience)
	if err != nil {
		return Result{}, err
	}
	defer v.close()
	more := func() bool {
		timeLeft := plan.Duration == 0 || v.now() < plan.Duration
		return timeLeft && ctx.Err() == nil && !v.workDone && v.firstRefusal == nil
	}
	for more() || v.waiting > 0 {
		for v.waiting < plan.Clients && more() {
			if err := v.arrive(v.now()); err != nil {
				return v.result().Result, err
			}
		}
		if err := v.receive(longestWait); err != nil {
			return v.result().Result, err
		}
	}
	if v.firstRefusal != nil {
		err = fmt.Errorf("%s: %w", v.to.host, v.firstRefusal)
	}
	return v.result().Result, err
}
