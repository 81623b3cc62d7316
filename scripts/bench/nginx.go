package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skifflinks/skiff/internal/testbed"
	"github.com/skifflinks/skiff/link"
)

// nginxConfig is one process without a log, which keeps connections for as long as Skiff does.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 4096; }
http {
  access_log off;
  server_tokens off;
  keepalive_requests 1000000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  map_hash_max_size %d;
  map_hash_bucket_size 256;
  map $uri $destination {
%s  }
  server {
    listen %s;
    location / {
      if ($destination = "") { return 404; }
      add_header Cache-Control "private, max-age=0";
      return 302 $destination;
    }
  }
}
`

type nginx struct {
	url     string
	ports   *testbed.Ports
	process *exec.Cmd
}

func nginxPath() string {
	if _, err := os.Stat("/usr/sbin/nginx"); err == nil {
		return "/usr/sbin/nginx" // not on the path of most users
	}
	return "nginx"
}

func startNginx(dir string, links []link.Link) (*nginx, error) {
	ports, err := testbed.ReservePorts()
	if err != nil {
		return nil, err
	}
	var entries strings.Builder
	for _, l := range links {
		fmt.Fprintf(&entries, "    /%s %q;\n", l.Code, l.LongURL)
	}
	path := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(path, fmt.Appendf(nil, nginxConfig, 4*len(links)+2048, entries.String(), ports.Addr(0)), 0o600); err != nil {
		return nil, err
	}
	n := &nginx{url: "http://" + ports.Addr(0), ports: ports, process: exec.Command("taskset", "-c", serverCore, nginxPath(), "-p", dir, "-c", path, "-e", "stderr")}
	n.process.Stderr, n.process.SysProcAttr = os.Stderr, testbed.DieWithParent()
	if err := n.process.Start(); err != nil {
		return nil, err
	}
	if err := testbed.Eventually(func() error { return testbed.Follow(n.url, links[0].Code, links[0].LongURL) }); err != nil {
		n.stop()
		return nil, fmt.Errorf("start nginx: %w", err)
	}
	return n, nil
}

func (n *nginx) stop() {
	_ = n.process.Process.Kill()
	_ = n.process.Wait()
	n.ports.Release()
}
