name: sample.service
enabled: true
contents: |
  [Service]
  ExecStart=/usr/local/bin/welcome

  [Install]
  WantedBy=default.target
dropins:
  - name: 10-first.conf
    contents: |
      [Service]
      Nice=5
