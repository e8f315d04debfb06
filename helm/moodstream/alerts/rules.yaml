# The chart restricts each job=~".+" to its release, and replaces each number before a `# name` comment with the value
# of that name under prometheusRule.
groups:
  - name: moodstream
    rules:
      - alert: MoodstreamLagGrowing
        expr: |
          sum by (namespace, job) (moodstream_lag_messages{job=~".+"}) > 10000
          and deriv(sum by (namespace, job) (moodstream_lag_messages{job=~".+"})[10m:1m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Posts arrive faster than they are scored.
          runbook: docs/monitoring.md#moodstreamlaggrowing

      - alert: MoodstreamCommitsStalled
        expr: |
          time() - moodstream_last_commit_timestamp_seconds{job=~".+"} > 60
          and on (namespace, job, instance) (
            moodstream_lag_messages{job=~".+"} > 0
            or rate(moodstream_posts_total{job=~".+"}[2m]) > 0
            or rate(moodstream_delivery_retries_total{job=~".+"}[2m]) > 0
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A worker has pending messages and commits no offsets.
          runbook: docs/monitoring.md#moodstreamcommitsstalled

      - alert: MoodstreamDeadLetters
        expr: |
          sum by (namespace, job) (rate(moodstream_dead_letters_total{job=~".+"}[5m]))
          / sum by (namespace, job) (rate(moodstream_batch_size_messages_sum{job=~".+"}[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of messages are dead letters.
          runbook: docs/monitoring.md#moodstreamdeadletters

      # A new worker can count them before its first scrape, which increase() does not see.
      - alert: MoodstreamMessagesExpired
        expr: |
          increase(moodstream_expired_messages_total{job=~".+"}[1h]) > 0
          or (moodstream_expired_messages_total{job=~".+"} > 0 unless moodstream_expired_messages_total{job=~".+"} offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Retention deleted input messages before they were scored.
          runbook: docs/monitoring.md#moodstreammessagesexpired

      - alert: MoodstreamLatencyHigh
        expr: |
          histogram_quantile(0.99, sum by (namespace, job, le) (
            rate(moodstream_end_to_end_latency_seconds_bucket{job=~".+"}[5m])
          )) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The p99 end-to-end latency is over 5 s.
          runbook: docs/monitoring.md#moodstreamlatencyhigh

      - alert: MoodstreamOnCpu
        expr: count by (namespace, job, instance) (moodstream_model_info{job=~".+", engine="cpu", gpu_expected="true"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A worker with --expect-gpu is using the CPU engine.
          runbook: docs/monitoring.md#moodstreamoncpu

      # The rise must also exceed four standard errors, or a term with few mentions would fire by chance.
      - alert: MoodstreamNegativeSpike
        expr: |
          sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+", label="negative"}[15m]))
          / (sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+"}[15m]))
            >= 20 # minMentions
          )
          - sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+", label="negative"}[6h] offset 15m))
          / sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+"}[6h] offset 15m))
          > 0.2 # minIncrease
          > 2 * sqrt(
            1 / sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+"}[15m]))
            + 1 / sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+"}[6h] offset 15m))
          )
        for: 5m
        labels: {severity: info}
        annotations:
          summary: The negative share of a tracked term is well above that of its last six hours.
          description: 'The negative share of {{ $labels.term }} rose by {{ $value | humanizePercentage }} of its mentions.'
          runbook: docs/monitoring.md#moodstreamnegativespike

      # The baseline averages only the time in which the term was tracked, and needs 30 minutes of it.
      # The last clause exempts a peak that recurs every day.
      - alert: MoodstreamNegativeVolume
        expr: |
          sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+", label="negative"}[15m]))
          >= 20 # minNegativePosts
          > 5 # minRatio
            * 3 * avg_over_time(
              sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+", label="negative"}[5m]))[6h:5m] offset 15m
            )
          and sum by (namespace, job, term) (last_over_time(moodstream_tracked_posts_total{job=~".+"}[6h] offset 45m))
          unless sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+", label="negative"}[15m]))
          < 2 * max_over_time(
            sum by (namespace, job, term) (increase(moodstream_tracked_posts_total{job=~".+", label="negative"}[15m]))[2h:5m] offset 23h
          )
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A tracked term has several times its usual number of negative posts.
          description: '{{ $labels.term }} had {{ $value | printf "%.0f" }} negative posts in 15 minutes.'
          runbook: docs/monitoring.md#moodstreamnegativevolume

      - alert: MoodstreamNoWorkers
        expr: absent(moodstream_model_info{job=~".+"})
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: No worker is reporting, so no other alert can fire.
          runbook: docs/monitoring.md#moodstreamnoworkers
