path: /etc/sample/addresses
mode: 420
contents:
  inline: |
    name={{onPremPlatformShortName .}}
    {{- if gt (len (onPremPlatformAPIServerInternalIPs .)) 0}}
    first={{onPremPlatformAPIServerInternalIP .}} {{onPremPlatformIngressIP .}}
    {{- end}}
    {{- range $at, $address := onPremPlatformAPIServerInternalIPs .}}
    api{{$at}}={{$address}}
    {{- end}}
    {{- range onPremPlatformIngressIPs .}}
    ingress={{.}}
    {{- end}}
    images={{.Images.keepalivedImage}} {{index .Images "corednsImage"}}
