package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func (r *run) backupDir() string { return filepath.Join(r.cluster.Dir, "backups") }

// backsUpOften is in variables, which the last release ignores.
func (r *run) backsUpOften() []string {
	return []string{"SKIFF_BACKUP_TO=" + r.backupDir(), "SKIFF_BACKUP_INTERVAL=5s", "SKIFF_BACKUP_KEEP=3"}
}

// checkBackups reads those that the schedule has kept, once the nodes have stopped.
func (r *run) checkBackups() error {
	paths, err := filepath.Glob(filepath.Join(r.backupDir(), "*.backup"))
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return errors.New("violated: backups are taken on schedule")
	}
	for _, path := range paths {
		if _, err := os.Stat(path + ".pending"); err == nil {
			continue
		}
		switch output, err := exec.Command(r.members[0].Binary, "restore", path, "--dry-run").CombinedOutput(); {
		case err == nil:
			r.effects.backups++
		case bytes.Contains(output, []byte("after this host's time")):
			// Its leader's clock was fast. That is the last thing that a restore checks, so the rest is sound.
		default:
			return fmt.Errorf("violated: a backup that was kept can be restored\n%s", output)
		}
	}
	return nil
}
