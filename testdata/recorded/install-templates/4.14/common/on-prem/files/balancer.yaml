{{if isOpenShiftManagedDefaultLB .}}
path: /etc/sample/balancer
mode: 420
contents:
  inline: |
    {{.Images.haproxyImage}}
{{end}}
