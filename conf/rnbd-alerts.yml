# Prometheus rules for what 'rnbd-tool metrics' prints.
groups:
  - name: rnbd
    rules:
      - alert: RnbdDaemonDown
        expr: rnbd_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'rnbdd does not answer, so no path heals.'
      - alert: RnbdMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?rnbd.prom"} > 300
        labels: {severity: warning}
        annotations:
          summary: 'rnbd-metrics.timer has not run for five minutes.'
      - alert: RnbdMappingFailed
        expr: rnbd_mapping_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: 'I/O on {{ $labels.name }} fails.'
      - alert: RnbdMappingHolding
        expr: rnbd_mapping_state{state="holding"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'I/O on {{ $labels.name }} waits for its server.'
      - alert: RnbdMappingMissing
        expr: rnbd_mapping_state{state="connecting"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.name }} has not been attached.'
      - alert: RnbdPathDown
        expr: rnbd_path_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The path to {{ $labels.destination }} is down.'
      - alert: RnbdPathFlapping
        expr: increase(rnbd_path_reconnects_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: 'The path to {{ $labels.destination }} keeps failing.'
      - alert: RnbdExportWaiting
        expr: rnbd_export_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'The export {{ $labels.name }} has no disk.'
