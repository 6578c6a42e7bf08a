groups:
  - name: crackle-alarms
    rules:
      # Every alarm of the gateway, for damage and for health. The last value is held while the gateway is away,
      # so that its restart neither resolves an alarm nor sends it again.
      - alert: CrackleAlarm
        expr: max by (asset, rule, priority) (last_over_time(crackle_alarm_firing[1h])) > 0
        annotations:
          summary: '{{ $labels.rule }} at {{ or $labels.asset "the site" }}'
          description: >-
            {{ with printf "crackle_alarm_info{asset=%q, rule=%q}" $labels.asset $labels.rule | query }}
            {{- . | first | label "message" }}{{ end }}

      # An alarm that was firing already has been raised again, on clearly worse evidence.
      - alert: CrackleAlarmWorse
        expr: >-
          max by (asset, rule, priority) (crackle_alarm_firing and crackle_alarm_firing offset 30s > 0) > 0
          and on (asset, rule) crackle_asset_alarms_occurrence > crackle_asset_alarms_occurrence offset 30s
        annotations:
          summary: "{{ $labels.rule }} at {{ $labels.asset }} is worse"
          description: >-
            {{ with printf "crackle_alarm_info{asset=%q, rule=%q}" $labels.asset $labels.rule | query }}
            {{- . | first | label "message" }}{{ end }}

  # What the gateway cannot say of itself, and what matters to whoever runs the servers.
  - name: crackle-service
    rules:
      - alert: CrackleGatewayDown
        expr: absent(up{job="crackle-gateway"} == 1)
        for: 1m
        labels: { priority: high }
        annotations:
          summary: The gateway does not answer
          description: No alarm reaches anyone until it is back.

      - alert: CrackleWorkerDown
        expr: up{job="crackle-worker"} == 0
        for: 1m
        labels: { priority: medium }
        annotations:
          summary: The worker at {{ $labels.instance }} does not answer
          description: Any other workers have taken over its assets.

      - alert: CrackleFallingBehind
        expr: >-
          histogram_quantile(0.5, sum by (stage, le) (rate(crackle_latency_seconds_bucket[5m]))) >= 60
        for: 5m
        labels: { priority: medium }
        annotations:
          summary: The stage {{ $labels.stage }} is over a minute behind
          description: Its results come late. Add a worker.

      - alert: CrackleDeadLetters
        expr: >-
          increase(crackle_dead_letters_total[10m]) > 0
          or (crackle_dead_letters_total unless last_over_time(crackle_dead_letters_total[10m] offset 10m))
        labels: { priority: low }
        annotations:
          summary: The stage {{ $labels.stage }} set aside {{ $labels.reason }} records
          description: "`crackle export dead-letters` gives the origin and reason of each."
