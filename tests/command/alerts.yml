# For 'promtool test rules'. Beside each fault is a series that is well, or was ill only briefly.
rule_files: [../../conf/rnbd-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'rnbd_up{instance="ill"}', values: 1 0x10}
      - {series: 'rnbd_up{instance="well"}', values: 1x9 0}
      - {series: 'node_textfile_mtime_seconds{file="/ill/rnbd.prom"}', values: 0x10}
      - {series: 'node_textfile_mtime_seconds{file="/well/rnbd.prom"}', values: 0+60x10}
      - {series: 'rnbd_mapping_state{name="ill", state="failed"}', values: 0x9 1}
      - {series: 'rnbd_mapping_state{name="well", state="failed"}', values: 0x10}
      - {series: 'rnbd_mapping_state{name="ill", state="holding"}', values: 0x8 1 1}
      - {series: 'rnbd_mapping_state{name="well", state="holding"}', values: 0x9 1}
      - {series: 'rnbd_mapping_state{name="ill", state="connecting"}', values: 1x10}
      - {series: 'rnbd_mapping_state{name="well", state="connecting"}', values: 0x7 1x2}
      - {series: 'rnbd_path_connected{destination="ill"}', values: 1 0x9}
      - {series: 'rnbd_path_connected{destination="well"}', values: 1x7 0x2}
      - {series: 'rnbd_path_reconnects_total{destination="ill"}', values: 0+1x10}
      - {series: 'rnbd_path_reconnects_total{destination="well"}', values: 9x5 10x4}
      - {series: 'rnbd_export_ready{name="ill"}', values: 1 0x9}
      - {series: 'rnbd_export_ready{name="well"}', values: 0 1x9}
    alert_rule_test:
      - eval_time: 10m
        alertname: RnbdDaemonDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: ill}
            exp_annotations: {summary: 'rnbdd does not answer, so no path heals.'}
      - eval_time: 10m
        alertname: RnbdMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, file: /ill/rnbd.prom}
            exp_annotations: {summary: 'rnbd-metrics.timer has not run for five minutes.'}
      - eval_time: 10m
        alertname: RnbdMappingFailed
        exp_alerts:
          - exp_labels: {severity: critical, name: ill, state: failed}
            exp_annotations: {summary: 'I/O on ill fails.'}
      - eval_time: 10m
        alertname: RnbdMappingHolding
        exp_alerts:
          - exp_labels: {severity: critical, name: ill, state: holding}
            exp_annotations: {summary: 'I/O on ill waits for its server.'}
      - eval_time: 10m
        alertname: RnbdMappingMissing
        exp_alerts:
          - exp_labels: {severity: warning, name: ill, state: connecting}
            exp_annotations: {summary: 'ill has not been attached.'}
      - eval_time: 10m
        alertname: RnbdPathDown
        exp_alerts:
          - exp_labels: {severity: warning, destination: ill}
            exp_annotations: {summary: 'The path to ill is down.'}
      - eval_time: 10m
        alertname: RnbdPathFlapping
        exp_alerts:
          - exp_labels: {severity: warning, destination: ill}
            exp_annotations: {summary: 'The path to ill keeps failing.'}
      - eval_time: 10m
        alertname: RnbdExportWaiting
        exp_alerts:
          - exp_labels: {severity: critical, name: ill}
            exp_annotations: {summary: 'The export ill has no disk.'}
