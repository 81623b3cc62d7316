package admission

import "testing"

func TestAQuotaIsReadInCores(t *testing.T) {
	const unlimited = 8
	for text, want := range map[string]float64{"150000 100000\n": 1.5, "25000 50000\n": 0.5, "max 100000\n": unlimited, "": unlimited} {
		if got := parseQuota(text, unlimited); got != want {
			t.Errorf("%q gave %v cores, want %v", text, got, want)
		}
	}
}
