path: /etc/sample/cluster.env
mode: 420
contents:
  inline: |
    API={{urlHost .Infra.Status.APIServerInternalURL}} port {{urlPort .Infra.Status.APIServerInternalURL}}
    DNS={{.ClusterDNSIP}} in {{.DNS.Spec.BaseDomain}}
    NETWORK={{.NetworkType}}, {{.IPFamilies}}
    PAUSE={{.Images.infraImageKey}}
    URL_FILE={{.Constants.APIServerURLFile}}
    LATER={{skip "node_name"}}
    {{- if eq .Infra.Status.ControlPlaneTopology "SingleReplica"}}
    ALONE=yes
    {{- end}}
