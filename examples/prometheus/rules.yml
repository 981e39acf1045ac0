# Alert rules for the metrics that a nightly run writes for node_exporter's textfile collector.
groups:
  - name: endpoint-acceptance
    rules:
      - alert: EndpointDown
        expr: acceptance_clause_status{clause="endpoint.available", status="fail"} == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.provider }} was down at its last nightly check"

      - alert: EndpointBreach
        expr: acceptance_clause_status{clause!~"drift\\..*|endpoint\\.available", status="fail"} == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.provider }} breaches {{ $labels.clause }}"

      - alert: EndpointDrift
        expr: acceptance_clause_status{clause=~"drift\\..*", status="fail"} == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.provider }} has changed: {{ $labels.clause }}"

      - alert: AcceptanceCouldNotCheck
        expr: acceptance_verdict{verdict="inconclusive"} == 1
        labels:
          severity: warning
        annotations:
          summary: "The last nightly run could not check {{ $labels.provider }}; see its log"

      # A job that is killed, or never started, leaves its last metrics standing.
      - alert: AcceptanceStale
        expr: time() - acceptance_last_complete_run_timestamp_seconds > 30 * 3600
        labels:
          severity: warning
        annotations:
          summary: "No complete check of {{ $labels.provider }} for 30 hours"

      - alert: AcceptanceMetricsMissing
        expr: absent(acceptance_verdict)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: No nightly run's metrics reach Prometheus

      - alert: AcceptanceWebhookFailed
        expr: acceptance_webhook_failed == 1
        labels:
          severity: warning
        annotations:
          summary: "The webhook for {{ $labels.provider }} does not work"
