package clickrows

// Tally adds up the entries of many links, row by row.
type Tally struct {
	Life  Totals
	Days  map[uint32]Totals
	Hours map[uint32]*Sum
}

// NewTally returns an empty one.
func NewTally() *Tally { return &Tally{Days: map[uint32]Totals{}, Hours: map[uint32]*Sum{}} }

// Add adds one link's entry, whatever its position.
func (t *Tally) Add(entry Entry) {
	switch entry.Unit {
	case Life:
		t.Life = t.Life.Plus(ReadTotals(entry.Body))
	case Day:
		t.Days[entry.Number] = t.Days[entry.Number].Plus(ReadTotals(entry.Body))
	case Hourly:
		sum := t.Hours[entry.Number]
		if sum == nil {
			sum = &Sum{}
			t.Hours[entry.Number] = sum
		}
		sum.Add(entry.Body)
	}
}
