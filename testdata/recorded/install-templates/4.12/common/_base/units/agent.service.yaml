name: agent.service
enabled: {{ne .NetworkType "Other"}}
contents: |
  [Service]
  ExecStart=/usr/bin/agent

  [Install]
  WantedBy=default.target
dropins:
  - name: 10-proxy.conf
    contents: |
      {{if .Proxy -}}
      [Service]
      EnvironmentFile=/etc/mco/proxy.env
      {{end -}}
