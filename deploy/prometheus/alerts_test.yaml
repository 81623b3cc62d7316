# Each alert has a case in which it fires, and a near miss in which it does not.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="skiff",instance="a"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffNodeDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: a cannot be scraped.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodedown
  - interval: 1m
    input_series:
      - {series: 'up{job="skiff",instance="a"}', values: 1x28 0 0}
    alert_rule_test: [{alertname: SkiffNodeDown, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'up{job="skiff",instance="a"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: No node can be scraped.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffdown
  - interval: 1m
    input_series:
      - {series: 'up{job="skiff",instance="a"}', values: 0x30}
      - {series: 'up{job="skiff",instance="b"}', values: 1x30}
    alert_rule_test: [{alertname: SkiffDown, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_raft_has_leader{job="skiff",instance="a"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffNoLeader
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: The cluster has no leader, so it redirects but takes no writes.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnoleader
  - interval: 1m
    input_series:
      - {series: 'skiff_raft_has_leader{job="skiff",instance="a"}', values: 0x30}
      - {series: 'skiff_raft_has_leader{job="skiff",instance="b"}', values: 1x30}
    alert_rule_test: [{alertname: SkiffNoLeader, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="redirect",code="302"}', values: 0+900x30}
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="redirect",code="503"}', values: 0+100x30}
    alert_rule_test:
      - alertname: SkiffRedirectsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: More than 1% of visitors get an error.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffredirectsfailing
  - interval: 1m
    input_series:
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="redirect",code="302"}', values: 0+900x30}
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="redirect",code="404"}', values: 0+900x30}
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="redirect",code="503"}', values: 0+1x30}
    alert_rule_test: [{alertname: SkiffRedirectsFailing, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="api",code="201"}', values: 0+90x30}
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="api",code="503"}', values: 0+10x30}
    alert_rule_test:
      - alertname: SkiffAPIFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff}
            exp_annotations:
              summary: More than 5% of REST calls fail.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffapifailing
  - interval: 1m
    input_series:
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="api",code="201"}', values: 0+90x30}
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="api",code="422"}', values: 0+90x30}
      - {series: 'skiff_http_requests_total{job="skiff",instance="a",handler="api",code="503"}', values: 0+1x30}
    alert_rule_test: [{alertname: SkiffAPIFailing, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_request_duration_seconds_bucket{job="skiff",instance="a",handler="redirect",le="0.1"}', values: 0+90x30}
      - {series: 'skiff_request_duration_seconds_bucket{job="skiff",instance="a",handler="redirect",le="0.5"}', values: 0+100x30}
      - {series: 'skiff_request_duration_seconds_bucket{job="skiff",instance="a",handler="redirect",le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - alertname: SkiffRedirectsSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: One redirect in a hundred takes more than 100 ms on a.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffredirectsslow
  - interval: 1m
    input_series:
      - {series: 'skiff_request_duration_seconds_bucket{job="skiff",instance="a",handler="redirect",le="0.1"}', values: 0+999x30}
      - {series: 'skiff_request_duration_seconds_bucket{job="skiff",instance="a",handler="redirect",le="0.5"}', values: 0+1000x30}
      - {series: 'skiff_request_duration_seconds_bucket{job="skiff",instance="a",handler="redirect",le="+Inf"}', values: 0+1000x30}
    alert_rule_test: [{alertname: SkiffRedirectsSlow, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_member_healthy{job="skiff",instance="a",member="n2"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffMemberUnhealthy
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, member: n2}
            exp_annotations:
              summary: n2 is unreachable or behind the leader.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffmemberunhealthy
  - interval: 1m
    input_series:
      - {series: 'skiff_member_healthy{job="skiff",instance="a",member="n2"}', values: 1x27 0 0 0}
    alert_rule_test: [{alertname: SkiffMemberUnhealthy, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_failure_tolerance{job="skiff",instance="a"}', values: 0x30}
      - {series: 'skiff_member_healthy{job="skiff",instance="a",member="n2"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffNoFailureTolerance
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: If one more voter fails, writes stop.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnofailuretolerance
  - interval: 1m
    input_series:
      - {series: 'skiff_failure_tolerance{job="skiff",instance="a"}', values: 0x30}
      - {series: 'skiff_member_healthy{job="skiff",instance="a",member="n1"}', values: 1x30}
    alert_rule_test: [{alertname: SkiffNoFailureTolerance, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_raft_running{job="skiff",instance="a"}', values: 0x30}
      - {series: 'skiff_ready{job="skiff",instance="a"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffNodeOutOfService
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: a is unready, or takes no part in its cluster.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodeoutofservice
  - interval: 1m
    input_series:
      - {series: 'skiff_raft_running{job="skiff",instance="a"}', values: 1x30}
      - {series: 'skiff_ready{job="skiff",instance="a"}', values: 1x26 0 0 0 0}
    alert_rule_test: [{alertname: SkiffNodeOutOfService, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_raft_leader_changes_total{job="skiff",instance="a"}', values: 0+1x30}
    alert_rule_test:
      - alertname: SkiffLeaderFlapping
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff}
            exp_annotations:
              summary: The leader keeps changing.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffleaderflapping
  - interval: 1m
    input_series:
      - {series: 'skiff_raft_leader_changes_total{job="skiff",instance="a"}', values: 0x20 1 2 3 4 5x5}
    alert_rule_test: [{alertname: SkiffLeaderFlapping, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_disk_free_bytes{job="skiff",instance="a"}', values: 10000-10x30}
      - {series: 'skiff_disk_min_free_bytes{job="skiff",instance="a"}', values: 100x30}
    alert_rule_test:
      - alertname: SkiffDiskFilling
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: The disk of a is nearly full, or will be within a day.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffdiskfilling
  - interval: 1m
    input_series:
      - {series: 'skiff_disk_free_bytes{job="skiff",instance="a"}', values: 10000-1x30}
      - {series: 'skiff_disk_min_free_bytes{job="skiff",instance="a"}', values: 100x30}
    alert_rule_test: [{alertname: SkiffDiskFilling, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_clicks_shed_total{job="skiff",instance="a"}', values: 0x25 7x4}
    alert_rule_test:
      - alertname: SkiffClicksShed
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: a has dropped clicks.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffclicksshed
  - interval: 1m
    input_series:
      - {series: 'skiff_clicks_shed_total{job="skiff",instance="a"}', values: 7x30}
    alert_rule_test: [{alertname: SkiffClicksShed, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_certificate_expiry_timestamp_seconds{job="skiff",instance="a",file="a.pem"}', values: 500000x30}
    alert_rule_test:
      - alertname: SkiffCertificateExpiring
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a, file: a.pem}
            exp_annotations:
              summary: a.pem on a expires within a week.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffcertificateexpiring
  - interval: 1m
    input_series:
      - {series: 'skiff_certificate_expiry_timestamp_seconds{job="skiff",instance="a",file="a.pem"}', values: 700000x30}
    alert_rule_test: [{alertname: SkiffCertificateExpiring, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_acme_certificate_due{job="skiff",instance="a",host="go.example"}', values: 1x130}
    alert_rule_test:
      - alertname: SkiffCertificateDue
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, host: go.example}
            exp_annotations:
              summary: go.example has waited for a certificate for two hours.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffcertificatedue
  - interval: 1m
    input_series:
      - {series: 'skiff_acme_certificate_due{job="skiff",instance="a",host="go.example"}', values: 1x100 0x30}
    alert_rule_test: [{alertname: SkiffCertificateDue, eval_time: 130m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_certificate_stale{job="skiff",instance="a",file="a.pem"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffCertificateStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a, file: a.pem}
            exp_annotations:
              summary: a cannot use what is now in a.pem.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffcertificatestale
  - interval: 1m
    input_series:
      - {series: 'skiff_certificate_stale{job="skiff",instance="a",file="a.pem"}', values: 0x28 1 1}
    alert_rule_test: [{alertname: SkiffCertificateStale, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_cluster_members{job="skiff",instance="a"}', values: 3x30}
      - {series: 'up{job="skiff",instance="a"}', values: 1x30}
      - {series: 'up{job="skiff",instance="b"}', values: 1x30}
      - {series: 'up{job="skiff",instance="c"}', values: 1x10 stale}
    alert_rule_test:
      - alertname: SkiffTargetMissing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff}
            exp_annotations:
              summary: The cluster has more members than Prometheus has targets.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skifftargetmissing
  - interval: 1m
    input_series:
      - {series: 'skiff_cluster_members{job="skiff",instance="a"}', values: 3x30}
      - {series: 'up{job="skiff",instance="a"}', values: 1x30}
      - {series: 'up{job="skiff",instance="b"}', values: 1x30}
      - {series: 'up{job="skiff",instance="c"}', values: 0x30}
    alert_rule_test: [{alertname: SkiffTargetMissing, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'up{job="skiff",instance="a"}', values: 1x10 stale}
      - {series: 'up{job="skiff-other",instance="b"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffNoTargets
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: Prometheus has no targets for a cluster, so no other alert can fire.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnotargets
  - interval: 1m
    input_series:
      - {series: 'up{job="other",instance="a"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffNoTargets
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus has no targets for a cluster, so no other alert can fire.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnotargets
  - interval: 1m
    input_series:
      - {series: 'up{job="skiff",instance="a"}', values: 1x10 stale}
      - {series: 'up{job="skiff",instance="b"}', values: 0x30}
    alert_rule_test: [{alertname: SkiffNoTargets, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_duplicate_nodes{job="skiff",instance="a"}', values: 1x30}
      - {series: 'skiff_duplicate_nodes{job="skiff",instance="b"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffDuplicateNode
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: A node runs twice, from copies of one data directory.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffduplicatenode
  - interval: 1m
    input_series:
      - {series: 'skiff_duplicate_nodes{job="skiff",instance="a"}', values: 1x20 0x10}
    alert_rule_test: [{alertname: SkiffDuplicateNode, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_task_failing{job="skiff",instance="a",task="trim"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffTaskFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a, task: trim}
            exp_annotations:
              summary: The task trim keeps failing on a.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skifftaskfailing
  - interval: 1m
    input_series:
      - {series: 'skiff_task_failing{job="skiff",instance="a",task="trim"}', values: 0x27 1 1 1}
    alert_rule_test: [{alertname: SkiffTaskFailing, eval_time: 30m, exp_alerts: []}]

  - interval: 1m # the last backup is too old
    input_series:
      - {series: 'skiff_backup_age_seconds{job="skiff",instance="a"}', values: 7200+60x30}
      - {series: 'skiff_backup_age_seconds{job="skiff",instance="b"}', values: Inf+0x30}
      - {series: 'skiff_backup_interval_seconds{job="skiff",instance="a"}', values: 3600x30}
    alert_rule_test:
      - alertname: SkiffBackupTooOld
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: No scheduled backup has succeeded for two intervals.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffbackuptooold
  - interval: 1m # there has never been one
    input_series:
      - {series: 'skiff_backup_age_seconds{job="skiff",instance="a"}', values: Inf+0x30}
      - {series: 'skiff_backup_interval_seconds{job="skiff",instance="a"}', values: 3600x30}
    alert_rule_test:
      - alertname: SkiffBackupTooOld
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: No scheduled backup has succeeded for two intervals.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffbackuptooold
  - interval: 1m # another node has taken one
    input_series:
      - {series: 'skiff_backup_age_seconds{job="skiff",instance="a"}', values: 7200+60x30}
      - {series: 'skiff_backup_age_seconds{job="skiff",instance="b"}', values: 0+60x30}
      - {series: 'skiff_backup_interval_seconds{job="skiff",instance="a"}', values: 3600x30}
    alert_rule_test: [{alertname: SkiffBackupTooOld, eval_time: 30m, exp_alerts: []}]
  - interval: 1m # there is no schedule
    input_series:
      - {series: 'skiff_backup_age_seconds{job="skiff",instance="a"}', values: Inf+0x30}
      - {series: 'skiff_backup_interval_seconds{job="skiff",instance="a"}', values: 0x30}
    alert_rule_test: [{alertname: SkiffBackupTooOld, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_backup_failing{job="skiff",instance="a"}', values: 1x30}
      - {series: 'skiff_backup_failing{job="skiff",instance="b"}', values: 0x27 1 1 1}
    alert_rule_test:
      - alertname: SkiffBackupFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: Scheduled backups keep failing on a.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffbackupfailing

  - interval: 1m
    input_series:
      - {series: 'skiff_mend_step{job="skiff",instance="a",step="copying"}', values: 1x30}
      - {series: 'skiff_mend_step{job="skiff",instance="a",step="waiting"}', values: 0x30}
    alert_rule_test:
      - alertname: SkiffNodeDamaged
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a, step: copying}
            exp_annotations:
              summary: a was damaged, and is copying.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodedamaged
  - interval: 1m
    input_series:
      - {series: 'skiff_mend_step{job="skiff",instance="a",step="copying"}', values: 0x29 1}
    alert_rule_test: [{alertname: SkiffNodeDamaged, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_mend_step{job="skiff",instance="a",step="stuck"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffMendStuck
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff, instance: a, step: stuck}
            exp_annotations:
              summary: a is damaged, and cannot mend itself.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffmendstuck
  - interval: 1m
    input_series:
      - {series: 'skiff_mend_step{job="skiff",instance="a",step="stuck"}', values: 0x30}
      - {series: 'skiff_mend_step{job="skiff",instance="a",step="waiting"}', values: 1x30}
    alert_rule_test: [{alertname: SkiffMendStuck, eval_time: 30m, exp_alerts: []}]

  # A mend at the start is counted before the first scrape, so the counter is never seen to rise.
  - interval: 5m
    input_series:
      - {series: 'skiff_mends_total{job="skiff",instance="a"}', values: _x80 1x20}
    alert_rule_test:
      - alertname: SkiffNodeMended
        eval_time: 8h
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a}
            exp_annotations:
              summary: a has mended damage to its data.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodemended
  - interval: 5m
    input_series:
      - {series: 'skiff_mends_total{job="skiff",instance="a"}', values: 0x10 1x90}
    alert_rule_test: [{alertname: SkiffNodeMended, eval_time: 8h, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_states_differ{job="skiff",instance="a"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffStatesDiffer
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: skiff}
            exp_annotations:
              summary: Nodes hold different states, and no majority agrees on one.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffstatesdiffer
  - interval: 1m
    input_series:
      - {series: 'skiff_states_differ{job="skiff",instance="a"}', values: 1x20 0x10}
    alert_rule_test: [{alertname: SkiffStatesDiffer, eval_time: 30m, exp_alerts: []}]

  - interval: 5m
    input_series:
      - {series: 'skiff_check_finished_timestamp_seconds{job="skiff",instance="a",check="files"}', values: 0x400}
      - {series: 'skiff_check_interval_seconds{job="skiff",instance="a"}', values: 3600x400}
    alert_rule_test:
      - alertname: SkiffChecksOverdue
        eval_time: 30h
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff, instance: a, check: files}
            exp_annotations:
              summary: a has not checked its files for over a day.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffchecksoverdue
  - interval: 5m
    input_series:
      - {series: 'skiff_check_finished_timestamp_seconds{job="skiff",instance="a",check="files"}', values: 0x200 20000x200}
      - {series: 'skiff_check_interval_seconds{job="skiff",instance="a"}', values: 3600x400}
    alert_rule_test: [{alertname: SkiffChecksOverdue, eval_time: 30h, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_purge_lag_seconds{job="skiff",instance="a"}', values: 0+60x30}
    alert_rule_test:
      - alertname: SkiffPurgeBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff}
            exp_annotations:
              summary: The purge webhook is over five minutes behind, so the CDN may serve links that were taken down.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffpurgebehind
  - interval: 1m
    input_series:
      - {series: 'skiff_purge_lag_seconds{job="skiff",instance="a"}', values: 0+60x30}
      - {series: 'skiff_purge_lag_seconds{job="skiff",instance="b"}', values: 20x30}
    alert_rule_test: [{alertname: SkiffPurgeBehind, eval_time: 30m, exp_alerts: []}]

  - interval: 1m
    input_series:
      - {series: 'skiff_blocklist_feeds_behind{job="skiff",instance="a"}', values: 1x40}
    alert_rule_test:
      - {alertname: SkiffFeedBehind, eval_time: 20m, exp_alerts: []}
      - alertname: SkiffFeedBehind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff}
            exp_annotations:
              summary: A feed of the blocklist fails or is held back, so its new entries block nothing.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skifffeedbehind

  - interval: 1m
    input_series:
      - {series: 'skiff_sweep_overdue{job="skiff",instance="a"}', values: 1x30}
    alert_rule_test:
      - alertname: SkiffSweepsOverdue
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: skiff}
            exp_annotations:
              summary: Expired links, receipts or old clicks are not being swept.
              runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffsweepsoverdue
  - interval: 1m
    input_series:
      - {series: 'skiff_sweep_overdue{job="skiff",instance="a"}', values: 1x30}
      - {series: 'skiff_sweep_overdue{job="skiff",instance="b"}', values: 0x30}
    alert_rule_test: [{alertname: SkiffSweepsOverdue, eval_time: 30m, exp_alerts: []}]
