path: /etc/sample/cloud-flags
mode: 420
contents:
  inline: |
    --cloud-provider={{cloudProvider .}}
