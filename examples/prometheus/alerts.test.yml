# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="hanbeon"}', values: 1x10 0x10 }
      - { series: 'hanbeon_requests_total{status="200"}', values: 0+90x20 }
      - { series: 'hanbeon_requests_total{status="503"}', values: 0x10 10+10x10 }
      - { series: hanbeon_grant_failures_total, values: 0x14 1x5 }
      - { series: 'hanbeon_breaker_state{route="kcp",state="open"}', values: 0x10 1x10 }
      - { series: 'hanbeon_job_lag_seconds{lane="alerts"}', values: 0x10 1000x10 }
      - { series: hanbeon_oldest_unknown_order_seconds, values: 0x10 4000x10 }
    promql_expr_test:
      - { expr: 'count(ALERTS)', eval_time: 9m, exp_samples: [] }
      - { expr: 'count(ALERTS{alertstate="firing"})', eval_time: 20m, exp_samples: [{ labels: "{}", value: 6 }] }
