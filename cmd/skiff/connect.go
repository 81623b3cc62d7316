package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/transfer/textfile"
)

// remote completes a command that calls a cluster.
func remote(command *cobra.Command, run func(*cobra.Command, *client.Client, []string) error) *cobra.Command {
	command.Flags().String("server", "", "URLs of nodes, comma-separated, tried in turn (SKIFF_SERVER); the key is SKIFF_API_KEY")
	command.Flags().String("data-dir", "", "a node's data directory on this host, to find the node and its admin key (SKIFF_DATA_DIR)")
	addJSONFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		servers, key, err := findCluster(command)
		if err != nil {
			return err
		}
		cluster, err := client.New(servers, key)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return failed(run(command, cluster, args))
	}
	return command
}

func setting(command *cobra.Command, flag, variable string) string {
	return cmp.Or(command.Flag(flag).Value.String(), os.Getenv(variable))
}

// namedDataDir returns the data directory that a remote command was given, or "".
func namedDataDir(command *cobra.Command) string {
	return setting(command, "data-dir", "SKIFF_DATA_DIR")
}

// findCluster returns the nodes that a remote command is to call, and its key.
func findCluster(command *cobra.Command) (servers []string, key string, err error) {
	dataDir := namedDataDir(command)
	localServers, localKey := findLocalNodes(dataDir)
	servers, key = splitList(setting(command, "server", "SKIFF_SERVER")), os.Getenv("SKIFF_API_KEY")
	if len(servers) == 0 {
		servers = localServers
	}
	// A key that was merely lying about goes only to the nodes that it was found with.
	isForeign := func(server string) bool { return !slices.Contains(localServers, strings.TrimRight(server, "/")) }
	if key == "" && (dataDir != "" || !slices.ContainsFunc(servers, isForeign)) {
		key = localKey
	}
	switch {
	case len(servers) == 0 && dataDir != "":
		return nil, "", fmt.Errorf("no node has run in %s, or this user may not read it", dataDir)
	case len(servers) == 0 && key == "":
		return nil, "", errors.New("no node was found; set --server or SKIFF_SERVER, and SKIFF_API_KEY, or run beside ./skiff-data or ./skiff-dev")
	case len(servers) == 0:
		servers = []string{"http://" + node.DefaultConfig().HTTPAddr}
	case key == "":
		return nil, "", errors.New("no API key was found; set SKIFF_API_KEY (the first key is admin.key in a founding node's data directory)")
	}
	return servers, strings.TrimSpace(key), nil
}

// findLocalNodes looks in the given directory, or else in whichever of
// ./skiff-data and ./skiff-dev is running.
func findLocalNodes(dataDir string) (servers []string, key string) {
	dirs := []string{dataDir}
	if dataDir == "" {
		single := node.DefaultConfig().DataDir
		dirs, _ = filepath.Glob(filepath.Join(defaultDevDir, "node*")) // the pattern is valid
		if datadir.InUse(single) || !slices.ContainsFunc(dirs, datadir.InUse) && readLine(single, datadir.ServerFile) != "" {
			dirs = []string{single}
		}
	}
	for _, dir := range dirs {
		if server := readLine(dir, datadir.ServerFile); server != "" {
			servers, key = append(servers, server), cmp.Or(key, readLine(dir, datadir.AdminKeyFile))
		}
	}
	return servers, key
}

// readLine returns "" for a file that cannot be read.
func readLine(dir, name string) string {
	text, _ := textfile.Read(filepath.Join(dir, name))
	return strings.TrimSpace(text)
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r <= ' ' })
}
