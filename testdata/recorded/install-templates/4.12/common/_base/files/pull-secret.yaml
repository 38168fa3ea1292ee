path: /var/lib/kubelet/config.json
mode: 384
contents:
  inline: |
    {{.PullSecret}}
