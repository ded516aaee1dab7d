# Unit tests of ../rules.yml, for "promtool test rules". Samples are five minutes apart.
rule_files: [../rules.yml]
evaluation_interval: 5m
tests:
  - name: "a high rate fires, and resolves an hour after the fix"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="match"}', values: 5000+450x36}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 900+50x12 1500x23}
    promql_expr_test:
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 30m
        exp_samples: [{labels: '{experiment="a"}', value: 300}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 30m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 110m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 125m
        exp_samples: []
    alert_rule_test:
      - alertname: PenguinMismatchRate
        eval_time: 30m
        exp_alerts:
          - exp_labels: {experiment: a, severity: warning}
            exp_annotations:
              summary: "a: 10% of the last hour's judged runs were mismatches"
              description: "`penguin report` ranks the causes."

  - name: "a few mismatches pass at any rate, and many at a low one"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="match"}', values: 0x12}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 0+1x9 9x2}
      - {series: 'penguin_store_results_total{experiment="b", store="s2", instance="gw", window="day", outcome="match"}', values: 0+1000x12}
      - {series: 'penguin_store_results_total{experiment="b", store="s2", instance="gw", window="day", outcome="mismatch"}', values: 0+10x12}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 55m
        exp_samples: []

  - name: "inconclusive runs do not dilute the rate, and phantoms are no mismatches"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="match"}', values: 0+90x12}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 0+10x12}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="inconclusive"}', values: 0+9000x12}
      - {series: 'penguin_store_results_total{experiment="b", store="s2", instance="gw", window="day", outcome="phantom"}', values: 0+100x12}
      - {series: 'penguin_store_results_total{experiment="b", store="s2", instance="gw", window="day", outcome="mismatch"}', values: 0x12}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 30m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]

  - name: "day and night add up, and candidates do not"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch", candidate="x"}', values: 0 6}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="night", outcome="mismatch", candidate="x"}', values: 0 6}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch", candidate="y"}', values: 0 6}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 5m
        exp_samples: [{labels: '{experiment="a", candidate="x"}', value: 1}]

  - name: "copies of one store count once, even one that jumps from far behind"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 1000+1x30}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="replica", window="day", outcome="mismatch"}', values: 1000+1x30}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="laptop", window="day", outcome="mismatch"}', values: 100x27 1028x2}
    promql_expr_test:
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 150m
        exp_samples: [{labels: '{experiment="a"}', value: 12}]

  - name: "two stores add up"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 10+1x6}
      - {series: 'penguin_store_results_total{experiment="a", store="s2", instance="gw", window="day", outcome="mismatch"}', values: 70+2x6}
    promql_expr_test:
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 30m
        exp_samples: [{labels: '{experiment="a"}', value: 18}]

  - name: "a push that arrives late is no reset"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 5000x24 5002 5001 5003}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="panic"}', values: 7x27}
    promql_expr_test:
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 130m
        exp_samples: [{labels: '{experiment="a"}', value: 2}]
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 135m
        exp_samples: [{labels: '{experiment="a"}', value: 3}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 135m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 135m
        exp_samples: []

  - name: "a new store's first run counts"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="panic"}', values: _x24 1x20}
      - {series: 'penguin_store_created_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: _x24 7100x20}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 120m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 190m
        exp_samples: []

  - name: "an old store's past does not"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="panic"}', values: _x24 40x20}
      - {series: 'penguin_store_created_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: _x24 60x20}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 120m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 190m
        exp_samples: []

  - name: "a new candidate's first run counts"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="panic", candidate="x"}', values: 0x30}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="panic", candidate="y"}', values: _x26 1x4}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 130m
        exp_samples: [{labels: '{experiment="a", candidate="y"}', value: 1}]

  - name: "processes add up, across a restart"
    interval: 5m
    input_series:
      - {series: 'penguin_results_total{experiment="a", instance="p1", outcome="mismatch"}', values: 0+1x12}
      - {series: 'penguin_results_total{experiment="a", instance="p2", outcome="mismatch"}', values: 0+1x6 1+1x5}
      - {series: 'penguin_results_total{experiment="a", instance="p1", outcome="match"}', values: 0+10x12}
    promql_expr_test:
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 60m
        exp_samples: [{labels: '{experiment="a"}', value: 24}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 60m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]

  - name: "a process and its store count once"
    interval: 5m
    input_series:
      - {series: 'penguin_results_total{experiment="a", instance="p1", outcome="mismatch"}', values: 0x6 6x5}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 0x6 6x5}
    promql_expr_test:
      - expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"})
        eval_time: 60m
        exp_samples: [{labels: '{experiment="a"}', value: 6}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 60m
        exp_samples: []

  - name: "a process is heard while its store is down"
    interval: 5m
    input_series:
      - {series: 'penguin_results_total{experiment="a", instance="p1", outcome="mismatch"}', values: 0+5x12}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="mismatch"}', values: 0x12}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 60m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]

  - name: "one panic fires"
    interval: 5m
    input_series:
      - {series: 'penguin_results_total{experiment="a", instance="p1", outcome="panic"}', values: 0 0 1 1}
      - {series: 'penguin_results_total{experiment="b", instance="p1", outcome="panic"}', values: 3x3}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 5m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinPanics"})
        eval_time: 15m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]

  - name: "overruns fire by rate and count"
    interval: 5m
    input_series:
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="match"}', values: 0+90x12}
      - {series: 'penguin_store_results_total{experiment="a", store="s1", instance="gw", window="day", outcome="over_budget"}', values: 0+5x12}
      - {series: 'penguin_results_total{experiment="b", instance="p1", outcome="match"}', values: 0+9000x12}
      - {series: 'penguin_results_total{experiment="b", instance="p1", outcome="over_budget"}', values: 0+5x12}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinOverruns"})
        eval_time: 5m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinOverruns"})
        eval_time: 30m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinMismatchRate"})
        eval_time: 30m
        exp_samples: []

  - name: "faults fire once for each part"
    interval: 5m
    input_series:
      - {series: 'penguin_store_faults_total{experiment="a", store="s1", instance="gw", part="compare"}', values: 4 4 5}
      - {series: 'penguin_faults_total{experiment="a", instance="p1", part="compare"}', values: 0 0 1}
      - {series: 'penguin_store_faults_total{experiment="a", store="s1", instance="gw", part="mask"}', values: 9x2}
      - {series: 'penguin_faults_total{experiment="b", instance="p1", part="hook"}', values: 0 0 1}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinFaults"})
        eval_time: 5m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinFaults"})
        eval_time: 10m
        exp_samples: [{labels: '{experiment="a", part="compare"}', value: 1}, {labels: '{experiment="b", part="hook"}', value: 1}]

  - name: "drops and losses fire, and calls that were not drawn do not"
    interval: 5m
    input_series:
      - {series: 'penguin_store_dropped_total{experiment="a", store="s1", instance="gw"}', values: 0 3}
      - {series: 'penguin_store_skips_total{experiment="a", store="s1", instance="gw", reason="paused"}', values: 0 3}
      - {series: 'penguin_store_skips_total{experiment="a", store="s1", instance="gw", reason="probability"}', values: 0 999}
      - {series: 'penguin_dropped_total{experiment="b", instance="p1"}', values: 0 1}
      - {series: 'penguin_skips_total{experiment="b", instance="p1", reason="uncopyable"}', values: 0 1}
      - {series: 'penguin_skips_total{experiment="b", instance="p1", reason="window"}', values: 0 999}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinLostRuns"})
        eval_time: 5m
        exp_samples: [{labels: '{experiment="a", reason="dropped"}', value: 1}, {labels: '{experiment="a", reason="paused"}', value: 1}, {labels: '{experiment="b", reason="dropped"}', value: 1}, {labels: '{experiment="b", reason="uncopyable"}', value: 1}]

  - name: "a lowered ramp fires until it is moved, whatever a stale copy says"
    interval: 5m
    input_series:
      - {series: 'penguin_store_ramp_lowered{experiment="a", store="s1", instance="gw"}', values: 0 1x5 0x5}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: 0+300x12}
      - {series: 'penguin_store_ramp_lowered{experiment="a", store="s1", instance="stale"}', values: 0 1x11}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="a", store="s1", instance="stale"}', values: 0 300x11}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinRampLowered"})
        eval_time: 0m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinRampLowered"})
        eval_time: 10m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinRampLowered"})
        eval_time: 50m
        exp_samples: []

  - name: "a job that stops is silent, though the Pushgateway goes on"
    interval: 5m
    input_series:
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: 0+300x6 1800x20}
      - {series: 'penguin_store_ramp_step{experiment="a", store="s1", instance="gw"}', values: 3x27}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="b", store="s2", instance="gw"}', values: 0+300x27}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 85m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 95m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]

  - name: "a store that cannot be scraped is silent"
    interval: 5m
    input_series:
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: 0+300x6 stale}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 85m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 180m
        exp_samples: [{labels: '{experiment="a"}', value: 1}]

  - name: "a ramp that is off is let be, unless only a stale copy says so"
    interval: 5m
    input_series:
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: 0x30}
      - {series: 'penguin_store_ramp_step{experiment="a", store="s1", instance="gw"}', values: 0x30}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="b", store="s2", instance="stale"}', values: 0x30}
      - {series: 'penguin_store_ramp_step{experiment="b", store="s2", instance="stale"}', values: 0x30}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="b", store="s2", instance="gw"}', values: 0+300x6 1800x23}
      - {series: 'penguin_store_ramp_step{experiment="b", store="s2", instance="gw"}', values: 2x30}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 120m
        exp_samples: [{labels: '{experiment="b"}', value: 1}]

  - name: "a retired experiment is let be, also once deleted, but not once revived"
    interval: 5m
    input_series:
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="a", store="s1", instance="gw"}', values: 0x30}
      - {series: 'penguin_store_retired{experiment="a", store="s1", instance="gw"}', values: 1x30}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="b", store="s2", instance="gw"}', values: 0x3 stale}
      - {series: 'penguin_store_retired{experiment="b", store="s2", instance="gw"}', values: 0 0 1 1 stale}
      - {series: 'penguin_store_last_run_timestamp_seconds{experiment="c", store="s3", instance="gw"}', values: 0x30}
      - {series: 'penguin_store_retired{experiment="c", store="s3", instance="gw"}', values: 1x3 0x26}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 120m
        exp_samples: [{labels: '{experiment="c"}', value: 1}]

  - name: "a process is silent without calls or when gone, but not while it only skips"
    interval: 5m
    input_series:
      - {series: 'penguin_experiment_info{experiment="a", instance="p1"}', values: 1x30}
      - {series: 'penguin_results_total{experiment="a", instance="p1", outcome="match"}', values: 5x30}
      - {series: 'penguin_experiment_info{experiment="b", instance="p1"}', values: 1x30}
      - {series: 'penguin_skips_total{experiment="b", instance="p1", reason="window"}', values: 0+9x30}
      - {series: 'penguin_experiment_info{experiment="c", instance="p1"}', values: 1x3}
      - {series: 'penguin_results_total{experiment="c", instance="p1", outcome="match"}', values: 0+1x3}
    promql_expr_test:
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 55m
        exp_samples: []
      - expr: sum by (experiment, candidate, part, reason) (ALERTS{alertname="PenguinSilent"})
        eval_time: 120m
        exp_samples: [{labels: '{experiment="a"}', value: 1}, {labels: '{experiment="c"}', value: 1}]
