package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skifflinks/skiff/link"
)

// ParseRules reads rules as the API has them: a JSON array, or one rule. The cluster checks what they say.
func ParseRules(text string) (rules []link.Rule, err error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		text = "[" + text + "]"
	}
	if strings.ContainsRune(text, utf8.RuneError) || !utf8.ValidString(text) {
		return nil, errors.New("it has a damaged character; save the file as UTF-8")
	}
	// Unmarshal refuses what follows the array, and only a decoder can refuse an unknown field.
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%w)", err)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&rules)
	return rules, err
}
