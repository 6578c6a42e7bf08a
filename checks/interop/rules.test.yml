# For `promtool test rules`. The alarm is raised at 20 s and again at 70 s, clears at 120 s, and is raised anew at 170 s.
rule_files: [../../infra/prometheus/rules.yml]
evaluation_interval: 5s
tests:
  - interval: 10s
    input_series:
      - series: crackle_alarm_firing{asset="blade",rule="loud-hit",priority="high"}
        values: _ _ 1x9 0x4 1x9
      - series: crackle_asset_alarms_occurrence{asset="blade",rule="loud-hit"}
        values: 0 0 1x4 2x9 3x9
      - series: crackle_alarm_info{asset="blade",rule="loud-hit",message="A hit came."}
        values: 1x30
    alert_rule_test:
      - { alertname: CrackleAlarmWorse, eval_time: 40s }
      - alertname: CrackleAlarmWorse
        eval_time: 75s
        exp_alerts:
          - exp_labels: { asset: blade, rule: loud-hit, priority: high }
            exp_annotations: { summary: loud-hit at blade is worse, description: A hit came. }
      - { alertname: CrackleAlarmWorse, eval_time: 110s }
      - { alertname: CrackleAlarmWorse, eval_time: 180s }
