path: /etc/kubernetes/ca.crt
mode: 420
contents:
  inline: |
{{.RootCAData | toString | indent 4}}
