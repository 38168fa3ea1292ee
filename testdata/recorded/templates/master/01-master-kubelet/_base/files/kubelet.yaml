path: /etc/kubernetes/kubelet.conf
mode: 420
contents:
  inline: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    kind: KubeletConfiguration
    clusterDomain: sample.test
    maxPods: 77
    nodeStatusUpdateFrequency: 10s
    protectKernelDefaults: true
    systemCgroups: /sample.slice
    tlsMinVersion: {{.TLSMinVersion}}
    tlsCipherSuites:{{range $cipher := .TLSCipherSuites}}
        - {{$cipher}}{{end}}
