# Put in your mail server, addresses and webhook.
global:
  smtp_smarthost: 127.0.0.1:25
  smtp_from: crackle@example.org
  # Turn this on for any mail server but a relay on this machine.
  smtp_require_tls: false

route:
  receiver: control-room
  # One message for all that happens to an asset at one time.
  group_by: [alertname, asset]
  group_wait: 5s
  group_interval: 1m
  repeat_interval: 12h

receivers:
  - name: control-room
    email_configs:
      - to: control-room@example.org
        send_resolved: true
        headers:
          Subject: "[{{ .Status }}] Crackle: {{ range $i, $a := .Alerts }}{{ if $i }}, {{ end }}{{ $a.Annotations.summary }}{{ end }}"
    webhook_configs:
      - url: http://127.0.0.1:5001/crackle
