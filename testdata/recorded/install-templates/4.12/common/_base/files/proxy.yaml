path: /etc/mco/proxy.env
mode: 384
contents:
  inline: |
    # Read by the services.
    {{- if .Proxy}}
    {{- if .Proxy.HTTPProxy}}
    HTTP_PROXY={{.Proxy.HTTPProxy}}
    {{- end}}
    {{- if and .Proxy.NoProxy (or .Proxy.HTTPProxy .Proxy.HTTPSProxy)}}
    NO_PROXY={{.Proxy.NoProxy}}
    {{- end}}
    {{- end}}
