package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/skifflinks/skiff/internal/transfer/textfile"
)

// fillFlags gives each flag that was not set its value from the environment,
// or failing that from the file that the config flag names.
func fillFlags(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "SKIFF_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && flag.Name != "help" && err == nil {
			if err = flags.Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	path := flags.Lookup("config").Value.String()
	if err != nil || path == "" {
		return err
	}
	text, err := textfile.Read(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	if err := applyConfig(flags, text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func applyConfig(flags *pflag.FlagSet, text string) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].ShortTag() != "!!null") {
		return errors.New("it holds more than one YAML document; remove the --- between them")
	}
	settings := document.Content[0]
	if settings.Kind != yaml.MappingNode && settings.ShortTag() != "!!null" {
		return fmt.Errorf("line %d: write each setting as name: value, such as data-dir: /var/lib/skiff", settings.Line)
	}
	seen := map[string]bool{}
	for i := 0; i < len(settings.Content); i += 2 {
		key := settings.Content[i]
		name := strings.ReplaceAll(strings.ToLower(key.Value), "_", "-")
		flag := flags.Lookup(name)
		switch {
		case flag == nil && flags.Lookup(name+"-file") != nil:
			return fmt.Errorf("line %d: a secret does not belong in this file; put it in one of its own, and set %s-file", key.Line, name)
		case flag == nil || name == "config" || name == "help":
			return fmt.Errorf("line %d: there is no setting %q", key.Line, key.Value)
		case seen[name]:
			return fmt.Errorf("line %d: %s is set twice", key.Line, name)
		}
		seen[name] = true
		value, err := flagValue(settings.Content[i+1], flag)
		if err == nil && value != "" && !flag.Changed {
			err = flags.Set(name, value)
		}
		if err != nil {
			return fmt.Errorf("line %d: %s: %w", key.Line, name, err)
		}
	}
	return nil
}

// flagValue writes a YAML value as it would stand on the command line.
func flagValue(value *yaml.Node, flag *pflag.Flag) (string, error) {
	_, isList := flag.Value.(*listValue)
	var items []string
	var text string
	var on bool
	switch {
	case flag.Value.Type() == "bool" && value.Decode(&on) == nil:
		return fmt.Sprint(on), nil
	case value.Decode(&text) == nil:
		return text, nil
	case isList && value.Decode(&items) == nil:
		return strings.Join(items, ","), nil
	default:
		return "", errors.New("it takes a single value")
	}
}

// listValue is a flag whose items are separated by commas, and which may be repeated.
type listValue struct {
	items *[]string
	// paths may have spaces inside.
	paths bool
	set   bool
}

func (v *listValue) String() string { return strings.Join(*v.items, ",") }
func (*listValue) Type() string     { return "list" }

func (v *listValue) Set(text string) error {
	if !v.set {
		*v.items, v.set = nil, true
	}
	if !v.paths {
		*v.items = append(*v.items, splitList(text)...)
		return nil
	}
	for path := range strings.SplitSeq(text, ",") {
		if path = strings.TrimSpace(path); path != "" {
			*v.items = append(*v.items, path)
		}
	}
	return nil
}

// sizeValue is a flag in bytes that is written with a unit.
type sizeValue uint64

func (v *sizeValue) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(*v)), " ", "") }
func (*sizeValue) Type() string     { return "size" }

func (v *sizeValue) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	// The parser drops commas, and would read 1,5GiB as fifteen.
	if err != nil || strings.Contains(text, ",") || size > 1<<50 {
		return errors.New("write a size such as 256MiB or 1.5GiB")
	}
	*v = sizeValue(size)
	return nil
}
