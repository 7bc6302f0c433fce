# lostconv copies this file to LOSTCONV_HOME/dagster on first use. Edit that copy.
telemetry:
  enabled: false

nux:
  enabled: false

run_monitoring:
  enabled: true
  poll_interval_seconds: 10

concurrency:
  runs:
    # A second run of the same model would only wait for the first one's lock.
    tag_concurrency_limits:
      - key: dagster/partition
        value:
          applyLimitPerUniqueValue: true
        limit: 1
