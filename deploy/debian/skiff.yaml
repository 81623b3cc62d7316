# Every flag of "skiff serve --help" can be set here. As it stands, this is a cluster of one on loopback.
data-dir: /var/lib/skiff

# base-url: https://sk.example
# http-addr: 0.0.0.0:80
# https-addr: 0.0.0.0:443
# acme-email: ops@example.com
# access-log: /var/log/skiff/access.log
# backup-to: s3://backups/skiff

# For three hosts, set these on each before its first start.
# cluster-secret-file: /etc/skiff/cluster.secret
# bootstrap-expect: 3
# join: [10.0.0.1, 10.0.0.2, 10.0.0.3]
# cluster-addr: 0.0.0.0:7700
# gossip-addr: 0.0.0.0:7701
