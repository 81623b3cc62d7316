package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skifflinks/skiff/internal/test/testbed"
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
    listen %s%s;
    location / {
      if ($destination = "") { return 404; }
      add_header Cache-Control "private, max-age=0";
      return 302 $destination;
    }
  }
}
`

// nginxTLS ends the listen directive. All else about TLS is left at nginx's defaults.
const nginxTLS = ` ssl;
    ssl_certificate %q;
    ssl_certificate_key %q;
    ssl_protocols TLSv1.2 TLSv1.3`

// startNginx serves the first links on the server's core. A map ignores letter
// case, so it omits each code that differs from an earlier one in nothing else.
// It speaks TLS if it is given a certificate.
func (b *bench) startNginx(links int, secure *certificate) (nginx *peer, omitted map[int]bool, err error) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			return nil, nil, errors.New("nginx is missing; on Debian or Ubuntu: sudo apt-get install nginx-light")
		}
	}
	var entries strings.Builder
	omitted, seen := map[int]bool{}, make(map[string]bool, links)
	for i := range links {
		if code, destination := b.links.At(i); seen[strings.ToLower(code)] {
			omitted[i] = true
		} else {
			seen[strings.ToLower(code)] = true
			fmt.Fprintf(&entries, "    /%s %q;\n", code, destination)
		}
	}
	ports, err := testbed.ReservePorts()
	if err != nil {
		return nil, nil, err
	}
	nginx, path := &peer{ports: ports}, filepath.Join(b.dir, "nginx.conf")
	var listenEnd string
	code, destination := b.links.At(0)
	serves := func() error { return testbed.Follow("http://"+ports.Addr(0), code, destination) }
	if secure != nil {
		listenEnd = fmt.Sprintf(nginxTLS, secure.certFile, secure.keyFile)
		serves = func() error { return secure.probe(b.ctx, ports.Addr(0)) }
	}
	config := fmt.Appendf(nil, nginxConfig, 4*links+2048, entries.String(), ports.Addr(0), listenEnd)
	if err = os.WriteFile(path, config, 0o600); err == nil {
		err = nginx.start("taskset", "-c", b.cores.server, program, "-p", b.dir, "-c", path, "-e", "stderr")
	}
	if err == nil {
		err = testbed.Eventually(serves)
	}
	if err != nil {
		nginx.stop()
		return nil, nil, fmt.Errorf("start nginx: %w", err)
	}
	// Or the garbage of the configuration would be collected during a turn.
	runtime.GC()
	return nginx, omitted, nil
}
