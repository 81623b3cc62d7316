package visitor

import (
	"fmt"
	"hash/maphash"
	"net/netip"
	"os"

	"github.com/oschwald/maxminddb-golang/v2"
)

// countryCode returns zero for anything but two letters, and for the codes that stand for no country.
func countryCode(text []byte) [2]byte {
	if len(text) != 2 {
		return [2]byte{}
	}
	code := [2]byte{text[0] &^ 0x20, text[1] &^ 0x20}
	if min(code[0], code[1]) < 'A' || max(code[0], code[1]) > 'Z' {
		return [2]byte{}
	}
	switch string(code[:]) {
	case "XX", "ZZ", "EU", "AP":
		return [2]byte{}
	}
	return code
}

// atlas finds countries in an MMDB file.
type atlas struct {
	db   *maxminddb.Reader
	seed maphash.Seed
	// records spares decoding: many networks share each record.
	records memo
}

// recordsProbed is how many networks may lack a country before a file is taken to have none.
const recordsProbed = 10_000

// openAtlas reads the whole file, since a mapped one would crash the process when it is overwritten.
func openAtlas(path string) (*atlas, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the country database: %w", err)
	}
	db, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("the country database %s is not a whole MMDB file; unpack it if it is an archive, or download it again: %w", path, err)
	}
	probed := 0
	for record := range db.Networks() {
		if err := record.Err(); err != nil {
			return nil, fmt.Errorf("the country database %s is damaged; download it again: %w", path, err)
		}
		if countryIn(record) != [2]byte{} {
			return &atlas{db: db, seed: maphash.MakeSeed()}, nil
		}
		if probed++; probed == recordsProbed {
			break
		}
	}
	return nil, fmt.Errorf("the database %s, of type %q, names no countries; use a country or city database from MaxMind, DB-IP or IPinfo", path, db.Metadata.DatabaseType)
}

func (a *atlas) country(address netip.Addr) [2]byte {
	record := a.db.Lookup(address)
	if !record.Found() {
		return [2]byte{}
	}
	hash := maphash.Comparable(a.seed, record.Offset())
	code, ok := a.records.get(hash)
	if !ok {
		code = countryIn(record)
		a.records.put(hash, code)
	}
	return code
}

// countryIn tries the layout of MaxMind and DB-IP, and then the two of IPinfo.
func countryIn(record maxminddb.Result) [2]byte {
	var code string
	if record.DecodePath(&code, "country", "iso_code") == nil && code != "" ||
		record.DecodePath(&code, "country_code") == nil && code != "" ||
		record.DecodePath(&code, "country") == nil {
		return countryCode([]byte(code))
	}
	return [2]byte{}
}
