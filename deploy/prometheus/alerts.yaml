# Scrape each cluster as one job whose name contains "skiff".
groups:
  - name: skiff
    rules:
      - alert: SkiffNodeDown
        expr: up{job=~".*skiff.*"} == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodedown

      - alert: SkiffDown
        expr: max by (job) (up{job=~".*skiff.*"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node can be scraped."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffdown

      - alert: SkiffNoLeader
        expr: max by (job) (skiff_raft_has_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The cluster has no leader, so it redirects but takes no writes."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnoleader

      - alert: SkiffRedirectsFailing
        expr: |
          sum by (job) (rate(skiff_http_requests_total{handler="redirect", code=~"5.."}[5m]))
          / sum by (job) (rate(skiff_http_requests_total{handler="redirect"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "More than 1% of visitors get an error."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffredirectsfailing

      - alert: SkiffAPIFailing
        expr: |
          sum by (job) (rate(skiff_http_requests_total{handler="api", code=~"5.."}[5m]))
          / sum by (job) (rate(skiff_http_requests_total{handler="api"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than 5% of REST calls fail."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffapifailing

      - alert: SkiffRedirectsSlow
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(skiff_request_duration_seconds_bucket{handler="redirect"}[10m]))) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One redirect in a hundred takes more than 100 ms on {{ $labels.instance }}."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffredirectsslow

      - alert: SkiffMemberUnhealthy
        expr: min by (job, member) (skiff_member_healthy) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} is unreachable or behind the leader."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffmemberunhealthy

      - alert: SkiffNoFailureTolerance
        expr: min by (job) (skiff_failure_tolerance) == 0 and count by (job) (skiff_member_healthy == 0) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "If one more voter fails, writes stop."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnofailuretolerance

      - alert: SkiffNodeOutOfService
        expr: skiff_raft_running == 0 or skiff_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is unready, or takes no part in its cluster."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodeoutofservice

      - alert: SkiffLeaderFlapping
        expr: max by (job) (increase(skiff_raft_leader_changes_total[15m])) > 6
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The leader keeps changing."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffleaderflapping

      - alert: SkiffDiskFilling
        expr: |
          skiff_disk_free_bytes < 4 * skiff_disk_min_free_bytes
          or predict_linear(skiff_disk_free_bytes[6h], 24 * 3600) < skiff_disk_min_free_bytes
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full, or will be within a day."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffdiskfilling

      - alert: SkiffClicksShed
        expr: increase(skiff_clicks_shed_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has dropped clicks."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffclicksshed

      - alert: SkiffCertificateDue
        expr: max by (job, host) (skiff_acme_certificate_due) == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has waited for a certificate for two hours."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffcertificatedue

      - alert: SkiffCertificateExpiring
        expr: skiff_certificate_expiry_timestamp_seconds - time() < 7 * 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }} on {{ $labels.instance }} expires within a week."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffcertificateexpiring

      - alert: SkiffCertificateStale
        expr: skiff_certificate_stale == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use what is now in {{ $labels.file }}."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffcertificatestale

      - alert: SkiffBackupTooOld
        # The age is +Inf until a backup has succeeded, and the interval is 0 without a schedule.
        expr: min by (job) (skiff_backup_age_seconds) > 2 * (max by (job) (skiff_backup_interval_seconds) > 0)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "No scheduled backup has succeeded for two intervals."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffbackuptooold

      - alert: SkiffBackupFailing
        expr: skiff_backup_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Scheduled backups keep failing on {{ $labels.instance }}."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffbackupfailing

      - alert: SkiffTargetMissing
        expr: max by (job) (skiff_cluster_members) > count by (job) (up{job=~".*skiff.*"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The cluster has more members than Prometheus has targets."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skifftargetmissing

      - alert: SkiffNoTargets
        expr: |
          (group by (job) (last_over_time(up{job=~".*skiff.*"}[6h])) unless group by (job) (up))
          or on () absent(up{job=~".*skiff.*"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus has no targets for a cluster, so no other alert can fire."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnotargets

      - alert: SkiffDuplicateNode
        expr: max by (job) (skiff_duplicate_nodes) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A node runs twice, from copies of one data directory."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffduplicatenode

      - alert: SkiffTaskFailing
        expr: skiff_task_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The task {{ $labels.task }} keeps failing on {{ $labels.instance }}."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skifftaskfailing

      - alert: SkiffNodeDamaged
        expr: skiff_mend_step{step!="stuck"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} was damaged, and is {{ $labels.step }}."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodedamaged

      - alert: SkiffMendStuck
        expr: skiff_mend_step{step="stuck"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is damaged, and cannot mend itself."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffmendstuck

      - alert: SkiffNodeMended
        expr: skiff_mends_total > 0 unless (skiff_mends_total == skiff_mends_total offset 6h and resets(skiff_mends_total[6h]) == 0)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has mended damage to its data."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffnodemended

      - alert: SkiffStatesDiffer
        expr: max by (job) (skiff_states_differ) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Nodes hold different states, and no majority agrees on one."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffstatesdiffer

      - alert: SkiffChecksOverdue
        expr: time() - skiff_check_finished_timestamp_seconds > ignoring (check) group_left 2 * skiff_check_interval_seconds + 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not checked its {{ $labels.check }} for over a day."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffchecksoverdue

      - alert: SkiffPurgeBehind
        expr: min by (job) (skiff_purge_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The purge webhook is over five minutes behind, so the CDN may serve links that were taken down."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffpurgebehind

      - alert: SkiffFeedBehind
        expr: min by (job) (skiff_blocklist_feeds_behind) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A feed of the blocklist fails or is held back, so its new entries block nothing."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skifffeedbehind

      - alert: SkiffSweepsOverdue
        expr: min by (job) (skiff_sweep_overdue) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Expired links, receipts or old clicks are not being swept."
          runbook_url: https://github.com/skifflinks/skiff/blob/main/docs/monitoring.md#skiffsweepsoverdue
