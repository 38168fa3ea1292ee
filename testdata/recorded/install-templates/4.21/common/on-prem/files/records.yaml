path: /etc/sample/records
mode: 420
contents:
  inline: |
    {{dnsRecordsType .}}
