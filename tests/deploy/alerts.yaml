rule_files: [../../helm/moodstream/alerts/rules.yaml]
evaluation_interval: 1m
tests:
  - name: no alert with a shrinking backlog and one idle worker
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x90
      - series: moodstream_model_info{job="j", instance="a", engine="tensorrt", gpu_expected="true"}
        values: 1x90
      - series: moodstream_lag_messages{job="j", instance="a"}
        values: 900000-9000x90
      - series: moodstream_last_commit_timestamp_seconds{job="j", instance="a"}
        values: 0+60x90
      - series: moodstream_posts_total{job="j", instance="a"}
        values: 0+6000x90
      - series: moodstream_last_commit_timestamp_seconds{job="j", instance="b"}
        values: 0x90
      - series: moodstream_posts_total{job="j", instance="b"}
        values: 0x90
      - series: moodstream_dead_letters_total{job="j", instance="a"}
        values: 0+6x90
      - series: moodstream_batch_size_messages_sum{job="j", instance="a"}
        values: 0+6006x90
      - series: moodstream_end_to_end_latency_seconds_bucket{job="j", instance="a", le="0.05"}
        values: 0+6000x90
      - series: moodstream_end_to_end_latency_seconds_bucket{job="j", instance="a", le="+Inf"}
        values: 0+6006x90
      - series: moodstream_expired_messages_total{job="j", instance="a"}
        values: 0x90
    promql_expr_test:
      - expr: &firing count by (alertname) (last_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 90m
        exp_samples: []

  - name: lag grows
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x90
      - series: moodstream_lag_messages{job="j", instance="a"}
        values: 0+5000x90
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamLagGrowing"}', value: 1}]

  - name: commits stall with lag
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x90
      - series: moodstream_lag_messages{job="j", instance="a"}
        values: 50x90
      - series: moodstream_last_commit_timestamp_seconds{job="j", instance="a"}
        values: 0+60x10 600x79
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamCommitsStalled"}', value: 1}]

  - name: commits stall while records are still produced
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x90
      - series: moodstream_posts_total{job="j", instance="a"}
        values: 0+6000x90
      - series: moodstream_last_commit_timestamp_seconds{job="j", instance="a"}
        values: 0x90
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamCommitsStalled"}', value: 1}]

  - name: dead letters
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x90
      - series: moodstream_dead_letters_total{job="j", instance="a"}
        values: 0+300x90
      - series: moodstream_batch_size_messages_sum{job="j", instance="a"}
        values: 0+6000x90
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamDeadLetters"}', value: 1}]

  - name: latency
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x90
      - series: moodstream_end_to_end_latency_seconds_bucket{job="j", instance="a", le="5"}
        values: 0+5000x90
      - series: moodstream_end_to_end_latency_seconds_bucket{job="j", instance="a", le="15"}
        values: 0+6000x90
      - series: moodstream_end_to_end_latency_seconds_bucket{job="j", instance="a", le="+Inf"}
        values: 0+6000x90
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamLatencyHigh"}', value: 1}]

  - name: CPU engine with gpu_expected
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="true"}
        values: 1x90
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamOnCpu"}', value: 1}]

  - name: messages expire while a worker runs
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x120
      - series: moodstream_expired_messages_total{job="j", instance="a"}
        values: 0x80 500x39
    promql_expr_test:
      - expr: *firing
        eval_time: 100m
        exp_samples: [{labels: '{alertname="MoodstreamMessagesExpired"}', value: 1}]

  - name: messages expired before a worker's first scrape
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu", gpu_expected="false"}
        values: 1x120
      - series: moodstream_expired_messages_total{job="j", instance="a"}
        values: _x80 500x39
    promql_expr_test:
      - expr: *firing
        eval_time: 100m
        exp_samples: [{labels: '{alertname="MoodstreamMessagesExpired"}', value: 1}]

  - name: no worker is scraped
    interval: 1m
    input_series:
      - series: moodstream_model_info{job="j", instance="a", engine="cpu"}
        values: 1x5
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MoodstreamNoWorkers"}', value: 1}]
