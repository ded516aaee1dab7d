# Alerts for Penguin's metrics: a process's (penguin_*), a store's (penguin_store_*), or both.
# The limits are in the alerts at the end. Keep all rules in one group, since each builds on those above it.
groups:
  - name: penguin
    rules:
      # One store may be exported from many places, some of them behind. The highest copy is the latest.
      - record: penguin:stored:total
        labels: {event: result}
        expr: max by (store, experiment, candidate, outcome) (sum without (window) (penguin_store_results_total))
      - record: penguin:stored:total
        labels: {event: fault}
        expr: max by (store, experiment, part) (penguin_store_faults_total)
      - record: penguin:stored:total
        labels: {event: lost}
        expr: max by (store, experiment, reason) (penguin_store_skips_total{reason=~"paused|at_capacity|uncopyable|sandbox"})
      - record: penguin:stored:total
        labels: {event: lost, reason: dropped}
        expr: max by (store, experiment) (penguin_store_dropped_total)
      # The copies whose gauges are to be believed. A Pushgateway keeps even those of a deleted store.
      - record: penguin:stored:latest
        expr: |
          penguin_store_last_run_timestamp_seconds
            >= on (experiment) group_left max by (experiment) (penguin_store_last_run_timestamp_seconds) - 600

      # increase() would take a push that arrives late for a reset, and would miss a job's first run.
      # So subtract the total of an hour ago, which is: the one seen then; else zero, if the series or the
      # store is newer than that; else, if Prometheus has only just met an old store, the first one seen.
      - record: penguin:events:increase1h
        labels: {source: store}
        expr: |
          sum without (store) (clamp_min(
            max_over_time(penguin:stored:total[1h]) - (
              max_over_time(penguin:stored:total[1h] offset 1h)
              or 0 * max_over_time(penguin:stored:total[1h]) and on (store) (
                last_over_time(penguin:stored:total[1h] offset 1h)
                or max_over_time(penguin_store_created_timestamp_seconds[1h]) > time() - 3600
              )
              or min_over_time(penguin:stored:total[1h])
            ), 0))

      # Each process counts its own calls, so these add up.
      - record: penguin:events:increase1h
        labels: {source: process, event: result}
        expr: sum by (experiment, candidate, outcome) (increase(penguin_results_total[1h]))
      - record: penguin:events:increase1h
        labels: {source: process, event: fault}
        expr: sum by (experiment, part) (increase(penguin_faults_total[1h]))
      - record: penguin:events:increase1h
        labels: {source: process, event: lost}
        expr: sum by (experiment, reason) (increase(penguin_skips_total{reason=~"paused|at_capacity|uncopyable|sandbox"}[1h]))
      - record: penguin:events:increase1h
        labels: {source: process, event: lost, reason: dropped}
        expr: sum by (experiment) (increase(penguin_dropped_total[1h]))

      # A call that a process and a store both counted counts once.
      - record: penguin:results:increase1h
        expr: max by (experiment, candidate, outcome) (penguin:events:increase1h{event="result"})
      - record: penguin:judged:increase1h
        expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome!="inconclusive"})

      - alert: PenguinMismatchRate
        expr: |
          (sum by (experiment, candidate) (penguin:results:increase1h{outcome="mismatch"}) >= 10)
            / penguin:judged:increase1h > 0.01
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.experiment }}: {{ $value | humanizePercentage }} of the last hour's judged runs were mismatches"
          description: "`penguin report` ranks the causes."

      - alert: PenguinPanics
        expr: sum by (experiment, candidate) (penguin:results:increase1h{outcome="panic"}) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.experiment }}: the candidate panicked in {{ $value | printf "%.0f" }} of the last hour''s runs'
          description: "Callers were not affected. `penguin report` and the logs show where."

      - alert: PenguinOverruns
        expr: |
          (sum by (experiment, candidate) (penguin:results:increase1h{outcome="over_budget"}) >= 10)
            / penguin:judged:increase1h > 0.01
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.experiment }}: {{ $value | humanizePercentage }} of the last hour's judged runs were over budget"
          description: "Callers may have waited the whole budget. `penguin ramp down` lowers the probability."

      - alert: PenguinFaults
        expr: max by (experiment, part) (penguin:events:increase1h{event="fault"}) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.experiment }}: {{ $value | printf "%.0f" }} faults ({{ $labels.part }}) in the last hour'
          description: "The experiment itself failed, not the candidate. Its log has the error."

      - alert: PenguinLostRuns
        expr: max by (experiment, reason) (penguin:events:increase1h{event="lost"}) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.experiment }}: {{ $value | printf "%.0f" }} runs left no result ({{ $labels.reason }}) in the last hour'
          description: "These calls were drawn, but the candidate could not be started or the result was dropped."

      - alert: PenguinRampLowered
        expr: group by (experiment) (penguin_store_ramp_lowered == 1 and penguin:stored:latest)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.experiment }}: a guard has lowered the ramp"
          description: "`penguin ramp show` says why."

      # An experiment whose metrics vanish is remembered for a day. One that is retired or off is let be.
      - alert: PenguinSilent
        expr: |
          group by (experiment) (
            last_over_time(penguin_experiment_info[1d] offset 1h)
            or last_over_time(penguin_store_last_run_timestamp_seconds[1d])
          )
          unless on (experiment) (
            increase(penguin_results_total[1h]) > 0
            or increase(penguin_skips_total[1h]) > 0
            or max_over_time(penguin_store_last_run_timestamp_seconds[1h]) > time() - 3600
            or penguin_store_ramp_step == 0 and penguin:stored:latest
            or last_over_time(penguin_store_retired[1d]) == 1 and last_over_time(penguin:stored:latest[1d])
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.experiment }}: no call has been reported for an hour"
          description: "The job has stopped, cannot reach its store, or its metrics no longer arrive."
