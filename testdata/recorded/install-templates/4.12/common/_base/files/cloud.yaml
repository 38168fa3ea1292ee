{{if .CloudProviderConfig -}}
path: /etc/kubernetes/cloud.conf
mode: 420
contents:
  inline: |-
{{indent 4 .CloudProviderConfig}}
{{end -}}
