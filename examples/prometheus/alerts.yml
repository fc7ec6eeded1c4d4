# Alert rules for a Prometheus that scrapes hanbeon's /metrics as the job `hanbeon`.
groups:
  - name: hanbeon
    rules:
      - alert: HanbeonDown
        # /metrics reads the database, so this also fires when that does not answer.
        expr: up{job="hanbeon"} == 0 or absent(up{job="hanbeon"})
        for: 2m
        labels: { severity: page }
        annotations: { summary: hanbeon or its database does not answer }
      - alert: HanbeonRequestsFail
        expr: sum(rate(hanbeon_requests_total{status=~"5.."}[5m])) / sum(rate(hanbeon_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: page }
        annotations: { summary: Over 5% of requests fail }
      - alert: HanbeonGrantsFail
        expr: sum(increase(hanbeon_grant_failures_total[10m])) > 0
        labels: { severity: page }
        annotations: { summary: Payments could not be granted }
      - alert: HanbeonRouteDown
        expr: max by (route) (hanbeon_breaker_state{state!="closed"}) == 1
        for: 5m
        labels: { severity: page }
        annotations: { summary: "Route {{ $labels.route }} takes no orders" }
      - alert: HanbeonJobsLate
        expr: max by (lane) (hanbeon_job_lag_seconds) > 900
        for: 5m
        labels: { severity: page }
        annotations: { summary: "Jobs in {{ $labels.lane }} are over 15 minutes late" }
      - alert: HanbeonResultUnknown
        expr: max(hanbeon_oldest_unknown_order_seconds) > 3600
        labels: { severity: ticket }
        annotations: { summary: A payment's result has been unknown for an hour }
      - alert: HanbeonIncidentsOpen
        expr: max(hanbeon_open_incidents) > 0
        for: 1d
        labels: { severity: ticket }
        annotations: { summary: Incidents have been open for a day }
