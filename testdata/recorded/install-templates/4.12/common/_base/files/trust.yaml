path: /etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt
mode: 384
contents:
  inline: |
{{if .AdditionalTrustBundle -}}
{{.AdditionalTrustBundle | toString | indent 4}}
{{end -}}
