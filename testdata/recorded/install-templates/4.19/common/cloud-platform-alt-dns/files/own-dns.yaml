path: /etc/sample/own-dns
mode: 420
contents:
  inline: |
    {{platformType .}}
    api={{range cloudPlatformAPILoadBalancerIPs .}}{{.}};{{end}}
    internal={{range cloudPlatformAPIIntLoadBalancerIPs .}}{{.}};{{end}}
    ingress={{range cloudPlatformIngressLoadBalancerIPs .}}{{.}};{{end}}
