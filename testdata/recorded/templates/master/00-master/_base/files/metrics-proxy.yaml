path: /etc/kubernetes/manifests/criometricsproxy.yaml
mode: 384
contents:
  inline: |
    flags:
    - --sample
    - --tls-min-version={{.TLSMinVersion}}
    - --tls-cipher-suites={{join .TLSCipherSuites ","}}
