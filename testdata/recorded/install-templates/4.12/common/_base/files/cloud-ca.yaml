{{if .CloudProviderCAData -}}
path: /etc/sample/cloud-ca.pem
mode: 420
contents:
  inline: |
{{.CloudProviderCAData | toString | indent 4}}
{{end -}}
